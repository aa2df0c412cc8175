// The storage formats as kernels see them. A plan fills these in, and each backend has a `multiply`
// for each. The larger ones have headers of their own.
//
// `Scalar` is the type of the vectors and of every sum.
#pragma once

#include "backends/common/spmv/values.hpp"

namespace quintet::detail::spmv {

/// The column of a padding slot. Padding reads nothing, so an Inf in x cannot leak through it.
inline constexpr int no_column = -1;

inline constexpr int max_lanes_per_row = 32;

/// How many entries a GPU thread requests before it uses any.
inline constexpr int entries_in_flight = 4;

inline constexpr int min_block_threads = 128;
inline constexpr int max_block_threads = 512;

/// What the model expects of the caches.
struct CacheHints {
  bool streams;   // the matrix does not fit, so its lines should be evicted first
  bool scatters;  // many reads of x miss: a CPU prefetches them, and a GPU leaves x more cache
  bool mirrors;   // a symmetric entry is read sooner from its image: on a CPU it is not
};

struct LaunchShape {
  int block_threads;  // a power of two
  CacheHints hints;
};

template <class Ordinal, class Offset>
struct CsrVectorLayout {
  static constexpr const char* label = "quintet::spmv::csr_vector";

  StoredCsr<Ordinal, Offset> matrix;
  int lanes;  // a power of two
  LaunchShape shape;
};

/// Many vectors at once, straight from CSR.
template <class Ordinal, class Offset>
struct SpmmLayout {
  static constexpr const char* label = "quintet::spmv::spmm";

  StoredCsr<Ordinal, Offset> matrix;
  bool is_uneven;  // or else equal numbers of rows are about equal work
};

/// Whether the vectors lie side by side, a row of them after another.
template <class T>
QUINTET_FUNCTION bool is_row_major(const DenseArray<T>& vectors) {
  return vectors.col_stride < vectors.row_stride;
}

inline constexpr int ell_band_shift = 7;
inline constexpr Index ell_band_rows = Index{1} << ell_band_shift;
inline constexpr Index ell_pitch_multiple = 32;  // starts every slot on a cache line

/// One long row can pad a small matrix past any memory. ELL then takes a width for each short band
/// of rows, so that it can be forced on any matrix.
inline bool ell_needs_bands(Index rows, Index entries, Index width) {
  constexpr double most_padding = 8;
  constexpr double harmless_slots = 1 << 20;
  return static_cast<double>(rows) * static_cast<double>(width) >
         most_padding * static_cast<double>(entries) + harmless_slots;
}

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

template <class Ordinal>
struct EllLayout {
  static constexpr const char* label = "quintet::spmv::ell";
  using Column = Ordinal;

  EllPattern<Ordinal> pattern;
  StoredValues values;
  LaunchShape shape;
};

/// The carry-outs of tiles that end inside a row. The tile in which a row ends writes it; each
/// earlier tile leaves its partial sum in `sums`, and a second kernel adds those in a fixed order.
/// So there are no atomics, and results repeat bit for bit.
template <class Scalar, class Ordinal>
struct Carries {
  static constexpr const char* label = "quintet::spmv::add_carries";

  Index tiles;
  const Ordinal* tile_rows;  // the row each tile starts in, then the number of rows
  Scalar* sums;              // tile t's partial sum of row tile_rows[t + 1]

  /// Whether `tile` is the first with a partial sum of its unfinished row.
  QUINTET_FUNCTION bool starts_run(Index tile) const {
    return tile_rows[tile + 1] != tile_rows[tiles] &&
           (tile == 0 || tile_rows[tile] != tile_rows[tile + 1]);
  }
};

inline constexpr int coo_tile_entries = 256;

/// Entries ordered by row. The kernel adds to y, so beta is applied before it.
template <class Scalar, class Ordinal>
struct CooLayout {
  static constexpr const char* label = "quintet::spmv::coo";
  static constexpr int tile_entries = coo_tile_entries;

  Index entries;
  const Ordinal* rows;
  const Ordinal* columns;
  StoredValues values;
  Carries<Scalar, Ordinal> carries;
};

}  // namespace quintet::detail::spmv
