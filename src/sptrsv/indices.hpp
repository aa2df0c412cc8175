// What analysis and slicing both ask of a index: its level, its dependencies' number, its band.
#pragma once

#include "backends/common/sptrsv/triangular.hpp"

namespace quintet::detail::sptrsv {

template <class Ordinal>
struct Levels {
  const Ordinal* of_index = nullptr;  // a temporary
  Index count = 0;
};

template <class Ordinal, class Offset>
QUINTET_FUNCTION Index count_dependencies(const Triangular<Ordinal, Offset>& triangle,
                                          Index index) {
  using Count = typename Triangular<Ordinal, Offset>::Count;
  const auto row = triangle.row_at(index);
  const auto depends = [&](Index j) {
    return triangle.column_index(row, static_cast<Count>(j)) < index;
  };
  if (triangle.is_split) return partition_point(0, static_cast<Index>(row.length), depends);
  Index count = 0;
  for (Index j = 0; j < static_cast<Index>(row.length); ++j) count += depends(j) ? 1 : 0;
  return count;
}

/// Cuts the indices into bands of about equal work. A long row can leave the next ones empty.
template <class Ordinal, class Offset>
class BandCuts {
 public:
  BandCuts(const Triangular<Ordinal, Offset>& triangle, int bands)
      : triangle_(triangle),
        band_work_(ceil_div(triangle.pattern.entries + row_work * triangle.pattern.rows, bands)) {}

  QUINTET_FUNCTION Index band_of(Index index) const {
    return (triangle_.entries_before(index) + row_work * index) / band_work_;
  }

 private:
  static constexpr Index row_work = 3;  // in entries

  Triangular<Ordinal, Offset> triangle_;
  Index band_work_;
};

}  // namespace quintet::detail::sptrsv
