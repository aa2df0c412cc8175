// The tuned kernels of convolution. Scalars are float, or the bits of a 16-bit type.
#pragma once

#include <cuda_runtime_api.h>

#include "backends/common/conv/fused_shape.hpp"
#include "backends/common/conv/map_jobs.hpp"
#include "backends/common/conv/weight_gradient.hpp"

struct cublasContext;

namespace quintet::detail::cuda_backend {

/// Writes the bounds of `parts` chunks of the points.
cudaError_t quantise(cudaStream_t stream, const conv::Quantiser& quantiser, conv::Bounds* bounds,
                     Index parts);

/// `counts` has room for an int for each of `parts` chunks of the sorted points.
cudaError_t number_voxels(cudaStream_t stream, const conv::Numbering& numbering, int* counts,
                          Index parts);

/// An item is a block of a map's inputs.
cudaError_t search_forward(cudaStream_t stream, const conv::MapItems& blocks);

/// Fills each map's tiles in the order of `sorted`, and adds to its counts. An item is
/// tiling_block_tiles tiles of one z-group.
cudaError_t tile_entries(cudaStream_t stream, const conv::MapItems& blocks,
                         const conv::SortedIndices& sorted);

/// The most tiles that a block of the fused kernel can hold on this device. It is 0 before Ampere.
cudaError_t fused_capacity(const conv::FusedShape& shape, int volume, int& tiles);

/// Writes shape.weight_vectors vectors, in the order that the fused kernel reads them. If it
/// `transposes`, the weights' input channels are the shape's output channels.
cudaError_t arrange_weights(cudaStream_t stream, const conv::FusedShape& shape,
                            const conv::PaddedWeights<void>& weights, bool transposes,
                            void* arranged);

/// How several blocks share the taps of the same outputs.
struct TapSplit {
  int parts = 1;
  float* sums = nullptr;    // those of each block
  int* arrivals = nullptr;  // most_split_blocks counters, which are zero between launches
};

template <class Scalar>
struct FusedJob {
  conv::TiledEntries map;
  conv::FeatureRows<Scalar> input;
  const void* weights;
  conv::OffsetOrder order;
  conv::Results<Scalar> results;
  TapSplit split;
};

cudaError_t convolve_fused(cudaStream_t stream, const conv::FusedShape& shape, int block_tiles,
                           const FusedJob<float>& job);
cudaError_t convolve_fused(cudaStream_t stream, const conv::FusedShape& shape, int block_tiles,
                           const FusedJob<std::uint16_t>& job);

/// On tensor cores, which the device must have for the fused kernel too.
cudaError_t sum_weight_gradient(cudaStream_t stream, conv::Arithmetic arithmetic,
                                const conv::WeightSums<float>& job);
cudaError_t sum_weight_gradient(cudaStream_t stream, conv::Arithmetic arithmetic,
                                const conv::WeightSums<std::uint16_t>& job);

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
