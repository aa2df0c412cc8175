// Searches on the device whose answer the host needs. Each waits for `exec`.
#pragma once

#include <optional>
#include <quintet/detail/arrays.hpp>

#include "core/parallel.hpp"

namespace quintet::detail {

template <class Holds>
struct LeastThatHolds {
  Holds holds;

  KOKKOS_FUNCTION void operator()(Index i, Index& least) const {
    if (holds(i)) least = smaller(least, i);
  }
};

/// The least i below `count` for which holds(i).
template <class Exec, class Holds>
std::optional<Index> find_first(const Exec& exec, const char* label, Index count,
                                const Holds& holds) {
  const Index least = reduce<Kokkos::Min>(exec, label, count, LeastThatHolds<Holds>{holds});
  if (least >= count) return std::nullopt;
  return least;
}

template <class Ordinal, class Offset>
struct RowOfEntry {
  CsrPattern<Ordinal, Offset> A;
  Index entry;

  KOKKOS_FUNCTION void operator()(Index /*only*/, Index& row) const {
    row += segment_of(A.offsets, A.rows, entry);
  }
};

template <class Exec, class Ordinal, class Offset>
Index row_of_entry(const Exec& exec, const CsrPattern<Ordinal, Offset>& A, Index entry) {
  return reduce<Kokkos::Sum>(exec, "quintet::core::find_row", 1,
                             RowOfEntry<Ordinal, Offset>{A, entry});
}

}  // namespace quintet::detail
