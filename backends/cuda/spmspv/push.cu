// A push in two launches: of the short columns, and of the long ones' segments.
#include "backends/cuda/common/launch.cuh"
#include "backends/cuda/spmspv/push.cuh"
#include "cuda_types.hpp"

namespace quintet::detail::cuda_backend {
namespace {

constexpr int push_threads = 256;
/// About as many as a large GPU runs at once.
constexpr Index resident_warps = 8192;

template <class Scalar, class Ordinal, class Offset>
__global__ void __launch_bounds__(push_threads)
    push_kernel(const MatrixLayout<Scalar, Ordinal, Offset> A, Job<Scalar, Ordinal> job,
                ProductStatus* status, int columns_a_warp) {
  job.x = job.x.current();
  push_columns(Atomics(), A, job, global_thread() / warp_lanes * columns_a_warp, columns_a_warp,
               status->segments, status->is_unsorted);
}

template <class Scalar, class Ordinal, class Offset>
__global__ void __launch_bounds__(push_segment)
    push_segments_kernel(const MatrixLayout<Scalar, Ordinal, Offset> A,
                         const Job<Scalar, Ordinal> job, const ProductStatus* status) {
  if (status->is_unsorted == 0 && job.x.current().size > 0)
    push_segments(Atomics(), A, job, status->segments);
}

}  // namespace

template <class Scalar, class Ordinal, class Offset>
cudaError_t push(cudaStream_t stream, const MatrixLayout<Scalar, Ordinal, Offset>& A,
                 const Job<Scalar, Ordinal>& job, ProductStatus* status) {
  const int columns_a_warp = columns_for_a_warp(A.csr.pattern, job.x.size, resident_warps);
  const Index threads = ceil_div(job.x.size, columns_a_warp) * warp_lanes;
  if (const cudaError_t error =
          launch(push_kernel<Scalar, Ordinal, Offset>, {threads, push_threads}, stream, A, job,
                 status, columns_a_warp)) {
    return error;
  }
  const Index segment_threads = min(A.segment_count * push_segment, resident_warps * warp_lanes);
  return launch(push_segments_kernel<Scalar, Ordinal, Offset>, {segment_threads, push_segment},
                stream, A, job, status);
}

#define QUINTET_INSTANTIATE(Scalar, Ordinal, Offset)                                    \
  template cudaError_t push(cudaStream_t, const MatrixLayout<Scalar, Ordinal, Offset>&, \
                            const Job<Scalar, Ordinal>&, ProductStatus*);
QUINTET_FOR_SCALAR_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::cuda_backend
