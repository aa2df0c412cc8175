// op(A) as one algorithm reads it: CSR, with or without tiles. A pull stores op(A) itself and a
// push its transpose, so a stored row is then a column of op(A).
#pragma once

#include "backends/common/segments.hpp"
#include "backends/common/spmspv/vectors.hpp"

namespace quintet::detail::spmspv {

/// A pull takes the 32 rows of one word of y's bitmap together, in segments of this many entries.
inline constexpr int pull_segment = 1024;

/// Where the entries of a word's rows start.
template <class Ordinal, class Offset>
QUINTET_FUNCTION Index word_start(const CsrPattern<Ordinal, Offset>& A, Index word) {
  return A.offsets[min(word * word_bits, A.rows)];
}

template <class Ordinal, class Offset>
QUINTET_FUNCTION RowSegment<Ordinal> pull_segment_of(const CsrPattern<Ordinal, Offset>& A,
                                                     Index word, Index number) {
  const Index first = word_start(A, word) + number * pull_segment;
  const Index length = min(word_start(A, word + 1) - first, Index{pull_segment});
  return {first, static_cast<Ordinal>(word), static_cast<int>(length)};
}

/// Up to this shift, an entry's two coordinates in its tile share a byte. Beyond it they take two.
inline constexpr int one_byte_shift = 4;

/// Square tiles, 2^shift wide, indexed like block CSR. A tile's entries go row by row.
template <class Ordinal, class Offset>
struct TilePattern {
  int shift = 0;
  Index row_blocks = 0;
  Index count = 0;
  const Offset* row_block_starts = nullptr;  // among the tiles
  const Ordinal* col_blocks = nullptr;       // of each tile
  const Offset* tile_starts = nullptr;       // among the entries
  const void* coordinates = nullptr;         // of each entry in its tile: row << shift | column

  struct Coordinates {
    int row;
    int col;
  };

  QUINTET_FUNCTION Coordinates coordinates_of(Index entry) const {
    const int packed = shift <= one_byte_shift
                           ? static_cast<const std::uint8_t*>(coordinates)[entry]
                           : static_cast<const std::uint16_t*>(coordinates)[entry];
    return {packed >> shift, packed & ((1 << shift) - 1)};
  }
};

template <class Scalar, class Ordinal, class Offset>
struct Tiles : TilePattern<Ordinal, Offset> {
  const Scalar* values = nullptr;
};

template <class Scalar, class Ordinal, class Offset>
struct MatrixLayout {
  bool is_by_rows = false;
  bool has_whole_rows = false;  // none is empty, and each lies in one segment of a pull
  Tiles<Scalar, Ordinal, Offset> tiles;
  CsrArrays<Scalar, Ordinal, Offset> csr;  // the entries that are in no tile
  /// For a pull, every segment but the first of each word of rows. For a push, room to list the
  /// segments of the long columns that x names.
  RowSegment<Ordinal>* segments = nullptr;
  Index segment_count = 0;

  QUINTET_FUNCTION bool needs_tiled_vector() const { return is_by_rows || tiles.count > 0; }

  QUINTET_FUNCTION Index pull_count() const { return segment_count + words_for(csr.pattern.rows); }

  QUINTET_FUNCTION RowSegment<Ordinal> pull_at(Index i) const {
    return i < segment_count ? segments[i] : pull_segment_of(csr.pattern, i - segment_count, 0);
  }
};

/// The vectors of one product.
template <class Scalar, class Ordinal>
struct Job {
  TiledVector<Scalar, Ordinal> x;
  Accumulator<Scalar> sums;
  SparseArray<Scalar, Ordinal> y;
  Index* y_size = nullptr;  // for the outcome, where kernels can write

  /// y's size if `count` rows have a sum, or else why y is not written. A refused x's reason passes
  /// on.
  QUINTET_FUNCTION Index outcome(Index count, bool is_unsorted = false) const {
    const Index given = x.device_size == nullptr ? x.size : *x.device_size;
    if (given < 0) return given;
    if (is_unsorted || given > min(x.size, x.length)) return unsorted;
    return count > y.size ? no_room - count : count;
  }

