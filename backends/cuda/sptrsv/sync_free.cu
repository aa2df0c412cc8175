// two_phase, writing_first and hybrid, of Su et al., "CapelliniSpTRSV" (ICPP 2020): a warp a task.
#include "backends/cuda/sptrsv/kernels.hpp"
#include "backends/cuda/sptrsv/tickets.cuh"
#include "cuda_types.hpp"

namespace quintet::detail::cuda_backend {
namespace {

constexpr int row_block_threads = 256;

template <class Vectors, class Scalar, class Ordinal, class Offset>
__global__ void __launch_bounds__(row_block_threads)
    sync_free_kernel(const sptrsv::CsrLayout<Scalar, Ordinal, Offset> A,
                     sptrsv::Exchange<Scalar> exchange) {
  const Index ticket = global_thread(start_block(exchange.flags)) / warp_lanes;
  const auto [task, vectors] = sptrsv::Assignment<Vectors>(exchange, ticket);
  if (task < A.tasks) sptrsv::solve_task<CachedLoads>(A, vectors, SolverWarp(), task);
}

}  // namespace

template <class Scalar, class Ordinal, class Offset>
cudaError_t solve(cudaStream_t stream, const sptrsv::CsrLayout<Scalar, Ordinal, Offset>& A,
                  const sptrsv::Exchange<Scalar>& exchange) {
  const Grid grid = {A.tasks * exchange.groups() * warp_lanes, row_block_threads, 0, Start::early};
  return sptrsv::with_vectors(exchange, [&]<class Vectors>(std::type_identity<Vectors>) {
    return launch(sync_free_kernel<Vectors, Scalar, Ordinal, Offset>, grid, stream, A, exchange);
  });
}

#define QUINTET_INSTANTIATE(Scalar, Ordinal, Offset)                                          \
  template cudaError_t solve(cudaStream_t, const sptrsv::CsrLayout<Scalar, Ordinal, Offset>&, \
                             const sptrsv::Exchange<Scalar>&);
QUINTET_FOR_SCALAR_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::cuda_backend
