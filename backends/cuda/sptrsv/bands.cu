// level_bands: a thread block for each band, which solves it level by level. Within a band results
// go through shared memory, in a fifth of the time that they take through the ready flags, and no
// chain of dependencies enters a band twice.
//
// The warps take a band's slices in turn. Each loads its slice and subtracts what other bands have
// published, and then sleeps at the hardware barrier that opens its step. That barrier counts the
// warps of this step and of the one before, which arrive without waiting. So it orders all earlier
// steps' accesses to the ring before this step's. The steps take the 16 barriers in turn. A warp
// whose last slice lies further back than that first polls a gate, to know that the barrier is
// free.
#include "backends/cuda/sptrsv/kernels.hpp"
#include "backends/cuda/sptrsv/tickets.cuh"
#include "cuda_types.hpp"

namespace quintet::detail::cuda_backend {
namespace {

using sptrsv::ring_size;

/// One slice's use of the ring, which is indexed by column. It holds a zero for the padding.
template <class Row, class Ordinal>
class Ring {
 public:
  __device__ __forceinline__ Ring(Row* rows, const sptrsv::Slice<Ordinal>& slice)
      : rows_(rows), slice_(slice) {}

  /// Picks the code before the barrier, so that there is next to no branch between it and the next.
  /// Sorted rows have their entries in the ring last, and so in the batch's first few slots.
  template <bool MayHaveLanes, int Width, class Scalar, class Finish>
  __device__ __forceinline__ Row solve(const sptrsv::Batch<Width, Scalar, Ordinal>& batch,
                                       const Row& rest, bool leads, Ordinal position,
                                       const Finish& finish) const {
    const auto solve_with = [&](auto slots) {
      constexpr int count = decltype(slots)::value;
      if constexpr (MayHaveLanes) {
        if (slice_.lane_bits > 0) return step<count, true>(batch, rest, leads, position, finish);
      }
      return step<count, false>(batch, rest, leads, position, finish);
    };
    if constexpr (Width > 4) {
      if (needs_slots_from<4>(batch)) return solve_with(std::integral_constant<int, Width>());
    }
    if constexpr (Width > 2) {
      if (needs_slots_from<2>(batch)) return solve_with(std::integral_constant<int, 4>());
    }
    return solve_with(std::integral_constant<int, min(Width, 2)>());
  }

 private:
  template <int First, int Width, class Scalar>
  static __device__ __forceinline__ bool needs_slots_from(
      const sptrsv::Batch<Width, Scalar, Ordinal>& batch) {
    Ordinal least = 0;
#pragma unroll
    for (int k = First; k < Width; ++k) least = min(least, batch.columns[k]);
    return __any_sync(all_lanes, least < sptrsv::padding_column);
  }

  template <int Slots, bool HasLanes, int Width, class Scalar, class Finish>
  __device__ __forceinline__ Row step(const sptrsv::Batch<Width, Scalar, Ordinal>& batch, Row rest,
                                      bool leads, Ordinal position, const Finish& finish) const {
    const unsigned barrier = slice_.barrier;
    const sptrsv::StepWarps warps = slice_.warps[sizeof(Row) > sizeof(Scalar) ? 1 : 0];
    const unsigned threads_before = warps.before * warp_lanes;
    const unsigned threads_after = warps.after * warp_lanes;
    const bool enters_ring = leads & slice_.enters_ring;
    // The other slots read the ring's zero, which an infinite value would turn into NaN.
    Scalar values[Slots];
#pragma unroll
    for (int k = 0; k < Slots; ++k) {
      values[k] = batch.columns[k] < sptrsv::padding_column ? batch.values[k] : Scalar(0);
      sptrsv::materialise(values[k]);
    }
    asm volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; @p bar.sync %0, %1; }" ::"r"(barrier),
                 "r"(threads_before)
                 : "memory");
    Row second = Row::zero();  // a second sum halves a long chain of additions
#pragma unroll
    for (int k = 0; k < Slots; ++k) {
      const auto column = static_cast<int>(min<Ordinal>(batch.columns[k], sptrsv::padding_column));
      (Slots > 4 && k % 2 == 1 ? second : rest).subtract(values[k], rows_[column]);
    }
    if constexpr (Slots > 4) rest.add(second);
    const Row x = finish(std::bool_constant<HasLanes>(), rest);
    if (enters_ring) rows_[sptrsv::ring_column(position)] = x;
    asm volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; @p bar.arrive %0, %1; }" ::"r"(
                     (barrier + 1) % sptrsv::step_barriers),
                 "r"(threads_after)
                 : "memory");
    return x;
  }

  Row* rows_;
  const sptrsv::Slice<Ordinal>& slice_;
};

__device__ __forceinline__ void prefetch_near(const void* address) {
  asm volatile("prefetch.global.L1 [%0];" ::"l"(address));
}

template <class Solver, class Scalar, class Ordinal>
__global__ void __launch_bounds__(Solver::resident_warps* warp_lanes, 1)
    bands_kernel(const sptrsv::BandsLayout<Scalar, Ordinal> A, sptrsv::Exchange<Scalar> exchange) {
  using Vectors = typename Solver::Vectors;
  using Row = typename Vectors::Row;
  constexpr int warps = Solver::resident_warps;
  __shared__ Row ring[ring_size + 1];
  if (threadIdx.x == 0) ring[ring_size] = Row::zero();
  const Index ticket = start_block(exchange.flags);
  const auto [band, vectors] = sptrsv::Assignment<Vectors>(exchange, ticket);
  const sptrsv::Slice<Ordinal>* first = A.arrays.slices + A.band_starts[band];
  const auto count = static_cast<Ordinal>(A.band_starts[band + 1] - A.band_starts[band]);
  // The shuffle tells the compiler that the lanes agree.
  for (Ordinal index = from_lane(threadIdx.x / warp_lanes, 0); index < count; index += warps) {
    const sptrsv::Slice<Ordinal>& slice = first[index];
    if (count - index > 2 * warps) prefetch_near(&slice + 2 * warps);
    Solver::solve(A.arrays, slice, vectors, Ring<Row, Ordinal>(ring + ring_size + 1, slice),
                  warps > sptrsv::step_barriers ? slice.gate : -1);
  }
}

}  // namespace

template <class Scalar, class Ordinal>
cudaError_t solve(cudaStream_t stream, const sptrsv::BandsLayout<Scalar, Ordinal>& A,
                  const sptrsv::Exchange<Scalar>& exchange) {
  return with_slice_solver(A.arrays, exchange, [&](auto solver) {
    const int threads = solver.resident_warps * warp_lanes;
    const Grid grid = {Index{A.bands} * exchange.groups() * threads, threads, 0, Start::early};
    return launch(bands_kernel<decltype(solver), Scalar, Ordinal>, grid, stream, A, exchange);
  });
}

#define QUINTET_INSTANTIATE(Scalar, Ordinal)                                            \
  template cudaError_t solve(cudaStream_t, const sptrsv::BandsLayout<Scalar, Ordinal>&, \
                             const sptrsv::Exchange<Scalar>&);
QUINTET_FOR_SCALAR_ORDINAL(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::cuda_backend
