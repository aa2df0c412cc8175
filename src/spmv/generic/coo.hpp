#pragma once

#include "backends/common/spmv/layouts.hpp"
#include "spmv/generic/host_loops.hpp"
#include "spmv/generic/tile_products.hpp"

namespace quintet::detail::spmv::generic {

template <class Scalar, class Ordinal>
struct CooTile {
  using Layout = CooLayout<Scalar, Ordinal>;

  const Layout& A;
  const Operands<Scalar>& io;
  Index index;
  Index start = index * Layout::tile_entries;
  int count = static_cast<int>(min(A.entries - start, Index{Layout::tile_entries}));
  const Ordinal* rows = A.rows + start;

  KOKKOS_INLINE_FUNCTION bool ends_segment(int i) const {
    return i + 1 == count || rows[i] != rows[i + 1];
  }

  /// Takes the sum of the segment whose last entry is `last`.
  KOKKOS_INLINE_FUNCTION void write_segment(int last, const Scalar& sum) const {
    const bool continues = rows[last] == A.carries.tile_rows[index + 1];
    if (!continues) accumulate(io, rows[last], sum);
    if (last + 1 == count) A.carries.sums[index] = continues ? sum : Scalar(0);
  }
};

template <class Exec, class Scalar, class Ordinal>
void coo_by_threads(const Exec& exec, const CooLayout<Scalar, Ordinal>& A,
                    const Operands<Scalar>& io) {
  for_each(exec, A.label, A.carries.tiles, [=](Index t) {
    const CooTile<Scalar, Ordinal> tile{A, io, t};
    for (int begin = 0, i = 0; i < tile.count; ++i) {
      if (!tile.ends_segment(i)) continue;
      tile.write_segment(i, dot(A.columns, A.values, tile.start + begin, tile.start + i + 1,
                                StridedVectors<Scalar, 1>{io.x})
                                .of[0]);
      begin = i + 1;
    }
  });
}

template <class Exec, class Scalar, class Ordinal>
void coo_by_teams(const Exec& exec, const CooLayout<Scalar, Ordinal>& A,
                  const Operands<Scalar>& io) {
  using Staged = StagedProducts<Scalar>;
  Kokkos::parallel_for(
      A.label, Staged::policy(exec, A.carries.tiles, coo_tile_entries / entries_in_flight),
      KOKKOS_LAMBDA(const Team<Exec>& team) {
        const CooTile<Scalar, Ordinal> tile{A, io, team.league_rank()};
        const Staged products(team, A.columns + tile.start, A.values + tile.start, tile.count, io);
        Kokkos::parallel_for(Kokkos::TeamThreadRange(team, tile.count), [&](int i) {
          if (!tile.ends_segment(i)) return;
          const Index begin =
              partition_point(0, i, [&](Index k) { return tile.rows[k] < tile.rows[i]; });
          tile.write_segment(i, products.sum(static_cast<int>(begin), i + 1));
        });
      });
}

template <class Exec, class Scalar, class Ordinal>
void multiply(const Exec& exec, const CooLayout<Scalar, Ordinal>& A, const Operands<Scalar>& io) {
  if constexpr (is_host<Exec>) {
    coo_by_threads(exec, A, io);
  } else {
    coo_by_teams(exec, A, io);
  }
}

}  // namespace quintet::detail::spmv::generic
