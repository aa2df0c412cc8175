// Copies a matrix's values into a schedule, rounded on request, and checks its diagonal.
#pragma once

#include <limits>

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

inline constexpr Index no_fault = std::numeric_limits<Index>::max();

/// The caller's values, as op(A) has them and as the plan stores them.
template <class Scalar, class Ordinal, class Offset>
struct GivenValues {
  CsrArrays<Scalar, Ordinal, Offset> A;
  const Offset* sources;  // of the analysed triangle's entries; null if that is A itself
  bool conjugate;
  bool is_rounded;
  Index* first_fault;  // for a zero diagonal: 2 * row, plus 1 if the row has any entry there

  KOKKOS_FUNCTION Index source_of(Index entry) const {
    return sources == nullptr ? entry : Index{sources[entry]};
  }

  KOKKOS_FUNCTION Scalar at(Index source) const {
    return finished(source == source_of_minus_one ? Scalar(-1) : A.values[source]);
  }

  KOKKOS_FUNCTION Scalar finished(const Scalar& loaded) const {
    const Scalar value = conjugate_if(conjugate, loaded);
    if (!is_rounded) return value;
    if constexpr (Parts<Scalar>::count == 1) {
      return static_cast<float>(value);
    } else {
      return Scalar(static_cast<float>(value.real()), static_cast<float>(value.imag()));
    }
  }

  /// As a Pivot stores it: the entry at `source` if that is not negative, and otherwise the sum of
  /// all that the row has.
  KOKKOS_FUNCTION Scalar diagonal(Index row, Index source) const {
    bool is_stored = source >= 0;
    Scalar sum = is_stored ? at(source) : Scalar(0);
    if (!is_stored) {
      const Offset end = A.pattern.offsets[row + 1];
      QUINTET_KEEP_LOOP
      for (Offset k = A.pattern.offsets[row]; k < end; ++k) {
        if (A.pattern.columns[k] != row) continue;
        sum += at(k);
        is_stored = true;
      }
    }
    if (sum == Scalar(0)) Kokkos::atomic_fetch_min(first_fault, 2 * row + (is_stored ? 1 : 0));
    return Pivot<Scalar>::to_stored(sum);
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

  KOKKOS_FUNCTION void operator()(Index index) const {
    const Index row = is_upper ? given.A.pattern.rows - 1 - index : index;
    diagonal[index] = given.diagonal(row, no_source);
  }
};

/// Loads one lane's slots, and its row's diagonal. A row's dependencies are consecutive entries of
/// the analysed triangle, so each slot's follows from where they end.
template <class Scalar, class Ordinal, class Offset>
struct LoadSlices {
  GivenValues<Scalar, Ordinal, Offset> given;
  SlicedPattern<Ordinal, Offset> pattern;
  Index last_entry;  // from which an upper triangle counts down; zero for a lower one
  ValueArray<Scalar> values;
  Scalar* diagonal;  // null for a unit one

  KOKKOS_FUNCTION Index source_at(Index count) const {
    return given.source_of(last_entry > 0 ? last_entry - count : count);
  }

  KOKKOS_FUNCTION void operator()(Index thread) const {
    const Slice<Ordinal> slice = pattern.slices[thread / group_lanes];
    const auto lane = static_cast<int>(thread % group_lanes);
    const int stride = slice.lanes();
    if (lane >= stride) return;
    const int r = lane >> slice.lane_bits;
    const int row_lanes = 1 << slice.lane_bits;
    const int in_row = lane & (row_lanes - 1);
    const int rank = slice.rank_of(r);
    const Index position = slice.first_position + r;
    const Offset end = pattern.ends[position];
    const Index row = diagonal != nullptr && in_row == 0 ? pattern.rows[position] : 0;
    const Index block_start = (end < 0 ? ~end : end) - rank;
    const Index first = block_start - Index{slice.width} * row_lanes + in_row;
    // Each kind of load is issued for a whole batch before any is used.
    constexpr int batch = 4;
    const int direction = last_entry > 0 ? -row_lanes : row_lanes;
    auto entry = static_cast<Offset>(last_entry > 0 ? last_entry - first : first);
    QUINTET_KEEP_LOOP
    for (int k = 0; k < slice.width; k += batch, entry += batch * direction) {
      const Index slot = slice.first_slot + lane + Index{k} * stride;
      const Ordinal* columns = pattern.columns + slot;
      bool is_entry[batch];
      Offset sources[batch];
      Scalar loaded[batch];
      QUINTET_UNROLL
      for (int i = 0; i < batch; ++i) {
        is_entry[i] = k + i < slice.width && columns[i * stride] != padding_column;
        sources[i] = entry + i * direction;
      }
      if (given.sources != nullptr) {
        QUINTET_UNROLL
        for (int i = 0; i < batch; ++i) sources[i] = is_entry[i] ? given.sources[sources[i]] : 0;
      }
      QUINTET_UNROLL
      for (int i = 0; i < batch; ++i) {
        loaded[i] = Scalar(is_entry[i] ? -1 : 0);
        if (is_entry[i] && sources[i] != source_of_minus_one)
          loaded[i] = given.A.values[sources[i]];
      }
      QUINTET_UNROLL
      for (int i = 0; i < batch; ++i) {
        if (k + i < slice.width) values.set(slot + i * stride, given.finished(loaded[i]));
      }
    }
    QUINTET_KEEP_LOOP
    for (int j = in_row; j < rank; j += row_lanes) {
      values.set(slice.block_slot(r, j), given.at(source_at(block_start + j)));
    }
    if (diagonal == nullptr || in_row > 0) return;
    diagonal[position] =
        row < 0 ? Scalar(1) : given.diagonal(row, end < 0 ? no_source : source_at(end));
  }
};

/// A GivenValues' first_fault, with none so far.
template <class Exec>
void clear_fault(const Exec& exec, Index* first_fault) {
  fill(exec, "quintet::sptrsv::load_diagonal", 1, first_fault, no_fault);
}

/// Throws SingularError for the first row whose diagonal was missing or zero. Waits for `exec`.
template <class Exec>
void require_diagonal(const Exec& exec, Index* first_fault) {
  if constexpr (is_host<Exec>) fence(exec, "quintet::sptrsv::load_diagonal");
  const Index fault = element_at(exec, first_fault);
  if (fault == no_fault) return;
  clear_fault(exec, first_fault);
  fence(exec, "quintet::sptrsv::load_diagonal");
  throw SingularError(fault / 2, fault % 2 == 0);
}

}  // namespace quintet::detail::sptrsv