  QUINTET_FUNCTION void write(Index position, Index row, const Scalar& sum) const {
    y.indices[position] = static_cast<Ordinal>(row);
    y.values[position] = sums.finish(row, sum);
  }
};

/// The least size of x that goes to the layout for dense vectors. Runs of consecutive indices make
/// both layouts faster, but not by the same factor, so it moves with x's clustering.
struct Crossover {
  /// x's entries that are looked at, where its size alone does not decide.
  static constexpr int samples = 64;

  Index spread = 0;          // for indices that are spread evenly
  Index clustered = spread;  // for indices in long runs

  QUINTET_FUNCTION bool needs_sample(Index size) const {
    return size > 1 && size >= min(spread, clustered) && size < max(spread, clustered);
  }

  /// Whether a sampled entry is followed by the next index.
  template <class Vector>
  static QUINTET_FUNCTION bool is_in_run(const Vector& x, Index sample) {
    const auto* index = x.indices + (2 * sample + 1) * (x.size - 1) / (2 * samples);
    return index[0] < index[1] && index[0] + 1 == index[1];
  }

  /// The crossover if `in_runs` of x's samples lie in runs. By chance, that share is x's density.
  template <class Vector>
  QUINTET_FUNCTION Index for_sample(const Vector& x, Index in_runs) const {
    const auto by_chance = static_cast<double>(x.size) / static_cast<double>(x.length);
    const double clustering =
        (static_cast<double>(in_runs) / samples - by_chance) / (1 - by_chance);
    return spread +
           static_cast<Index>(max(clustering, 0.0) * static_cast<double>(clustered - spread));
  }
};

/// The layouts for an x of fewer entries than the crossover, and for any other.
template <class Scalar, class Ordinal, class Offset>
struct LayoutPair {
  MatrixLayout<Scalar, Ordinal, Offset> sparse;
  MatrixLayout<Scalar, Ordinal, Offset> dense;
  Crossover crossover = {};

  /// With no look at x's indices.
  QUINTET_FUNCTION const MatrixLayout<Scalar, Ordinal, Offset>& for_size(Index size) const {
    return size < crossover.spread ? sparse : dense;
  }

  /// Calls multiply(layout, job) for each layout that x's size may turn out to choose.
  template <class Multiply>
  void for_each_possible(Job<Scalar, Ordinal> job, const Multiply& multiply) const {
    const Index most = job.x.size;
    if (job.x.device_size == nullptr || most < crossover.spread)
      return multiply(for_size(most), job);
    job.x.size = crossover.spread - 1;
    if (job.x.size > 0) multiply(sparse, job);
    job.x.size = most;
    job.x.least_size = crossover.spread;
    multiply(dense, job);
  }
};

/// Whether y is known to get every row, each from one segment of a pull, which can then write it.
template <class Scalar, class Ordinal, class Offset>
bool fills_y(const MatrixLayout<Scalar, Ordinal, Offset>& A, const Job<Scalar, Ordinal>& job) {
  return A.has_whole_rows && A.tiles.count == 0 && job.x.is_full() &&
         job.sums.mask.element_bytes == 0 && job.sums.totals.cols == 0 &&
         job.y.size >= job.y.length;
}

/// The most chunks of rows that a block of the tuned product in one launch collects at a time.
inline constexpr int small_product_chunks = 128;

/// A small matrix has fewer blocks than processors, since a barrier of fewer is faster.
inline Index one_launch_blocks(Index entries, Index chunks, Index processors) {
  constexpr Index entries_a_block = 8192;
  return min(max(ceil_div(entries, entries_a_block), ceil_div(chunks, small_product_chunks)),
             processors);
}

/// The entries that a push would multiply, were all columns equally long.
template <class Scalar, class Ordinal>
QUINTET_FUNCTION double likely_products(const TiledVector<Scalar, Ordinal>& x, Index entries) {
  return static_cast<double>(x.size) / static_cast<double>(x.length) * static_cast<double>(entries);
}

/// Whether a tuned push of so many entries gains by finding its rows' bits from the sums
/// afterwards.
QUINTET_FUNCTION bool repays_deferring(double products, Index rows) {
  return 3 * products > static_cast<double>(rows);
}

/// Whether a tuned push of about so many entries is faster in one launch, and fits it.
inline bool is_small_product(double products, Index chunks, Index processors) {
  constexpr double products_a_processor = 1500;
  return chunks <= small_product_chunks * processors &&
         products <= products_a_processor * static_cast<double>(processors);
}

}  // namespace quintet::detail::spmspv
