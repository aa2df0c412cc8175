// What one GPU lane does for a slice. It loads all that it can first, and only then waits, so that
// between a dependency's arrival and its own result there is nothing but arithmetic.
//
// A Group is a thread group of 32 lanes. It has lane(), and these collectives:
//   keeps_waiting(waits)    whether this lane must poll again
//   sum(value, lanes)       over each aligned run of `lanes`, at least in its first lane
//   from_lane(value, lane)
#pragma once

#include "backends/common/sptrsv/slice_layout.hpp"
#include "backends/common/sptrsv/vectors.hpp"

namespace quintet::detail::sptrsv {

/// Slots of one lane, the last first.
template <int Width, class Scalar, class Ordinal>
struct Batch {
  Ordinal columns[Width];
  Scalar values[Width];

  /// The `count` slots before `end`.
  template <class Loads>
  QUINTET_FUNCTION void load(const SliceArrays<Scalar, Ordinal>& A, Index end, int stride,
                             int count) {
    const Index last = end - stride;
    QUINTET_UNROLL
    for (int k = 0; k < Width; ++k) {
      columns[k] = k < count ? Loads::once(A.columns + last - k * stride) : padding_column;
    }
    const auto load_values = [&](const auto& value_at) {
      QUINTET_UNROLL
      for (int k = 0; k < Width; ++k) values[k] = k < count ? value_at(-k * stride) : Scalar(0);
    };
    if (A.values.is_rounded()) {
      load_values([&](int k) { return A.values.template rounded_at<Loads>(last + k); });
    } else {
      load_values([&](int k) { return Loads::once(A.values.exact + last + k); });
    }
  }

  /// Polls the flags of all the dependencies together, and then subtracts the products.
  template <class Vectors, class Group>
  QUINTET_FUNCTION void subtract_published(const SliceArrays<Scalar, Ordinal>& A,
                                           const Vectors& vectors, const Group& group,
                                           typename Vectors::Row& rest) const {
    using Seen = typename Vectors::Seen;
    Seen seen[Width];
    Ordinal rows[Width];
    QUINTET_UNROLL
    for (int k = 0; k < Width; ++k) {
      if (columns[k] >= 0) seen[k] = Seen::pending();
      rows[k] = Vectors::count > 1 && columns[k] >= 0 ? A.rows[columns[k]] : 0;
    }
    for (;;) {
      QUINTET_UNROLL
      for (int k = 0; k < Width; ++k) {
        if (seen[k].is_pending()) seen[k] = vectors.poll(columns[k]);
      }
      Ordinal latest = -1;
      QUINTET_UNROLL
      for (int k = 0; k < Width; ++k) latest = max(latest, seen[k].is_pending() ? columns[k] : -1);
      if (!group.keeps_waiting(latest >= 0)) break;
      group.pause(vectors, latest, A.knobs);
    }
    vectors.acquire();
    QUINTET_UNROLL
    for (int k = 0; k < Width; ++k) {
      if (columns[k] >= 0) rest.subtract(values[k], vectors.result(seen[k], rows[k]));
    }
  }
};

/// For slices that get all their dependencies through ready flags.
struct NoRing {
  template <class Batch, class Row>
  QUINTET_FUNCTION void subtract_recent(Batch& /*batch*/, Row& /*rest*/) const {}

  template <class Row>
  QUINTET_FUNCTION void publish(bool /*leads*/, Index /*position*/, const Row& /*x*/) const {}
};

/// A row's entries within its block.
template <class Scalar>
struct BlockRow {
  int rank;
  Scalar values[most_block_rows - 1];

  template <class Loads, class Ordinal>
  QUINTET_FUNCTION void load(const SliceArrays<Scalar, Ordinal>& A, const Slice<Ordinal>& slice,
                             int r) {
    rank = slice.rank_of(r);
    QUINTET_UNROLL
    for (int j = 0; j < most_block_rows - 1; ++j) {
      values[j] = j < rank ? A.values.template at<Loads>(slice.block_slot(r, j)) : Scalar(0);
    }
  }

  /// Forward substitution, in all the slice's blocks at once.
  template <class Group, class Ordinal, class Row>
  QUINTET_FUNCTION void substitute(const Group& group, const Slice<Ordinal>& slice, int r,
                                   const Pivot<Scalar>& pivot, Row& rest) const {
    QUINTET_UNROLL
    for (int j = 0; j < most_block_rows - 1; ++j) {
      if (j + 1 >= static_cast<int>(slice.block_rows)) return;
      const int source = (r - rank + min(j, rank)) << slice.lane_bits;
      const Row known =
          rest.over(pivot).map([&](const Scalar& x) { return group.from_lane(x, source); });
      if (j < rank) rest.subtract(values[j], known);
    }
  }
};

/// The slice may be wider than `Width` only if that is a whole batch. It polls `gate` first, unless
/// that is negative.
template <int Width, bool HasBlocks, class Loads, class Scalar, class Ordinal, class Vectors,
          class Group, class Ring>
QUINTET_FUNCTION void solve_slice(const SliceArrays<Scalar, Ordinal>& A,
                                  const Slice<Ordinal>& slice, const Vectors& vectors,
                                  const Group& group, const Ring& ring, Ordinal gate) {
  using Row = typename Vectors::Row;
  // Spare lanes repeat the last one's loads. A branch would make the loads wait for one another.
  const int lane = group.lane();
  const int stride = slice.lanes();
  const int own = min(lane, stride - 1);
  const int r = own >> slice.lane_bits;
  const int row_lanes = 1 << slice.lane_bits;
  const Ordinal position = slice.first_position + r;
  const bool leads = lane < stride && (lane & (row_lanes - 1)) == 0;
  const Ordinal row = Loads::once(A.rows + position);
  const Scalar diagonal = diagonal_at<Loads>(A.diagonal, position);

  Batch<Width, Scalar, Ordinal> batch;
  Row rest = Row::zero();
  Index slot = static_cast<Index>(slice.first_slot) + own;
  auto left = static_cast<int>(slice.width);
  if constexpr (Width == batch_slots<Scalar>) {
    while (left > Width) {
      const int count = (left - 1) % Width + 1;
      slot += count * stride;
      left -= count;
      batch.template load<Loads>(A, slot, stride, count);
      batch.subtract_published(A, vectors, group, rest);
    }
  }
  batch.template load<Loads>(A, slot + left * stride, stride, left);
  BlockRow<Scalar> block;
  if constexpr (HasBlocks) block.template load<Loads>(A, slice, r);
  const Row b = vectors.right_side(leads ? row : -1);
  const Pivot<Scalar> pivot(diagonal, vectors.omega());
  while (gate >= 0 && group.keeps_waiting(vectors.poll(gate).is_pending())) continue;
  batch.subtract_published(A, vectors, group, rest);
  rest.add(b);

  ring.subtract_recent(batch, rest);
  rest = rest.map([&](const Scalar& part) { return group.sum(part, row_lanes); });
  if constexpr (HasBlocks) block.substitute(group, slice, r, pivot, rest);
  const Row x = rest.over(pivot);
  ring.publish(leads, position, x);
  if (leads) vectors.publish(position, row, x);
}

}  // namespace quintet::detail::sptrsv
