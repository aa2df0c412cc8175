#pragma once

#include "backends/common/spmv/layouts.hpp"
#include "spmv/generic/tile_products.hpp"

namespace quintet::detail::spmv::generic {

template <class Scalar, class Ordinal, class Offset>
struct MergeTile {
  using Layout = MergePathLayout<Scalar, Ordinal, Offset>;

  const Layout& A;
  const Operands<Scalar>& io;
  Index index;
  typename Layout::Tile tile = A.tile(index);

  KOKKOS_INLINE_FUNCTION TileEntries<Scalar, Ordinal> entries() const {
    return {A.matrix.pattern.columns + tile.first_entry, A.matrix.values + tile.first_entry, io.x};
  }

  template <class Products>
  KOKKOS_INLINE_FUNCTION void finish(int segment, const Products& products) const {
    const Scalar sum =
        products.sum(A.segment_start(tile, segment), A.segment_start(tile, segment + 1));
    if (segment < tile.rows) {
      store(io, tile.first_row + segment, sum);
    } else {
      A.carries.sums[index] = sum;
    }
  }
};

template <class Exec, class Scalar, class Ordinal, class Offset>
void merge_by_threads(const Exec& exec, const MergePathLayout<Scalar, Ordinal, Offset>& A,
                      const Operands<Scalar>& io) {
  for_each(exec, A.label, A.carries.tiles, [=](Index t) {
    const MergeTile<Scalar, Ordinal, Offset> work{A, io, t};
    const auto entries = work.entries();
    for (int segment = 0; segment <= work.tile.rows; ++segment) work.finish(segment, entries);
  });
}

template <class Exec, class Scalar, class Ordinal, class Offset>
void merge_by_teams(const Exec& exec, const MergePathLayout<Scalar, Ordinal, Offset>& A,
                    const Operands<Scalar>& io) {
  using Staged = StagedProducts<Scalar, merge_tile_items>;
  Kokkos::parallel_for(
      A.label, Staged::policy(exec, A.carries.tiles), KOKKOS_LAMBDA(const Team<Exec>& team) {
        const MergeTile<Scalar, Ordinal, Offset> work{A, io, team.league_rank()};
        const Staged products(team, work.entries(), work.tile.entries);
        Kokkos::parallel_for(Kokkos::TeamThreadRange(team, work.tile.rows + 1),
                             [&](int segment) { work.finish(segment, products); });
      });
}

template <class Exec, class Scalar, class Ordinal, class Offset>
void multiply(const Exec& exec, const MergePathLayout<Scalar, Ordinal, Offset>& A,
              const Operands<Scalar>& io) {
  if constexpr (is_host<Exec>) {
    merge_by_threads(exec, A, io);
  } else {
    merge_by_teams(exec, A, io);
  }
}

}  // namespace quintet::detail::spmv::generic
