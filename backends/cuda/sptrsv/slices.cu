// level_slices, in which warps draw slices in order and wait on ready flags, and level_schedule,
// the classic launch for each level set.
#include "backends/common/sptrsv/slice_lane.hpp"
#include "backends/cuda/common/launch.cuh"
#include "backends/cuda/common/loads.cuh"
#include "backends/cuda/sptrsv/kernels.hpp"
#include "backends/cuda/sptrsv/tickets.cuh"
#include "cuda_types.hpp"

namespace quintet::detail::cuda_backend {
namespace {

constexpr int slice_block_threads = 128;
/// Enough to load a few levels ahead of those being solved.
constexpr int warps_per_processor = 32;

template <class Stored, class Scalar, class Ordinal>
__device__ __forceinline__ void solve_slice(const sptrsv::SliceArrays<Stored, Scalar, Ordinal>& A,
                                            const System<Scalar>& io, Index index, bool is_gated) {
  const sptrsv::Slice<Ordinal> slice = A.slices[index];
  with_batch_width<Scalar>(slice, [&](auto width) {
    const auto lane = sptrsv::start_lane<decltype(width)::value, StreamingLoads>(
        A, io, slice, SolverWarp(), is_gated ? slice.gate : -1);
    lane.publish(A, io, lane.pivot.divide(group_sum(lane.rest, 1 << slice.lane_bits)));
  });
}

template <class Stored, class Scalar, class Ordinal>
__global__ void __launch_bounds__(slice_block_threads,
                                  warps_per_processor* warp_lanes / slice_block_threads)
    slices_kernel(sptrsv::SliceArrays<Stored, Scalar, Ordinal> A, const System<Scalar> io) {
  wait_for_earlier_launches();
  const Index ticket = warp_ticket(A.flags);
  // Each warp draws one ticket more than it solves slices.
  const Index first = swap_buffers(A.flags, ticket,
                                   A.count + Index{gridDim.x} * (slice_block_threads / warp_lanes));
  for (Index slice = ticket - first; slice < A.count; slice = warp_ticket(A.flags) - first) {
    solve_slice(A, io, slice, true);
  }
}

template <class Stored, class Scalar, class Ordinal>
__global__ void __launch_bounds__(slice_block_threads)
    level_kernel(const sptrsv::LevelLayout<Stored, Scalar, Ordinal> A, const System<Scalar> io) {
  const Index slice = A.first_slice + global_thread() / warp_lanes;
  if (slice < A.end_slice) solve_slice(A.arrays, io, slice, false);
}

}  // namespace

template <class Stored, class Scalar, class Ordinal>
cudaError_t solve(cudaStream_t stream, const sptrsv::SlicesLayout<Stored, Scalar, Ordinal>& A,
                  const System<Scalar>& io) {
  const Index warps = min(A.arrays.count, Index{A.processors} * warps_per_processor);
  return launch(slices_kernel<Stored, Scalar, Ordinal>,
                {warps * warp_lanes, slice_block_threads, 0, Start::early}, stream, A.arrays, io);
}

template <class Stored, class Scalar, class Ordinal>
cudaError_t solve(cudaStream_t stream, const sptrsv::LevelLayout<Stored, Scalar, Ordinal>& A,
                  const System<Scalar>& io) {
  const Index warps = A.end_slice - A.first_slice;
  return launch(level_kernel<Stored, Scalar, Ordinal>, {warps * warp_lanes, slice_block_threads},
                stream, A, io);
}

#define QUINTET_INSTANTIATE(Scalar, Ordinal)                                                     \
  template cudaError_t solve(cudaStream_t, const sptrsv::SlicesLayout<Scalar, Scalar, Ordinal>&, \
                             const System<Scalar>&);                                             \
  template cudaError_t solve(cudaStream_t, const sptrsv::LevelLayout<Scalar, Scalar, Ordinal>&,  \
                             const System<Scalar>&);
QUINTET_FOR_SCALAR_ORDINAL(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::cuda_backend
