// The tuned kernels of convolution. Scalars are float, or the bits of a 16-bit type.
#pragma once

#include <cuda_runtime_api.h>

#include "backends/common/conv/fused_shape.hpp"
#include "backends/common/conv/search.hpp"
#include "backends/common/conv/voxels.hpp"

struct cublasContext;

namespace quintet::detail::cuda_backend {

/// Writes the bounds of `parts` chunks of the points.
cudaError_t quantise(cudaStream_t stream, const conv::Quantiser& quantiser, conv::Bounds* bounds,
                     Index parts);

/// Writes the number of voxels in each of `parts` chunks of the sorted points.
cudaError_t number_voxels(cudaStream_t stream, const conv::Numbering& numbering, int* counts,
                          Index parts);

cudaError_t search_forward(cudaStream_t stream, const conv::Search& search);

/// Fills `tiled` in the order of `sorted`. Adds the pairs at each tap to `counts`, and after
/// those the taps that tiles have to visit.
cudaError_t tile_entries(cudaStream_t stream, const conv::MapEntries& entries,
                         const conv::SortedIndices& sorted, const conv::TiledEntries& tiled,
                         Index* counts);

/// The most tiles that a block of the fused kernel can hold on this device. It is 0 before Ampere.
cudaError_t fused_capacity(const conv::FusedShape& shape, int volume, int& tiles);

/// Writes shape.weight_vectors vectors, in the order that the fused kernel reads them.
cudaError_t arrange_weights(cudaStream_t stream, const conv::FusedShape& shape,
                            const conv::PaddedWeights<void>& weights, void* arranged);

template <class Scalar>
struct FusedJob {
  conv::TiledEntries map;
  conv::FeatureRows<Scalar> input;
  const void* weights;
  conv::Results<Scalar> results;
};

cudaError_t convolve_fused(cudaStream_t stream, const conv::FusedShape& shape, int block_tiles,
                           const FusedJob<float>& job);
cudaError_t convolve_fused(cudaStream_t stream, const conv::FusedShape& shape, int block_tiles,
                           const FusedJob<std::uint16_t>& job);

/// `count` products of rows x depth features and depth x width weights. All are stored by rows, and
/// each follows the one before.
struct DenseBatch {
  int count;
  Index rows;
  Index depth;
  Index width;
  const void* features;
  Index feature_pitch;
  const void* weights;
  Index weight_pitch;
  float* products;
};

/// cuBLAS, on the current device. A failure throws DeviceError.
class DenseProducts {
 public:
  /// cuBLAS wants its workspace on a multiple of 256 bytes, and Kokkos aligns to 128.
  static constexpr Index workspace_alignment = 256;
  static constexpr Index workspace_bytes = 4 << 20;
  static constexpr Index scratch_bytes = workspace_bytes + workspace_alignment;

  DenseProducts();
  DenseProducts(const DenseProducts&) = delete;
  DenseProducts& operator=(const DenseProducts&) = delete;
  ~DenseProducts();

  /// With scratch of its own, cuBLAS allocates nothing while a graph is captured.
  void attach(cudaStream_t stream, void* scratch);
  void multiply(conv::Arithmetic arithmetic, const DenseBatch& batch);

 private:
  cublasContext* handle_ = nullptr;
};

}  // namespace quintet::detail::cuda_backend
