// One triangle of a CSR pattern, seen as a lower one.
//
// An "index" numbers the rows and columns in the order of substitution: from the first row in a
// lower triangle, and from the last in an upper one. A row depends on the lower indices at which it
// has entries.
#pragma once

#include <type_traits>

#include "backends/common/host_device.hpp"

namespace quintet::detail::sptrsv {

/// The lanes of a thread group: a warp, or a Kokkos team of this size.
inline constexpr int group_lanes = 32;

template <class Ordinal, class Offset>
struct Triangular {
  /// Unsigned, so that a cursor can step past the longest row without overflow.
  using Count = std::make_unsigned_t<Offset>;

  /// A row's entries in both triangles. If it is sorted, the lowest index comes first.
  struct Row {
    Offset first;
    Count length;
  };

  CsrPattern<Ordinal, Offset> pattern;
  bool is_upper = false;
  /// Whether every row has all its dependencies before its other entries, as sorted rows do.
  bool is_split = false;

  /// From a row to its index, or back.
  template <class Integer>
  QUINTET_FUNCTION Integer flip(Integer row) const {
    return is_upper ? static_cast<Integer>(pattern.rows - 1) - row : row;
  }

  QUINTET_FUNCTION Row row_at(Index index) const {
    const Offset begin = pattern.offsets[flip(index)];
    const Offset end = pattern.offsets[flip(index) + 1];
    return {is_upper ? end - 1 : begin, static_cast<Count>(end - begin)};
  }

  /// Where the row's `j`th entry is in the matrix's arrays.
  QUINTET_FUNCTION Offset entry(const Row& row, Count j) const {
    return is_upper ? row.first - static_cast<Offset>(j) : row.first + static_cast<Offset>(j);
  }

  /// The index of that entry's column. A ghost column, past the rows, is above every index.
  template <class Loads = PlainLoads>
  QUINTET_FUNCTION Ordinal column_index(const Row& row, Count j) const {
    const Ordinal column = Loads::once(pattern.columns + entry(row, j));
    return is_upper && column < pattern.rows ? flip(column) : column;
  }

  /// The entries, in both triangles, of the indices below `index`.
  QUINTET_FUNCTION Index entries_before(Index index) const {
    return is_upper ? pattern.entries - pattern.offsets[pattern.rows - index]
                    : pattern.offsets[index];
  }

  /// Calls visit(entry, dependency) for each of the row's dependencies.
  QUINTET_CALLS_EITHER_SIDE
  template <class Visit>
  QUINTET_FUNCTION void for_each_dependency(Index index, const Visit& visit) const {
    const Row row = row_at(index);
    for (Count j = 0; j < row.length; ++j) {
      const Ordinal dependency = column_index(row, j);
      if (dependency < index) {
        visit(entry(row, j), dependency);
      } else if (is_split) {
        return;
      }
    }
  }
};

/// In a triangle that is split.
template <class Ordinal, class Offset>
QUINTET_FUNCTION Index count_dependencies(const Triangular<Ordinal, Offset>& triangle,
                                          Index index) {
  using Count = typename Triangular<Ordinal, Offset>::Count;
  const auto row = triangle.row_at(index);
  return partition_point(0, static_cast<Index>(row.length), [&](Index j) {
    return triangle.column_index(row, static_cast<Count>(j)) < index;
  });
}

/// Cuts the indices into bands of about equal work. A long row can leave the next ones empty.
template <class Ordinal, class Offset>
class BandCuts {
 public:
  BandCuts(const Triangular<Ordinal, Offset>& triangle, int bands)
      : triangle_(triangle), band_work_(ceil_div(total_work(triangle), bands)) {}

  /// In entries.
  static Index total_work(const Triangular<Ordinal, Offset>& triangle) {
    return triangle.pattern.entries + row_work * triangle.pattern.rows;
  }

  QUINTET_FUNCTION Index work_before(Index index) const {
    return triangle_.entries_before(index) + row_work * index;
  }

  QUINTET_FUNCTION Index band_of(Index index) const { return work_before(index) / band_work_; }

 private:
  static constexpr Index row_work = 3;  // in entries

  Triangular<Ordinal, Offset> triangle_;
  Index band_work_;
};

}  // namespace quintet::detail::sptrsv
