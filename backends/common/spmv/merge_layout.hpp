// Merge-path CSR, after Merrill and Garland. The ends of rows and the entries are merged into one
// list, which is cut into tiles of equal length.
#pragma once

#include <cstdint>

#include "backends/common/spmv/layouts.hpp"
#include "backends/common/spmv/structure_checks.hpp"
#include "backends/common/spmv/vectors.hpp"

namespace quintet::detail::spmv {

/// A tile that would start at most this far into a row starts with the row instead. A matrix with
/// no longer row then has no row cut.
inline constexpr int merge_snap_entries = 64;

/// The most rows plus entries in a tile.
QUINTET_FUNCTION constexpr int merge_tile_items(int block_threads) {
  return block_threads * entries_in_flight;
}

/// Leaves each tile room to reach back to the start of a row.
QUINTET_FUNCTION constexpr Index merge_tile_stride(int block_threads) {
  return merge_tile_items(block_threads) - merge_snap_entries;
}

/// The tiles that share the row in which a tile starts.
struct alignas(8) TileRun {
  std::int32_t first;
  std::int32_t last;

  QUINTET_FUNCTION bool is_cut() const { return first < last; }
  QUINTET_FUNCTION unsigned others() const { return static_cast<unsigned>(last - first); }
};

/// Finishes cut rows within the launch. Each tile stores its partial sum and then increments the
/// row's counter, with release order. The last to do so acquires, adds the partial sums in tile
/// order and clears the counter. No tile waits, and the sum is the same whichever comes last.
template <class Scalar>
struct Arrivals {
  const TileRun* runs;    // null where a second launch adds the carries, or no row is cut
  Scalar* last_partials;  // tile t's partial sum of a cut row that ends in it
  unsigned* counts;       // one for each cut row, at the index of its last tile
};

template <class Scalar, class Ordinal, class Offset>
struct MergePathLayout {
  static constexpr const char* label = "quintet::spmv::merge_path";

  StoredCsr<Ordinal, Offset> matrix;
  const Offset* tile_starts;  // the entry each tile starts at, then the end of the entries
  Carries<Scalar, Ordinal> carries;
  Arrivals<Scalar> arrivals;
  LaunchShape shape;

  /// A tile's entries fall into `rows + 1` segments: one for each row that ends in it, and the
  /// carry.
  struct Tile {
    Index first_row;
    Index first_entry;
    int rows;
    int entries;
  };

  /// Bad offsets can make a tile too large, or put it outside the arrays. Its `entries` are then
  /// -1.
  QUINTET_FUNCTION Tile tile(Index t, const ProductChecks& checks) const {
    const Index rows = carries.tile_rows[t + 1] - carries.tile_rows[t];
    const Index first = tile_starts[t];
    const Index end = tile_starts[t + 1];
    const bool is_sound = !starts_wrong(matrix.pattern, checks) &&
                          is_span_within(first, end, checks) &&
                          end - first <= merge_tile_items(shape.block_threads) - rows;
    return {carries.tile_rows[t], first, static_cast<int>(rows),
            is_sound ? static_cast<int>(end - first) : -1};
  }

  /// Reports a tile with bad offsets and writes NaN to its rows. Each of its `threads` calls this.
  QUINTET_FUNCTION void refuse_tile(Index t, int thread, int threads,
                                    const Operands<Scalar>& io) const {
    const auto refused = refuse_offsets<Scalar>(matrix.pattern, carries.tile_rows[t], io.checks);
    for (Index row = Index{carries.tile_rows[t]} + thread; row < carries.tile_rows[t + 1];
         row += threads) {
      store(io, row, refused);
    }
    if (thread == 0) carries.sums[t] = refused;
  }

  /// Where `segment` starts among the tile's entries. Those past the last are empty, and one whose
  /// offset lies outside the tile starts at -1.
  QUINTET_FUNCTION int segment_start(const Tile& tile, int segment) const {
    if (segment == 0) return 0;
    if (segment > tile.rows) return tile.entries;
    using Unsigned = std::make_unsigned_t<Offset>;
    const Unsigned start = static_cast<Unsigned>(matrix.pattern.offsets[tile.first_row + segment]) -
                           static_cast<Unsigned>(tile.first_entry);
    return start <= static_cast<Unsigned>(tile.entries) ? static_cast<int>(start) : -1;
  }

  static QUINTET_FUNCTION bool is_segment(int begin, int end) { return 0 <= begin && begin <= end; }

  /// Where tile `t` keeps its partial sum of the row that `run` cuts.
  QUINTET_FUNCTION Scalar& partial(const TileRun& run, Index t) const {
    return (t == run.last ? arrivals.last_partials : carries.sums)[t];
  }
};

}  // namespace quintet::detail::spmv
