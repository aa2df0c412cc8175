// One triangle of a CSR pattern, seen as a lower one.
//
// A row's rank is its place in a plain substitution: its number in a lower triangle, and counted
// from the end in an upper one. A row depends on the lower ranks in which it has entries.
#pragma once

#include <type_traits>

#include "backends/common/host_device.hpp"

namespace quintet::detail::sptrsv {

/// Threads that work as one: a warp, or a team of this size.
inline constexpr int crew_lanes = 32;

template <class Ordinal, class Offset>
struct Triangular {
  /// Unsigned, so that a cursor can step past the longest row without overflow.
  using Count = std::make_unsigned_t<Offset>;

  /// A row's entries in both triangles. If it is sorted, the lowest rank comes first.
  struct Row {
    Offset first;
    Count length;
  };

  CsrPattern<Ordinal, Offset> pattern;
  bool is_upper = false;
  /// Whether every row has all its dependencies before its other entries, as sorted rows do.
  bool is_split = false;

  /// From a row to its rank, or back.
  template <class Integer>
  QUINTET_FUNCTION Integer flip(Integer row) const {
    return is_upper ? static_cast<Integer>(pattern.rows - 1) - row : row;
  }

  QUINTET_FUNCTION Row row_at(Index rank) const {
    const Offset begin = pattern.offsets[flip(rank)];
    const Offset end = pattern.offsets[flip(rank) + 1];
    return {is_upper ? end - 1 : begin, static_cast<Count>(end - begin)};
  }

  /// Where the row's `j`th entry is in the matrix's arrays.
  QUINTET_FUNCTION Offset entry(const Row& row, Count j) const {
    return is_upper ? row.first - static_cast<Offset>(j) : row.first + static_cast<Offset>(j);
  }

  /// The rank of that entry's column.
  template <class Loads = PlainLoads>
  QUINTET_FUNCTION Ordinal rank_of(const Row& row, Count j) const {
    return flip(Loads::once(pattern.columns + entry(row, j)));
  }

  /// The entries, in both triangles, of the ranks below `rank`.
  QUINTET_FUNCTION Index entries_before(Index rank) const {
    return is_upper ? pattern.entries - pattern.offsets[pattern.rows - rank]
                    : pattern.offsets[rank];
  }

  /// Calls visit(entry, dependency) for each of the row's dependencies.
  template <class Visit>
  QUINTET_FUNCTION void for_each_dependency(Index rank, const Visit& visit) const {
    const Row row = row_at(rank);
    for (Count j = 0; j < row.length; ++j) {
      const Ordinal dependency = rank_of(row, j);
      if (dependency < rank) {
        visit(entry(row, j), dependency);
      } else if (is_split) {
        return;
      }
    }
  }
};

}  // namespace quintet::detail::sptrsv
