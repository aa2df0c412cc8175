// The batched GEMMs of gather_scatter, by cuBLAS.
#include <cublas_v2.h>

#include <memory>
#include <quintet/error.hpp>

#include "backends/cuda/conv/kernels.hpp"

namespace quintet::detail::cuda_backend {
namespace {

using conv::Arithmetic;

void check(cublasStatus_t status) {
  if (status == CUBLAS_STATUS_ALLOC_FAILED)
    throw OutOfMemoryError("cuBLAS cannot allocate its memory");
  if (status != CUBLAS_STATUS_SUCCESS)
    throw DeviceError("cuBLAS failed: ", cublasGetStatusString(status));
}

cudaDataType type_of(Arithmetic arithmetic) {
  if (arithmetic == Arithmetic::float16) return CUDA_R_16F;
  return arithmetic == Arithmetic::bfloat16 ? CUDA_R_16BF : CUDA_R_32F;
}

}  // namespace

DenseProducts::DenseProducts() { check(cublasCreate(&handle_)); }

DenseProducts::~DenseProducts() { cublasDestroy(handle_); }

void DenseProducts::attach(cudaStream_t stream, void* scratch) {
  check(cublasSetStream(handle_, stream));
  std::size_t room = scratch_bytes;
  check(cublasSetWorkspace(handle_, std::align(workspace_alignment, workspace_bytes, scratch, room),
                           workspace_bytes));
}

// cuBLAS is column-major, so it computes the transposed product: weights^T * features^T.
void DenseProducts::multiply(Arithmetic arithmetic, const DenseBatch& batch) {
  const float one = 1;
  const float zero = 0;
  const cudaDataType type = type_of(arithmetic);
  check(cublasGemmStridedBatchedEx_64(
      handle_, CUBLAS_OP_N, CUBLAS_OP_N, batch.width, batch.rows, batch.depth, &one, batch.weights,
      type, batch.weight_pitch, batch.depth * batch.weight_pitch, batch.features, type,
      batch.feature_pitch, batch.rows * batch.feature_pitch, &zero, batch.products, CUDA_R_32F,
      batch.width, batch.rows * batch.width, batch.count,
      arithmetic == Arithmetic::tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F,
      CUBLAS_GEMM_DEFAULT));
}

}  // namespace quintet::detail::cuda_backend
