// two_phase, writing_first and hybrid, of Su et al., "CapelliniSpTRSV" (ICPP 2020): a warp a task.
#include "backends/cuda/common/launch.cuh"
#include "backends/cuda/common/loads.cuh"
#include "backends/cuda/sptrsv/kernels.hpp"
#include "backends/cuda/sptrsv/tickets.cuh"
#include "cuda_types.hpp"

namespace quintet::detail::cuda_backend {
namespace {

constexpr int row_block_threads = 256;

template <class Stored, class Scalar, class Ordinal, class Offset>
__global__ void __launch_bounds__(row_block_threads)
    sync_free_kernel(sptrsv::CsrLayout<Stored, Scalar, Ordinal, Offset> A,
                     const System<Scalar> io) {
  const Index task = global_thread(start_block(A.flags)) / warp_lanes;
  if (task < A.tasks) sptrsv::solve_task<CachedLoads>(A, io, SolverWarp(), task);
}

}  // namespace

template <class Stored, class Scalar, class Ordinal, class Offset>
cudaError_t solve(cudaStream_t stream, const sptrsv::CsrLayout<Stored, Scalar, Ordinal, Offset>& A,
                  const System<Scalar>& io) {
  return launch(sync_free_kernel<Stored, Scalar, Ordinal, Offset>,
                {A.tasks * warp_lanes, row_block_threads, 0, Start::early}, stream, A, io);
}

#define QUINTET_INSTANTIATE(Scalar, Ordinal, Offset)                                    \
  template cudaError_t solve(cudaStream_t,                                              \
                             const sptrsv::CsrLayout<Scalar, Scalar, Ordinal, Offset>&, \
                             const System<Scalar>&);
QUINTET_FOR_SCALAR_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::cuda_backend
