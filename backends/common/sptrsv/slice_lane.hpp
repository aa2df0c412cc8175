// What one GPU lane does for a slice. It loads all that it can first, and only then waits, so that
// between a dependency's arrival and its own result there is nothing but arithmetic.
//
// A Group is a thread group of 32 lanes. It has lane(), and these collectives:
//   keeps_waiting(waits)    whether this lane must poll again
//   pause(vectors, positions, seen)   between two polls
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

  /// `count` slots from `last` back, of which there are at least `Least`.
  template <class Loads, int Least>
  QUINTET_FUNCTION void load(const SliceArrays<Scalar, Ordinal>& A, Index last, int stride,
                             int count) {
    const auto load_each = [&](auto* to, auto otherwise, const auto* from, int step,
                               const auto& load_at) {
      QUINTET_UNROLL
      for (int k = 0; k < Width; ++k) {
        to[k] = k < Least || k < count ? load_at(from - k * step) : otherwise;
      }
    };
    const auto load_once = [](const auto* from) { return Loads::once(from); };
    load_each(columns, Ordinal{padding_column}, A.columns + last, stride, load_once);
    if (A.values.is_rounded()) {
      constexpr int parts = StoredValues<Scalar>::parts;
      load_each(values, Scalar(0), A.values.rounded + last * parts, stride * parts,
                [](const float* from) {
                  return StoredValues<Scalar>{nullptr, from}.template rounded_at<Loads>(0);
                });
    } else {
      load_each(values, Scalar(0), A.values.exact + last, stride, load_once);
    }
  }

  /// Subtracts the products with the dependencies that have flags, once those are published.
  template <class Vectors, class Group>
  QUINTET_FUNCTION void subtract_published(const SliceArrays<Scalar, Ordinal>& A,
                                           const Vectors& vectors, const Group& group,
                                           typename Vectors::Row& rest) const {
    typename Vectors::Seen seen[Width];
    if constexpr (Vectors::count == 1) {
      await(vectors, group, seen);
      QUINTET_UNROLL
      for (int k = 0; k < Width; ++k) {
        if (columns[k] >= 0) rest.subtract(values[k], vectors.result(seen[k], 0));
      }
    } else {
      Ordinal rows[Width];
      QUINTET_UNROLL
      for (int k = 0; k < Width; ++k) rows[k] = columns[k] >= 0 ? A.rows[columns[k]] : 0;
      if (!vectors.x_is_flag()) {
        await(vectors, group, seen);
        vectors.acquire();
      }
      // There are registers for half of the rows of x. The later dependencies come last.
      subtract_rows<Width / 2>(vectors, group, rows, rest);
      subtract_rows<0>(vectors, group, rows, rest);
    }
  }

 private:
  /// Polls the flags of all the dependencies together.
  template <class Vectors, class Group>
  QUINTET_FUNCTION void await(const Vectors& vectors, const Group& group,
                              typename Vectors::Seen (&seen)[Width]) const {
    const auto is_pending = [&] {
      std::uint32_t mark = 0;
      QUINTET_UNROLL
      for (int k = 0; k < Width; ++k) mark = max(mark, seen[k].mark());
      return mark == sentinel<std::uint32_t>;
    };
    QUINTET_UNROLL
    for (int k = 0; k < Width; ++k) {
      if (columns[k] >= 0) seen[k] = vectors.poll(columns[k]);
    }
    while (group.keeps_waiting(is_pending())) {
      group.pause(vectors, columns, seen);
      QUINTET_UNROLL
      for (int k = 0; k < Width; ++k) {
        if (seen[k].is_pending()) seen[k] = vectors.poll(columns[k]);
      }
    }
  }

  /// For half of the slots, from `First` on.
  template <int First, class Vectors, class Group>
  QUINTET_FUNCTION void subtract_rows(const Vectors& vectors, const Group& group,
                                      const Ordinal (&rows)[Width],
                                      typename Vectors::Row& rest) const {
    using Row = typename Vectors::Row;
    constexpr int count = Width / 2;
    Row x[count];
    QUINTET_UNROLL
    for (int k = 0; k < count; ++k) {
      x[k] = columns[First + k] >= 0 ? vectors.peek(rows[First + k]) : Row::zero();
    }
    const auto is_pending = [&] {
      bool any = false;
      QUINTET_UNROLL
      for (const Row& row : x) any |= Vectors::is_pending(row);
      return any && vectors.x_is_flag();
    };
    while (group.keeps_waiting(is_pending())) {
      QUINTET_UNROLL
      for (int k = 0; k < count; ++k) {
        if (Vectors::is_pending(x[k])) x[k] = vectors.peek(rows[First + k]);
      }
    }
    QUINTET_UNROLL
    for (int k = 0; k < count; ++k) {
      if (columns[First + k] >= 0) rest.subtract(values[First + k], x[k]);
    }
  }
};

