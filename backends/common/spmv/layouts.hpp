// The storage formats as kernels see them. A plan fills these in, and each backend has a `multiply`
// for each. Sliced ELL has a header of its own.
#pragma once

#include "backends/common/host_device.hpp"

namespace quintet::detail::spmv {

/// The column of a padding slot. Padding reads nothing, so an Inf in x cannot leak through it.
inline constexpr int no_column = -1;

inline constexpr int max_lanes_per_row = 32;

template <class Scalar, class Ordinal, class Offset>
struct CsrVectorLayout {
  static constexpr const char* label = "quintet::spmv::csr_vector";

  CsrArrays<Scalar, Ordinal, Offset> matrix;
  int lanes;  // a power of two
};

/// Rows padded to one width and stored slot by slot, so that neighbouring threads read neighbouring
/// words. There is one band of rows, or several, each with its own width.
template <class Ordinal>
struct EllPattern {
  Index rows;
  int band_shift;            // a row's band is row >> band_shift
  Index pitch;               // from one slot of a row to its next
  const Index* band_starts;  // the slots before each band, and the total
  const Ordinal* columns;

  struct Row {
    Index start;
    Index width;
  };

  QUINTET_FUNCTION Row locate(Index row) const {
    const Index band = row >> band_shift;
    return {band_starts[band] * pitch + row - (band << band_shift),
            band_starts[band + 1] - band_starts[band]};
  }
};

template <class Scalar, class Ordinal>
struct EllLayout {
  static constexpr const char* label = "quintet::spmv::ell";

  EllPattern<Ordinal> pattern;
  const Scalar* values;
};

/// Where tiles of equal work cut through rows. The tile in which a row ends writes it; each earlier
/// tile leaves its share in `sums`, and a second kernel adds those in a fixed order. So there are
/// no atomics, and results repeat bit for bit.
template <class Scalar, class Ordinal>
struct Carries {
  static constexpr const char* label = "quintet::spmv::add_carries";

  Index tiles;
  const Ordinal* tile_rows;  // the row each tile starts in, then the number of rows
  Scalar* sums;              // tile t's share of row tile_rows[t + 1]

  /// Whether `tile` is the first with a share of its unfinished row.
  QUINTET_FUNCTION bool starts_run(Index tile) const {
    return tile_rows[tile + 1] != tile_rows[tiles] &&
           (tile == 0 || tile_rows[tile] != tile_rows[tile + 1]);
  }
};

/// Entries ordered by row. The kernel adds to y, so beta is applied before it.
template <class Scalar, class Ordinal>
struct CooLayout {
  static constexpr const char* label = "quintet::spmv::coo";
  static constexpr int tile_entries = 256;

  Index entries;
  const Ordinal* rows;
  const Ordinal* columns;
  const Scalar* values;
  Carries<Scalar, Ordinal> carries;
};

/// The most rows plus entries in a merge-path tile.
inline constexpr int merge_tile_items = 1024;
/// A tile that would start at most this far into a row starts with the row instead. A matrix with
/// no longer row then has no carries, and needs one launch.
inline constexpr int merge_snap_entries = 64;

template <class Scalar, class Ordinal, class Offset>
struct MergePathLayout {
  static constexpr const char* label = "quintet::spmv::merge_path";

  CsrArrays<Scalar, Ordinal, Offset> matrix;
  const Offset* tile_starts;  // the entry each tile starts at, then the number of entries
  Carries<Scalar, Ordinal> carries;

  /// A tile's entries fall into `rows + 1` segments: one for each row that ends in it, and the
  /// carry.
  struct Tile {
    Index first_row;
    Index first_entry;
    int rows;
    int entries;
  };

  QUINTET_FUNCTION Tile tile(Index t) const {
    return {carries.tile_rows[t], tile_starts[t],
            static_cast<int>(carries.tile_rows[t + 1] - carries.tile_rows[t]),
            static_cast<int>(tile_starts[t + 1] - tile_starts[t])};
  }

  /// Where `segment` starts among the tile's entries, for 0 <= segment <= rows + 1.
  QUINTET_FUNCTION int segment_start(const Tile& tile, int segment) const {
    if (segment == 0) return 0;
    if (segment > tile.rows) return tile.entries;
    return static_cast<int>(matrix.pattern.offsets[tile.first_row + segment] - tile.first_entry);
  }
};

}  // namespace quintet::detail::spmv
