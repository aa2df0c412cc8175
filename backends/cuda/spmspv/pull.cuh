// Pull: row-driven SpMSpV. A warp takes the 32 rows of one word of y's bitmap. It reads their
// entries coalesced, whatever the rows' lengths, leaves the products in shared memory, and then
// each lane adds up those of its own row.
#pragma once

#include <type_traits>

#include "backends/cuda/common/atomics.cuh"
#include "backends/cuda/common/loads.cuh"
#include "backends/cuda/common/warp.cuh"
#include "backends/cuda/spmspv/kernels.hpp"

namespace quintet::detail::cuda_backend {

using spmspv::Job;
using spmspv::MatrixLayout;

/// The whole warp adds up a row that has more of a batch's products than this.
constexpr int long_run = 40;
/// Where no row of a word is longer, a lane reads its own, so many entries at a time.
constexpr int short_row = 10;
constexpr int short_depth = 5;
static_assert(short_row * word_bits <= spmspv::pull_segment);

/// A warp's products, of which each lane loads `Depth` at once.
template <class Scalar, int Depth>
struct PullBatch {
  Scalar products[Depth * warp_lanes];
  unsigned present[Depth];  // a bit for each product that exists

  __device__ __forceinline__ bool has_any(int first, int end) const {
    unsigned found = 0;
    for (int word = first / warp_lanes; word * warp_lanes < end; ++word) {
      const int below = max(first - word * warp_lanes, 0);
      const int above = max((word + 1) * warp_lanes - end, 0);
      found |= present[word] & all_lanes << below & all_lanes >> above;
    }
    return found != 0;
  }
};

/// Calls take(i, product, is_present) for the entries first + i * Stride with i * Stride < count,
/// whose loads are all in flight together.
template <bool IsFull, int Depth, int Stride, class Scalar, class Ordinal, class Offset, class Take>
__device__ __forceinline__ void multiply_entries(const CsrArrays<Scalar, Ordinal, Offset>& A,
                                                 const spmspv::TiledVector<Scalar, Ordinal>& x,
                                                 const SemiringOps semiring, Offset first,
                                                 int count, const Take& take) {
  using Loads = std::conditional_t<Stride == 1, CachedLoads, StreamingLoads>;
  const Ordinal* columns = A.pattern.columns + first;
  const bool has_values = A.values != nullptr;
  Ordinal positions[Depth];
#pragma unroll
  for (int i = 0; i < Depth; ++i)
    positions[i] = i * Stride < count ? Loads::once(columns + i * Stride) : -1;
  if constexpr (!IsFull) {
    spmspv::VectorTile<Ordinal> tiles[Depth];
#pragma unroll
    for (int i = 0; i < Depth; ++i) {
      tiles[i] = {};
      if (i * Stride < count) tiles[i] = x.tiles[word_of(positions[i])];
    }
#pragma unroll
    for (int i = 0; i < Depth; ++i) positions[i] = x.find_in(tiles[i], positions[i]);
  }
  // With a full x the matrix's values need not wait for its columns.
  const auto is_present = [&](int i) { return IsFull ? i * Stride < count : positions[i] >= 0; };
  Scalar entries[Depth];
  Scalar factors[Depth];
#pragma unroll
  for (int i = 0; i < Depth; ++i) {
    entries[i] =
        is_present(i) && has_values ? Loads::once(A.values + first + i * Stride) : Scalar(1);
  }
#pragma unroll
  for (int i = 0; i < Depth; ++i)
    factors[i] = is_present(i) ? CachedLoads::reused(x.values + positions[i]) : Scalar(0);
#pragma unroll
  for (int i = 0; i < Depth; ++i) {
    take(i, is_present(i) ? semiring.multiply(entries[i], factors[i]) : semiring.zero<Scalar>(),
         is_present(i));
  }
}

/// Adds the products from `first` to `end` to each lane's `sum`.
template <class Scalar>
__device__ __forceinline__ Scalar add_runs(const SemiringOps add, Scalar sum,
                                           const Scalar* products, int first, int end) {
  const bool is_long = end - first > long_run;
  for (unsigned owners = lanes_where(is_long); owners != 0; owners &= owners - 1) {
    const int owner = countr_zero(owners);
    const int run_end = from_lane(end, owner);
    Scalar part = add.zero<Scalar>();
    for (int i = from_lane(first, owner) + lane_id(); i < run_end; i += warp_lanes) {
      part = add(part, products[i]);
    }
    part = group_sum(part, warp_lanes, add);
    if (lane_id() == owner) sum = add(sum, part);
  }
  if (is_long) return sum;
  for (int i = first; i < end; ++i) sum = add(sum, products[i]);
  return sum;
}

template <class Scalar>
struct RowSum {
  Scalar value;
  bool is_present;
};

/// Short rows lie so close together that each lane can read its own.
template <bool IsFull, class Scalar, class Ordinal, class Offset>
__device__ __forceinline__ RowSum<Scalar> sum_short_row(
    const CsrArrays<Scalar, Ordinal, Offset>& A, const spmspv::TiledVector<Scalar, Ordinal>& x,
    const SemiringOps semiring, Offset first, int length) {
  RowSum<Scalar> sum = {semiring.zero<Scalar>(), false};
  for (int done = 0; done < length; done += short_depth) {
    multiply_entries<IsFull, short_depth, 1>(
        A, x, semiring, first + done, length - done,
        [&](int /*i*/, Scalar product, bool is_present) {
          sum = {semiring(sum.value, product), sum.is_present || is_present};
        });
  }
  return sum;
}

/// The warp multiplies `length` entries from `first`, of which the lane's own are those from
/// `own_first` to `own_end`.
template <bool IsFull, int Depth, class Scalar, class Ordinal, class Offset>
__device__ __forceinline__ RowSum<Scalar> sum_in_batches(
    PullBatch<Scalar, Depth>& own, const CsrArrays<Scalar, Ordinal, Offset>& A,
    const spmspv::TiledVector<Scalar, Ordinal>& x, const SemiringOps semiring, Offset first,
    int length, int own_first, int own_end) {
  constexpr int batch = Depth * warp_lanes;
  RowSum<Scalar> sum = {semiring.zero<Scalar>(), IsFull && own_first < own_end};
  for (int done = 0; done < length; done += batch) {
    // A lane with no entry stays on the first, since the one past the last may not fit an Offset.
    const int count = length - done - lane_id();
    multiply_entries<IsFull, Depth, warp_lanes>(
        A, x, semiring, first + (count > 0 ? done + lane_id() : 0), count,
        [&](int i, Scalar product, bool is_present) {
          own.products[i * warp_lanes + lane_id()] = product;
          if constexpr (!IsFull) {
            const unsigned present = lanes_where(is_present);
            if (lane_id() == 0) own.present[i] = present;
          }
        });
    __syncwarp();
    const int run_first = max(own_first - done, 0);
    int run_end = min(own_end - done, batch);
    if constexpr (!IsFull) {
      if (run_first >= run_end || !own.has_any(run_first, run_end)) run_end = run_first;
      sum.is_present |= run_first < run_end;
    }
    sum.value = add_runs(semiring, sum.value, own.products, run_first, run_end);
    __syncwarp();
  }
  return sum;
}

/// For a whole warp, which takes the pull's `number`th segment. `IsPlain` takes the tests of the
/// semiring out of the loops, for the usual one.
template <bool IsFull, bool IsPlain, int Depth, class Scalar, class Ordinal, class Offset>
__device__ __forceinline__ void pull_word(const MatrixLayout<Scalar, Ordinal, Offset>& A,
                                          const Job<Scalar, Ordinal>& job, Index number,
                                          PullBatch<Scalar, Depth>& batch, bool is_unsorted,
                                          bool writes_y) {
  const auto& pattern = A.csr.pattern;
  const auto& sums = job.sums;
  const SemiringOps semiring = IsPlain ? SemiringOps() : sums.semiring;
  const bool is_first = number >= A.segment_count;
  const Index word = is_first ? number - A.segment_count : A.segments[number].owner;
  const Index row = word * word_bits + lane_id();
  const Offset row_first = pattern.offsets[min(row, pattern.rows)];
  const Offset row_end = pattern.offsets[min(row + 1, pattern.rows)];
  const bool is_wanted = row < pattern.rows && spmspv::allows(sums.mask, row);
  if (is_unsorted || lanes_where(is_wanted) == 0) return;

  RowSum<Scalar> sum;
  bool shares_word = false;
  if (lanes_where(row_end - row_first > short_row) == 0) {
    sum = sum_short_row<IsFull>(A.csr, job.x, semiring, row_first,
                                is_wanted ? static_cast<int>(row_end - row_first) : 0);
  } else {
    const Offset word_first = from_lane(row_first, 0);
    const Offset first = is_first ? word_first : static_cast<Offset>(A.segments[number].first);
    const Offset left = from_lane(row_end, warp_lanes - 1) - first;
    const Offset length = min<Offset>(left, spmspv::pull_segment);
    const auto within = [&](Offset entry) {
      return static_cast<int>(max<Offset>(min<Offset>(entry - first, length), 0));
    };
    sum = sum_in_batches<IsFull>(batch, A.csr, job.x, semiring, first, static_cast<int>(length),
                                 within(row_first), within(is_wanted ? row_end : row_first));
    shares_word = !is_first || length < left;
  }

  if (writes_y) {
    if (!is_wanted) return;
    job.y.indices[row] = static_cast<Ordinal>(row);
    job.y.values[row] = semiring.result(sum.value);
    return;
  }
  sum.is_present = sum.is_present && sums.matters(row, sum.value);
  if (sum.is_present && shares_word) semiring.add_to(Atomics(), sums.values[row], sum.value);
  if (sum.is_present && !shares_word) sums.values[row] = sum.value;
  if (const unsigned bits = lanes_where(sum.is_present); bits != 0 && lane_id() == 0) {
    Atomics::set_bits(sums.bits[word], bits);
  }
}

}  // namespace quintet::detail::cuda_backend