/// For slices that get all their dependencies through ready flags.
struct NoRing {
  /// Returns finish(has_lanes, rest), once the dependencies that have no flag are subtracted too.
  template <bool MayHaveLanes, class Batch, class Row, class Finish>
  QUINTET_FUNCTION Row solve(const Batch& /*batch*/, const Row& rest, bool /*leads*/,
                             Index /*position*/, const Finish& finish) const {
    return finish(std::bool_constant<MayHaveLanes>(), rest);
  }
};

/// A row's entries within its block.
template <class Scalar>
struct BlockRow {
  int rank;
  Scalar values[most_block_rows - 1] = {};

  template <class Loads, class Ordinal>
  QUINTET_FUNCTION void load(const SliceArrays<Scalar, Ordinal>& A, const Slice<Ordinal>& slice,
                             int r) {
    rank = slice.rank_of(r);
    slice.for_each_block_slot(r, [&](int j, Index slot) {
      if (j < rank) values[j] = A.values.template at<Loads>(slot);
    });
  }

  /// Forward substitution, in all the slice's blocks at once.
  template <class Group, class Ordinal, class Row>
  QUINTET_FUNCTION void substitute(const Group& group, const Slice<Ordinal>& slice, int r,
                                   const Pivot<Scalar>& pivot, Row& rest) const {
    QUINTET_UNROLL
    for (int j = 0; j < most_block_rows - 1; ++j) {
      if (j + 1 >= slice.block_rows) return;
      const int source = (r - rank + min(j, rank)) << slice.lane_bits;
      const Row known =
          rest.over(pivot).map([&](const Scalar& x) { return group.from_lane(x, source); });
      if (j < rank) rest.subtract(values[j], known);
    }
  }
};

/// The slice has at least `Least` slots a lane. It may have more than `Width`, or several lanes a
/// row, only if that is a whole batch. It polls `gate` before its last batch, unless that is
/// negative.
template <int Least, int Width, bool HasBlocks, class Loads, class Scalar, class Ordinal,
          class Vectors, class Group, class Ring>
QUINTET_FUNCTION void solve_slice(const SliceArrays<Scalar, Ordinal>& A,
                                  const Slice<Ordinal>& slice, const Vectors& vectors,
                                  const Group& group, const Ring& ring, Ordinal gate) {
  using Row = typename Vectors::Row;
  constexpr bool is_whole = Width == batch_slots<Scalar>;
  // Spare lanes repeat the last one's loads. A branch would make the loads wait for one another.
  const int lane = group.lane();
  const int lane_bits = is_whole ? slice.lane_bits : 0;
  const int stride = slice.rows << lane_bits;
  const int own = min(lane, stride - 1);
  const int r = own >> lane_bits;
  const Ordinal position = slice.first_position + r;
  const bool leads = r << lane_bits == lane;

  Batch<Width, Scalar, Ordinal> batch;
  Row rest = Row::zero();
  Index last = slice.first_slot + (own - stride);
  int left = slice.width;
  if constexpr (is_whole) {
    while (left > Width) {
      const int count = (left - 1) % Width + 1;
      last += count * stride;
      left -= count;
      batch.template load<Loads, 1>(A, last, stride, count);
      batch.subtract_published(A, vectors, group, rest);
    }
  }
  const Ordinal row = Loads::once(A.rows + position);
  batch.template load<Loads, Least>(A, last + left * stride, stride, left);
  BlockRow<Scalar> block;
  if constexpr (HasBlocks) block.template load<Loads>(A, slice, r);
  const Row b = vectors.right_side(leads ? row : -1);
  const Scalar diagonal = Pivot<Scalar>::template stored_at<Loads>(A.diagonal, position);
  while (gate >= 0 && group.keeps_waiting(vectors.poll(gate).is_pending())) continue;
  batch.subtract_published(A, vectors, group, rest);
  rest.add(b);
  const auto pivot = Pivot<Scalar>::from_stored(diagonal, vectors.omega());

  const auto finish = [&](auto has_lanes, Row sum) {
    if constexpr (decltype(has_lanes)::value) {
      sum = sum.map([&](const Scalar& part) { return group.sum(part, 1 << lane_bits); });
    }
    if constexpr (HasBlocks) block.substitute(group, slice, r, pivot, sum);
    return sum.over(pivot);
  };
  const Row x = ring.template solve<is_whole>(batch, rest, leads, position, finish);
  if (leads) vectors.publish(position, row, x);
}

}  // namespace quintet::detail::sptrsv
