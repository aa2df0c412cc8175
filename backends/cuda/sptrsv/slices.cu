// level_slices, in which warps draw slices in order and wait on ready flags, and level_schedule,
// the classic launch for each level set.
#include "backends/cuda/sptrsv/kernels.hpp"
#include "backends/cuda/sptrsv/tickets.cuh"
#include "cuda_types.hpp"

namespace quintet::detail::cuda_backend {
namespace {

constexpr int slice_block_threads = 128;
constexpr int slice_block_warps = slice_block_threads / warp_lanes;

/// The warps draw the slices as tickets, or else each takes its own.
template <class Solver, class Scalar, class Ordinal>
__global__ void __launch_bounds__(slice_block_threads, Solver::resident_warps / slice_block_warps)
    slices_kernel(const sptrsv::LevelLayout<Scalar, Ordinal> A, sptrsv::Exchange<Scalar> exchange,
                  bool draws_tickets) {
  using Vectors = typename Solver::Vectors;
  wait_for_earlier_launches();
  const Index count = (A.end_slice - A.first_slice) * Vectors::groups(exchange);
  Index ticket = global_thread() / warp_lanes;
  Index first = 0;
  if (draws_tickets) {
    ticket = warp_ticket(exchange.flags);
    // Each warp draws one ticket more than it solves slices.
    first = swap_buffers(exchange.flags, ticket, count + Index{gridDim.x} * slice_block_warps);
  }
  for (; ticket - first < count; ticket = draws_tickets ? warp_ticket(exchange.flags) : count) {
    const auto [index, vectors] = sptrsv::Assignment<Vectors>(exchange, ticket - first);
    const sptrsv::Slice<Ordinal>& slice = A.arrays.slices[A.first_slice + index];
    Solver::solve(A.arrays, slice, vectors, sptrsv::NoRing(), draws_tickets ? slice.gate : -1);
  }
}

/// `processors` is zero for one level alone.
template <class Scalar, class Ordinal>
cudaError_t launch_slices(cudaStream_t stream, const sptrsv::LevelLayout<Scalar, Ordinal>& A,
                          const sptrsv::Exchange<Scalar>& exchange, int processors) {
  return with_slice_solver(A.arrays, exchange, [&](auto solver) {
    using Solver = decltype(solver);
    const bool draws_tickets = processors > 0;
    Index warps = (A.end_slice - A.first_slice) * exchange.groups();
    if (draws_tickets) warps = min(warps, Index{processors} * Solver::resident_warps);
    const Grid grid = {warps * warp_lanes, slice_block_threads, 0,
                       draws_tickets ? Start::early : Start::in_turn};
    return launch(slices_kernel<Solver, Scalar, Ordinal>, grid, stream, A, exchange, draws_tickets);
  });
}

}  // namespace

template <class Scalar, class Ordinal>
cudaError_t solve(cudaStream_t stream, const sptrsv::SlicesLayout<Scalar, Ordinal>& A,
                  const sptrsv::Exchange<Scalar>& exchange) {
  const sptrsv::LevelLayout<Scalar, Ordinal> all = {A.arrays, 0, A.arrays.count};
  return launch_slices(stream, all, exchange, A.processors);
}

template <class Scalar, class Ordinal>
cudaError_t solve(cudaStream_t stream, const sptrsv::LevelLayout<Scalar, Ordinal>& A,
                  const sptrsv::Exchange<Scalar>& exchange) {
  return launch_slices(stream, A, exchange, 0);
}

#define QUINTET_INSTANTIATE(Scalar, Ordinal)                                             \
  template cudaError_t solve(cudaStream_t, const sptrsv::SlicesLayout<Scalar, Ordinal>&, \
                             const sptrsv::Exchange<Scalar>&);                           \
  template cudaError_t solve(cudaStream_t, const sptrsv::LevelLayout<Scalar, Ordinal>&,  \
                             const sptrsv::Exchange<Scalar>&);
QUINTET_FOR_SCALAR_ORDINAL(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::cuda_backend
