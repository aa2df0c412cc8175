// level_bands: a thread block for each band, which solves it level by level. Within a band results
// go through shared memory, in a fifth of the time that they take through the ready flags, and no
// chain of dependencies enters a band twice.
//
// The warps take a band's slices in turn. Each loads its slice and subtracts what other bands have
// published, and then sleeps at the hardware barrier that opens its step. That barrier counts the
// warps of this step and of the one before, which arrive without waiting. So it orders all earlier
// steps' accesses to the ring before this step's. The steps take the barriers in turn too, one for
// each warp: a warp has solved a slice at most that many steps back, so the barrier is free.
#include "backends/cuda/sptrsv/kernels.hpp"
#include "backends/cuda/sptrsv/tickets.cuh"
#include "cuda_types.hpp"

namespace quintet::detail::cuda_backend {
namespace {

using sptrsv::ring_size;

/// One slice's use of the ring, whose element after the last is a zero.
template <class Row, class Ordinal>
class Ring {
 public:
  __device__ __forceinline__ Ring(Row* rows, const sptrsv::Slice<Ordinal>& slice, unsigned warps)
      : rows_(rows), slice_(slice), warps_(warps) {}

  /// Sorted rows have their entries in the ring last, and so in the batch's first few slots.
  template <int Width, class Scalar>
  __device__ __forceinline__ void subtract_recent(sptrsv::Batch<Width, Scalar, Ordinal>& batch,
                                                  Row& rest) const {
    if constexpr (Width > 4) {
      if (needs_slots_from<4>(batch)) return subtract<Width>(batch, rest);
    }
    if constexpr (Width > 2) {
      if (needs_slots_from<2>(batch)) return subtract<4>(batch, rest);
    }
    subtract<min(Width, 2)>(batch, rest);
  }

  __device__ __forceinline__ void publish(bool leads, Ordinal position, const Row& x) const {
    if (leads && slice_.enters_ring) rows_[position & (ring_size - 1)] = x;
    if (slice_.warps_after == 0) return;
    const unsigned next = slice_.barrier + 1 == warps_ ? 0 : slice_.barrier + 1;
    asm volatile("bar.arrive %0, %1;" ::"r"(next), "r"(slice_.warps_after * warp_lanes) : "memory");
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

  template <int Slots, int Width, class Scalar>
  __device__ __forceinline__ void subtract(sptrsv::Batch<Width, Scalar, Ordinal>& batch,
                                           Row& rest) const {
    int bytes_in[Slots];
#pragma unroll
    for (int k = 0; k < Slots; ++k) {
      const bool is_in_ring = batch.columns[k] < sptrsv::padding_column;
      const int index =
          is_in_ring ? sptrsv::ring_column(static_cast<int>(batch.columns[k])) : ring_size;
      bytes_in[k] = index * static_cast<int>(sizeof(Row));
      if (!is_in_ring) batch.values[k] = Scalar(0);
      sptrsv::materialise(bytes_in[k]);
      sptrsv::materialise(batch.values[k]);
    }
#pragma unroll
    for (Scalar& element : rest.of) sptrsv::materialise(element);

    if (slice_.warps_before > 0) {
      asm volatile("bar.sync %0, %1;" ::"r"(slice_.barrier), "r"(slice_.warps_before * warp_lanes)
                   : "memory");
    }
    Row second = Row::zero();  // a second sum halves a long chain of additions
#pragma unroll
    for (int k = 0; k < Slots; ++k) {
      const Row x = *reinterpret_cast<const Row*>(reinterpret_cast<char*>(rows_) + bytes_in[k]);
      (Slots > 4 && k % 2 == 1 ? second : rest).subtract(batch.values[k], x);
    }
    if constexpr (Slots > 4) rest.add(second);
  }

  Row* rows_;
  const sptrsv::Slice<Ordinal>& slice_;
  unsigned warps_;
};

__device__ __forceinline__ void prefetch(const void* address) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

/// Up to 32 lines of each array.
template <class Scalar, class Ordinal>
__device__ __forceinline__ void prefetch_slice(const sptrsv::SliceArrays<Scalar, Ordinal>& A,
                                               const sptrsv::Slice<Ordinal>& slice) {
  constexpr int line_slots = 16;
  const Index slot = static_cast<Index>(slice.first_slot) + lane_id() * line_slots;
  if (slot < slice.end_slot() + line_slots - 1) {
    const Index within = min(slot, slice.end_slot() - 1);
    prefetch(A.columns + within);
    prefetch(A.values.is_rounded()
                 ? static_cast<const void*>(A.values.rounded + within * A.values.parts)
                 : A.values.exact + within);
  }
  const Index position = slice.first_position + min<int>(lane_id(), slice.rows - 1);
  prefetch(A.rows + position);
  if (A.diagonal != nullptr) prefetch(A.diagonal + position);
}

template <class Solver, class Scalar, class Ordinal>
__global__ void __launch_bounds__(Solver::resident_warps* warp_lanes, 1)
    bands_kernel(const sptrsv::BandsLayout<Scalar, Ordinal> A, sptrsv::Exchange<Scalar> exchange) {
  using Vectors = typename Solver::Vectors;
  using Row = typename Vectors::Row;
  __shared__ Row ring[ring_size + 1];
  if (threadIdx.x == 0) ring[ring_size] = Row::zero();
  const Index ticket = start_block(exchange.flags);
  const auto [band, vectors] = sptrsv::Assignment<Vectors>(exchange, ticket);
  const sptrsv::Slice<Ordinal>* first = A.arrays.slices + A.band_starts[band];
  const auto count = static_cast<Ordinal>(A.band_starts[band + 1] - A.band_starts[band]);
  Ordinal index = threadIdx.x / warp_lanes;
  if (index >= count) return;

  for (sptrsv::Slice<Ordinal> next = first[index];; index += A.warps) {
    const sptrsv::Slice<Ordinal> slice = next;
    const bool is_last = count - index <= A.warps;
    next = first[is_last ? index : index + A.warps];  // in flight while this one is solved
    if (A.arrays.knobs & 4) {
      if (!is_last) prefetch_slice(A.arrays, next);
      if (count - index > 2 * A.warps) prefetch(first + index + 2 * A.warps);
    }
    Solver::solve(A.arrays, slice, vectors, Ring<Row, Ordinal>(ring, slice, A.warps), Ordinal{-1});
    if (is_last) return;
  }
}

}  // namespace

template <class Scalar, class Ordinal>
cudaError_t solve(cudaStream_t stream, const sptrsv::BandsLayout<Scalar, Ordinal>& A,
                  const sptrsv::Exchange<Scalar>& exchange) {
  const int threads = A.warps * warp_lanes;
  const Grid grid = {Index{A.bands} * exchange.groups() * threads, threads, 0, Start::early};
  return with_slice_solver(A.arrays, exchange, [&](auto solver) {
    return launch(bands_kernel<decltype(solver), Scalar, Ordinal>, grid, stream, A, exchange);
  });
}

#define QUINTET_INSTANTIATE(Scalar, Ordinal)                                            \
  template cudaError_t solve(cudaStream_t, const sptrsv::BandsLayout<Scalar, Ordinal>&, \
                             const sptrsv::Exchange<Scalar>&);
QUINTET_FOR_SCALAR_ORDINAL(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::cuda_backend
