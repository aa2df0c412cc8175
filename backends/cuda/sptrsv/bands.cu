// level_bands: a block for each band, which solves it level by level. Within a band results go
// through shared memory, in a quarter of the time that they take through the ready flags, and no
// chain of dependencies enters a band twice.
#include "backends/common/sptrsv/slice_lane.hpp"
#include "backends/cuda/common/launch.cuh"
#include "backends/cuda/common/loads.cuh"
#include "backends/cuda/sptrsv/kernels.hpp"
#include "backends/cuda/sptrsv/step_barriers.cuh"
#include "backends/cuda/sptrsv/tickets.cuh"
#include "cuda_types.hpp"

namespace quintet::detail::cuda_backend {
namespace {

using sptrsv::band_warps;
using sptrsv::ring_size;

constexpr int band_block_threads = band_warps * warp_lanes;

template <class Scalar>
struct BandMemory {
  /// The element after the ring is a zero, for slots that need nothing from it.
  Scalar ring[ring_size + 1];
  StepBarriers barriers;
};

template <int Width, class Stored, class Scalar, class Ordinal>
__device__ __forceinline__ void solve_in_band(const sptrsv::SliceArrays<Stored, Scalar, Ordinal>& A,
                                              const System<Scalar>& io,
                                              const sptrsv::Slice<Ordinal>& slice, unsigned step,
                                              BandMemory<Scalar>& band) {
  auto lane = sptrsv::start_lane<Width, StreamingLoads>(A, io, slice, SolverWarp(), Ordinal{-1});
  int ring_indices[Width];
#pragma unroll
  for (int k = 0; k < Width; ++k) {
    const Ordinal column = lane.last.columns[k];
    const bool is_in_ring = column < sptrsv::padding_column;
    ring_indices[k] = is_in_ring ? sptrsv::ring_column(static_cast<int>(column)) : ring_size;
    if (!is_in_ring) lane.last.values[k] = Scalar(0);
    sptrsv::materialise(ring_indices[k]);
    sptrsv::materialise(lane.last.values[k]);
  }
  sptrsv::materialise(lane.rest);

  band.barriers.wait_for(step - 1);
#pragma unroll
  for (int k = 0; k < Width; ++k) lane.rest -= lane.last.values[k] * band.ring[ring_indices[k]];
  const Scalar x = lane.pivot.divide(group_sum(lane.rest, 1 << slice.lane_bits));
  if (lane.leads && slice.enters_ring) band.ring[lane.position & (ring_size - 1)] = x;
  if (slice.arrivals > 0) band.barriers.arrive(step, slice.arrivals);
  lane.publish(A, io, x);
}

template <class Stored, class Scalar, class Ordinal>
__global__ void __launch_bounds__(band_block_threads, 1)
    bands_kernel(sptrsv::BandsLayout<Stored, Scalar, Ordinal> A, const System<Scalar> io) {
  __shared__ BandMemory<Scalar> band;
  band.barriers.initialise();
  if (threadIdx.x == 0) band.ring[ring_size] = Scalar(0);
  const Index ticket = start_block(A.arrays.flags);
  const sptrsv::Slice<Ordinal>* first = A.arrays.slices + A.band_starts[ticket];
  const auto count = static_cast<Ordinal>(A.band_starts[ticket + 1] - A.band_starts[ticket]);
  Ordinal index = threadIdx.x / warp_lanes;
  if (index >= count) return;

  const unsigned first_step = first->step_number;
  for (sptrsv::Slice<Ordinal> next = first[index];; index += band_warps) {
    const sptrsv::Slice<Ordinal> slice = next;
    const bool is_last = count - index <= band_warps;
    next = first[is_last ? index : index + band_warps];  // in flight while this one is solved
    with_batch_width<Scalar>(slice, [&](auto width) {
      solve_in_band<decltype(width)::value>(A.arrays, io, slice, slice.step_number - first_step,
                                            band);
    });
    if (is_last) return;
  }
}

}  // namespace

template <class Stored, class Scalar, class Ordinal>
cudaError_t solve(cudaStream_t stream, const sptrsv::BandsLayout<Stored, Scalar, Ordinal>& A,
                  const System<Scalar>& io) {
  return launch(bands_kernel<Stored, Scalar, Ordinal>,
                {Index{A.bands} * band_block_threads, band_block_threads, 0, Start::early}, stream,
                A, io);
}

#define QUINTET_INSTANTIATE(Scalar, Ordinal)                                                    \
  template cudaError_t solve(cudaStream_t, const sptrsv::BandsLayout<Scalar, Scalar, Ordinal>&, \
                             const System<Scalar>&);
QUINTET_FOR_SCALAR_ORDINAL(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::cuda_backend
