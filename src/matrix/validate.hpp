// The structure checks that the host waits for.
#pragma once

#include <cstdint>
#include <quintet/matrix.hpp>

#include "backends/common/checksums.hpp"
#include "primitives/parallel.hpp"

namespace quintet::detail {

/// What validation learns of a sound pattern.
struct PatternFacts {
  Index entries = 0;  // the last offset, which the arrays may go on past
  std::uint64_t hash = 0;
  // An entry on, below and above the diagonal, near the middle of the arrays. Each is -1 if the
  // entries that were looked at have none.
  Index diagonal = -1;
  Index below = -1;
  Index above = -1;
  bool saw_every_entry = false;
  Index longest_row = 0;

  /// An entry whose value the plan uses: one on the diagonal if it can be.
  Index anchor(UsedEntries used) const {
    const bool uses_diagonal =
        used != UsedEntries::strictly_lower && used != UsedEntries::strictly_upper;
    if (uses_diagonal && diagonal >= 0) return diagonal;
    const bool is_upper = used == UsedEntries::upper || used == UsedEntries::strictly_upper;
    const Index off_diagonal = is_upper ? above : below;
    return off_diagonal >= 0 ? off_diagonal : entries / 2;
  }
};

/// For which entries it finds the side of the diagonal, at the price of a scattered read each.
enum class Sides { none, sample, every_entry };

/// Throws StructureError on a malformed pattern. Waits for `exec`.
template <class Exec, class Ordinal, class Offset>
PatternFacts inspect_pattern(const Exec& exec, const CsrPattern<Ordinal, Offset>& A,
                             Sides sides = Sides::none);

/// The same, with errors that name A if it has a `name`.
template <class Exec, class Ordinal, class Offset>
PatternFacts inspect_named(const Exec& exec, const CsrPattern<Ordinal, Offset>& A, const char* name,
                           Sides sides = Sides::none) {
  try {
    return inspect_pattern(exec, A, sides);
  } catch (const StructureError& error) {
    if (name == nullptr) throw;
    throw StructureError("in ", name, ", ", error.what());
  }
}

inline constexpr const char* blocks_name = "the pattern of blocks";

/// Checks the offsets alone, and returns the last. Waits for `exec`.
template <class Exec, class Ordinal, class Offset>
Index inspect_offsets(const Exec& exec, const CsrPattern<Ordinal, Offset>& A);

template <class Ordinal, class Offset>
struct RowOfEntry {
  CsrPattern<Ordinal, Offset> A;
  Index entry;

  KOKKOS_FUNCTION void operator()(Index /*only*/, Index& row) const {
    row += segment_of(A.offsets, A.rows, entry);
  }
};

/// Needs sound offsets. Waits for `exec`.
template <class Exec, class Ordinal, class Offset>
Index row_of_entry(const Exec& exec, const CsrPattern<Ordinal, Offset>& A, Index entry) {
  return reduce<Kokkos::Sum>(exec, "quintet::core::find_row", 1,
                             RowOfEntry<Ordinal, Offset>{A, entry});
}

/// A without what its arrays hold past `entries`.
template <class Matrix>
Matrix trimmed(Matrix A, Index entries) {
  A.pattern.entries = entries;
  return A;
}

/// A sound A, trimmed to its last offset. Waits for `exec`.
template <class Exec, class Matrix>
Matrix validated(const Exec& exec, const Matrix& A) {
  return trimmed(A, inspect_pattern(exec, A.pattern).entries);
}

}  // namespace quintet::detail
