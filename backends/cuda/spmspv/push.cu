// A push in two launches: the short columns, and then the pieces of the long ones.
#include "backends/cuda/common/launch.cuh"
#include "backends/cuda/spmspv/push.cuh"
#include "cuda_types.hpp"

namespace quintet::detail::cuda_backend {
namespace {

using spmspv::Form;
using spmspv::Job;

constexpr int push_threads = 256;
/// About as many as a large GPU runs at once.
constexpr Index resident_warps = 8192;

template <class Scalar, class Ordinal, class Offset>
__global__ void __launch_bounds__(push_threads)
    push_kernel(const Form<Scalar, Ordinal, Offset> A, const Job<Scalar, Ordinal> job,
                ProductStatus* status, int columns_a_warp) {
  push_columns(Atomics(), A, job, global_thread() / warp_lanes * columns_a_warp, columns_a_warp,
               status->pieces, status->is_disordered);
}

template <class Scalar, class Ordinal, class Offset>
__global__ void __launch_bounds__(push_piece)
    push_pieces_kernel(const Form<Scalar, Ordinal, Offset> A, const Job<Scalar, Ordinal> job,
                       const ProductStatus* status) {
  push_pieces(Atomics(), A, job, status->is_disordered != 0 ? 0 : status->pieces);
}

}  // namespace

template <class Scalar, class Ordinal, class Offset>
cudaError_t push(cudaStream_t stream, const Form<Scalar, Ordinal, Offset>& A,
                 const Job<Scalar, Ordinal>& job, ProductStatus* status) {
  const int columns_a_warp = columns_for_a_warp(A.lines.pattern, job.x.size, resident_warps);
  const Index threads = ceil_div(job.x.size, columns_a_warp) * warp_lanes;
  if (const cudaError_t error =
          launch(push_kernel<Scalar, Ordinal, Offset>, {threads, push_threads}, stream, A, job,
                 status, columns_a_warp)) {
    return error;
  }
  const Index piece_threads = min(A.piece_count * push_piece, resident_warps * warp_lanes);
  return launch(push_pieces_kernel<Scalar, Ordinal, Offset>, {piece_threads, push_piece}, stream, A,
                job, status);
}

#define QUINTET_INSTANTIATE(Scalar, Ordinal, Offset)                            \
  template cudaError_t push(cudaStream_t, const Form<Scalar, Ordinal, Offset>&, \
                            const Job<Scalar, Ordinal>&, ProductStatus*);
QUINTET_FOR_SCALAR_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::cuda_backend
