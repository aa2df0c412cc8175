// Copies a matrix's values into a schedule, rounded on request, and checks its diagonal.
#pragma once

#include "primitives/atomics.hpp"
#include "primitives/parallel.hpp"
#include "sptrsv/slicing.hpp"

namespace quintet::detail::sptrsv {

/// The array behind StoredValues.
template <class Scalar>
struct ValueArray {
  static constexpr int parts = Parts<Scalar>::count;

  std::byte* memory = nullptr;
  bool is_rounded = false;

  StoredValues<Scalar> stored() const {
    if (is_rounded) return {nullptr, reinterpret_cast<const float*>(memory)};
    return {reinterpret_cast<const Scalar*>(memory), nullptr};
  }

  KOKKOS_FUNCTION void set(Index k, const Scalar& value) const {
    auto* rounded = reinterpret_cast<float*>(memory);
    if (!is_rounded) {
      reinterpret_cast<Scalar*>(memory)[k] = value;
    } else if constexpr (parts == 1) {
      rounded[k] = static_cast<float>(value);
    } else {
      rounded[2 * k] = static_cast<float>(value.real());
      rounded[2 * k + 1] = static_cast<float>(value.imag());
    }
  }
};

/// The caller's values, as op(A) has them and as the plan stores them.
template <class Scalar, class Ordinal, class Offset>
struct GivenValues {
  CsrArrays<Scalar, Ordinal, Offset> A;
  const Offset* sources;  // of the analysed triangle's entries; null if that is A itself
  bool conjugate;
  bool is_rounded;

  KOKKOS_FUNCTION Index source_of(Index entry) const {
    return sources == nullptr ? entry : Index{sources[entry]};
  }

  KOKKOS_FUNCTION Scalar at(Index source) const {
    if (source == source_of_minus_one) return Scalar(-1);
    const Scalar value = conjugate_if(conjugate, A.values[source]);
    if (!is_rounded) return value;
    if constexpr (Parts<Scalar>::count == 1) {
      return static_cast<float>(value);
    } else {
      return Scalar(static_cast<float>(value.real()), static_cast<float>(value.imag()));
    }
  }

  /// The sum of a row's diagonal entries, or the one at `source` if that is not negative. A zero is
  /// a fault: 2 * row, plus 1 if the row has any entry there.
  KOKKOS_FUNCTION Scalar diagonal(Index row, Index source, Index& first_fault) const {
    bool is_stored = source >= 0;
    Scalar sum = is_stored ? at(source) : Scalar(0);
    if (!is_stored) {
      const Offset end = A.pattern.offsets[row + 1];
      for (Offset k = A.pattern.offsets[row]; k < end; ++k) {
        if (A.pattern.columns[k] != row) continue;
        sum += at(k);
        is_stored = true;
      }
    }
    if (sum == Scalar(0)) first_fault = min(first_fault, 2 * row + (is_stored ? 1 : 0));
    return sum;
  }
};

template <class Scalar, class Ordinal, class Offset>
struct CopyValue {
  GivenValues<Scalar, Ordinal, Offset> given;
  ValueArray<Scalar> to;

  KOKKOS_FUNCTION void operator()(Index k) const { to.set(k, given.at(given.source_of(k))); }
};

/// For a solve straight from CSR, whose diagonal is by index.
template <class Scalar, class Ordinal, class Offset>
struct FindDiagonal {
  GivenValues<Scalar, Ordinal, Offset> given;
  bool is_upper;
  Scalar* diagonal;

  KOKKOS_FUNCTION void operator()(Index index, Index& first_fault) const {
    const Index row = is_upper ? given.A.pattern.rows - 1 - index : index;
    diagonal[index] = given.diagonal(row, no_source, first_fault);
  }
};

/// A row's dependencies are consecutive entries of the analysed triangle, so each slot's follows
/// from where the row's end.
template <class Scalar, class Ordinal, class Offset>
struct LoadSlices {
  GivenValues<Scalar, Ordinal, Offset> given;
  SlicedPattern<Ordinal, Offset> pattern;
  Index last_entry;  // from which an upper triangle counts down; zero for a lower one
  ValueArray<Scalar> values;
  Scalar* diagonal;

  KOKKOS_FUNCTION Index source_at(Index count) const {
    return given.source_of(last_entry > 0 ? last_entry - count : count);
  }

  /// One lane's slots.
  KOKKOS_FUNCTION void operator()(Index thread) const {
    const Slice<Ordinal> slice = pattern.slices[thread / group_lanes];
    const auto lane = static_cast<int>(thread % group_lanes);
    if (lane >= slice.lanes()) return;
    const int r = lane >> slice.lane_bits;
    const int row_lanes = 1 << slice.lane_bits;
    const int rank = slice.rank_of(r);
    const Offset end = pattern.ends[slice.first_position + r];
    const Index block_start = (end < 0 ? ~end : end) - rank;
    const auto width = static_cast<Index>(slice.width);
    const Index first_slot = static_cast<Index>(slice.first_slot) + lane;
    const Index first = block_start - width * row_lanes + lane % row_lanes;
    // All of a batch's loads come before its stores, so that they are in flight together.
    constexpr int batch = 4;
    for (Index k = 0; k < width; k += batch) {
      Scalar loaded[batch];
      QUINTET_UNROLL
      for (int i = 0; i < batch; ++i) {
        const bool is_entry =
            k + i < width &&
            pattern.columns[first_slot + (k + i) * slice.lanes()] != padding_column;
        loaded[i] = is_entry ? given.at(source_at(first + (k + i) * row_lanes)) : Scalar(0);
      }
      QUINTET_UNROLL
      for (int i = 0; i < batch; ++i) {
        if (k + i < width) values.set(first_slot + (k + i) * slice.lanes(), loaded[i]);
      }
    }
    for (int j = lane % row_lanes; j < rank; j += row_lanes) {
      values.set(slice.block_slot(r, j), given.at(source_at(block_start + j)));
    }
  }

  /// One position's diagonal.
  KOKKOS_FUNCTION void operator()(Index position, Index& first_fault) const {
    const Index row = pattern.rows[position];
    const Offset end = pattern.ends[position];
    diagonal[position] =
        row < 0 ? Scalar(1)
                : given.diagonal(row, end < 0 ? no_source : source_at(end), first_fault);
  }
};

/// Calls load(i, first_fault) for each i below `count`, and throws SingularError for the first row
/// whose diagonal is missing or zero. Waits for `exec`.
template <class Exec, class Load>
void load_diagonal(const Exec& exec, Index count, const Load& load) {
  const Index fault = reduce<Kokkos::Min>(exec, "quintet::sptrsv::load_diagonal", count, load);
  if (fault / 2 < count) throw SingularError(fault / 2, fault % 2 == 0);
}

}  // namespace quintet::detail::sptrsv
