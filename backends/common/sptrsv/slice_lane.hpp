// What one GPU lane does for a slice. It loads all that it can first, and only then waits, so that
// between a dependency's arrival and its own result there is nothing but arithmetic.
#pragma once

#include "backends/common/sptrsv/arithmetic.hpp"
#include "backends/common/sptrsv/slice_layout.hpp"

namespace quintet::detail::sptrsv {

template <int Width, class Scalar, class Ordinal>
struct Batch {
  Ordinal columns[Width];
  Scalar values[Width];

  template <class Loads, class Stored>
  QUINTET_FUNCTION void load(const SliceArrays<Stored, Scalar, Ordinal>& A, Index slot, int stride,
                             int count) {
    QUINTET_UNROLL
    for (int k = 0; k < Width; ++k) {
      columns[k] = k < count ? Loads::once(A.columns + slot + k * stride) : padding_column;
      values[k] = k < count ? widen<Scalar>(Loads::once(A.values + slot + k * stride)) : Scalar(0);
    }
  }

  /// Polls the flags of all the dependencies together, and then subtracts the products.
  template <class Group>
  QUINTET_FUNCTION void subtract_published(const ReadyFlags<Scalar>& flags, const Group& group,
                                           Scalar& rest) const {
    Flag<Scalar> seen[Width];
    QUINTET_UNROLL
    for (int k = 0; k < Width; ++k) {
      if (columns[k] >= 0) seen[k] = Flag<Scalar>::pending();
    }
    for (bool waits = true; group.keeps_waiting(waits);) {
      QUINTET_UNROLL
      for (int k = 0; k < Width; ++k) {
        if (seen[k].is_pending()) seen[k] = flags.read(columns[k]);
      }
      waits = false;
      QUINTET_UNROLL
      for (int k = 0; k < Width; ++k) waits |= seen[k].is_pending();
    }
    QUINTET_UNROLL
    for (int k = 0; k < Width; ++k) {
      if (columns[k] >= 0) rest -= values[k] * seen[k].value();
    }
  }
};

template <int Width, class Scalar, class Ordinal>
struct SliceLane {
  Ordinal position;
  Ordinal row;
  bool leads;   // it is the first lane of a row
  Scalar rest;  // of b, summed over the row's lanes
  Pivot<Scalar> pivot;
  Batch<Width, Scalar, Ordinal> last;

  template <class Stored>
  QUINTET_FUNCTION void publish(const SliceArrays<Stored, Scalar, Ordinal>& A,
                                const System<Scalar>& io, const Scalar& x) const {
    if (!leads) return;
    A.flags.publish(position, x);
    io.x.data[row * io.x.row_stride] = x;
  }
};

/// Subtracts the products of all the lane's dependencies that come through ready flags, which other
/// slices publish. The slice may be wider than `Width` only if that is a whole batch.
template <int Width, class Loads, class Group, class Stored, class Scalar, class Ordinal>
QUINTET_FUNCTION SliceLane<Width, Scalar, Ordinal> start_lane(
    const SliceArrays<Stored, Scalar, Ordinal>& A, const System<Scalar>& io,
    const Slice<Ordinal>& slice, const Group& group, Ordinal gate) {
  // Spare lanes repeat the last one's loads. A branch would make the loads wait for one another.
  const int lane = group.lane();
  const int stride = slice.lanes();
  const int own = min(lane, stride - 1);
  const Ordinal position = slice.first_position + (own >> slice.lane_bits);
  const bool leads = lane < stride && lane % (1 << slice.lane_bits) == 0;
  const Ordinal row = Loads::once(A.rows + position);
  const Scalar diagonal = diagonal_at<Loads>(A.diagonal, position);

  Batch<Width, Scalar, Ordinal> batch;
  Scalar rest(0);
  Index slot = slice.first_slot + own;
  int left = slice.width;
  if constexpr (Width == batch_slots<Scalar>) {
    while (left > Width) {
      const int count = (left - 1) % Width + 1;
      batch.template load<Loads>(A, slot, stride, count);
      batch.subtract_published(A.flags, group, rest);
      slot += count * stride;
      left -= count;
    }
  }
  batch.template load<Loads>(A, slot, stride, left);
  const Scalar b = leads ? io.b.data[row * io.b.row_stride] : Scalar(0);
  const Pivot<Scalar> pivot(diagonal);
  while (gate >= 0 && group.keeps_waiting(A.flags.read(gate).is_pending())) continue;
  batch.subtract_published(A.flags, group, rest);
  return {position, row, leads, b + rest, pivot, batch};
}

}  // namespace quintet::detail::sptrsv
