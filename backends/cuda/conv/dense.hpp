#pragma once

#include <cuda_runtime_api.h>

#include "backends/common/conv/fused_shape.hpp"

struct cublasContext;

namespace quintet::detail::cuda_backend {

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
