#pragma once

#include <Kokkos_Core.hpp>
#include <quintet/detail/arrays.hpp>

namespace quintet::detail {

/// Where a column is in a sorted row, or would be.
template <class Ordinal, class Offset>
struct PlaceInRow {
  Index entry;
  bool is_there;

  KOKKOS_FUNCTION PlaceInRow(const CsrPattern<Ordinal, Offset>& A, Index row, Ordinal column) {
    Offset first = A.offsets[row];
    is_there = false;
    for (Offset end = A.offsets[row + 1]; first < end && !is_there;) {
      const Offset middle = first + (end - first) / 2;
      const Ordinal met = A.columns[middle];
      is_there = met == column;
      if (met <= column) first = is_there ? middle : middle + 1;
      if (met > column) end = middle;
    }
    entry = first;
  }
};

}  // namespace quintet::detail
