// Push: column-driven SpMSpV with atomics. A warp takes a few entries of x and shares their
// columns' entries among its lanes. Long columns are listed in segments, which a second phase
// pushes.
#pragma once

#include "backends/cuda/common/loads.cuh"
#include "backends/cuda/common/ranges.cuh"
#include "backends/cuda/spmspv/kernels.hpp"

namespace quintet::detail::cuda_backend {

using spmspv::Job;
using spmspv::MatrixLayout;

/// Enough columns to fill a warp's lanes once, and more only when there are no warps to spare.
template <class Ordinal, class Offset>
QUINTET_FUNCTION int columns_for_a_warp(const CsrPattern<Ordinal, Offset>& columns, Index x_size,
                                        Index warps) {
  const Index filling = warp_lanes * columns.rows / max(columns.entries, Index{1});
  return static_cast<int>(min(max(filling, ceil_div(x_size, warps)), Index{warp_lanes}));
}

template <class Updates, class Scalar, class Ordinal, class Offset>
__device__ __forceinline__ void push_entry(const Updates& atomics,
                                           const MatrixLayout<Scalar, Ordinal, Offset>& A,
                                           const Job<Scalar, Ordinal>& job, Index entry, Scalar x) {
  // The matrix is to leave the cache before the sums do.
  const Scalar value = value_or_one<EvictingLoads>(A.csr.values, entry);
  job.sums.add(atomics, EvictingLoads::once(A.csr.pattern.columns + entry),
               job.sums.semiring.multiply(value, x));
}

/// For a whole warp, which takes `count` entries of x from `first_position`. Returns how many
/// segments it has added to those `listed`. If x is unsorted they must not be pushed, since
/// repeated columns may have had no room in the list.
template <class Updates, class Scalar, class Ordinal, class Offset>
__device__ __forceinline__ int push_columns(const Updates& atomics,
                                            const MatrixLayout<Scalar, Ordinal, Offset>& A,
                                            const Job<Scalar, Ordinal>& job, Index first_position,
                                            int count, Index& listed, int& is_unsorted) {
  const Index position = first_position + lane_id();
  Offset first = 0;
  Offset length = 0;
  Scalar x(0);
  if (lane_id() < count && position < job.x.size) {
    x = job.x.values[position];
    if (job.x.is_in_order(position)) {
      const Offset* column = A.csr.pattern.offsets + job.x.indices[position];
      first = column[0];
      length = column[1] - first;
    } else {
      is_unsorted = 1;
    }
  }
  const int segments = list_segments(static_cast<Ordinal>(position), first, length, A.segments,
                                     A.segment_count, listed);
  for_each_in_ranges(length > push_segment ? 0 : static_cast<int>(length),
                     [&](int owner, int i, bool exists) {
                       const Index entry = Index{from_lane(first, owner)} + i;
                       const Scalar factor = from_lane(x, owner);
                       if (exists) push_entry(atomics, A, job, entry, factor);
                     });
  return segments;
}

/// For the whole grid, with a thread for each entry. The block size is a multiple of push_segment.
template <class Updates, class Scalar, class Ordinal, class Offset>
__device__ __forceinline__ void push_segments(const Updates& atomics,
                                              const MatrixLayout<Scalar, Ordinal, Offset>& A,
                                              const Job<Scalar, Ordinal>& job, Index count) {
  const auto position = static_cast<int>(threadIdx.x % push_segment);
  const Index stride = Index{gridDim.x} * (blockDim.x / push_segment);
  for (Index i = threadIdx.x / push_segment * gridDim.x + blockIdx.x; i < count; i += stride) {
    const RowSegment<Ordinal> segment = A.segments[i];
    if (position < segment.length)
      push_entry(atomics, A, job, segment.first + position, job.x.values[segment.owner]);
  }
}

/// For a whole warp, after a push that has deferred its bits. Finds up to 32 words of them from the
/// sums, and returns the lane's.
template <class Scalar, class Ordinal>
__device__ __forceinline__ std::uint32_t find_bits(const Job<Scalar, Ordinal>& job,
                                                   Index first_word, int words) {
  constexpr int in_flight = 8;
  const spmspv::Accumulator<Scalar>& sums = job.sums;
  const Index end = min((first_word + words) * word_bits, job.y.length);
  std::uint32_t own = 0;
#pragma unroll 1
  for (int first = 0; first < words; first += in_flight) {
    Scalar loaded[in_flight];
#pragma unroll
    for (int i = 0; i < in_flight; ++i) {
      const Index row = (first_word + first + i) * word_bits + lane_id();
      loaded[i] = row < end ? sums.values[row] : sums.semiring.template zero<Scalar>();
    }
#pragma unroll
    for (int i = 0; i < in_flight; ++i) {
      const std::uint32_t word = lanes_where(sums.is_touched(loaded[i]));
      if (lane_id() == first + i) own = word;
    }
  }
  if (lane_id() < words) sums.bits[first_word + lane_id()] = own;
  return own;
}

}  // namespace quintet::detail::cuda_backend
