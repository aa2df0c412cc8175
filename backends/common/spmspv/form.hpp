// op(A) as one algorithm reads it. Its lines are rows for a pull and columns for a push.
#pragma once

#include "backends/common/pieces.hpp"
#include "backends/common/spmspv/sums.hpp"
#include "backends/common/spmspv/tiled_vector.hpp"

namespace quintet::detail::spmspv {

/// A pull takes the rows of one word of bits together, and at most this many of their entries.
inline constexpr int pull_piece = 1024;

/// Where the entries of a word's rows start.
template <class Ordinal, class Offset>
QUINTET_FUNCTION Index word_start(const CsrPattern<Ordinal, Offset>& A, Index word) {
  return A.offsets[min(word * word_bits, A.rows)];
}

template <class Ordinal, class Offset>
QUINTET_FUNCTION Piece<Ordinal> pull_piece_of(const CsrPattern<Ordinal, Offset>& A, Index word,
                                              Index number) {
  const Index first = word_start(A, word) + number * pull_piece;
  const Index length = min(word_start(A, word + 1) - first, Index{pull_piece});
  return {first, static_cast<Ordinal>(word), static_cast<int>(length)};
}

/// Up to this shift, an entry's two coordinates in its tile share a byte. Beyond it they take two.
inline constexpr int one_byte_shift = 4;

/// Square tiles, 2^shift wide, in strips of that many lines. A tile's entries go line by line.
template <class Scalar, class Ordinal, class Offset>
struct Tiles {
  int shift = 0;
  Index strips = 0;
  Index count = 0;
  const Offset* strip_starts = nullptr;  // among the tiles
  const Ordinal* crosses = nullptr;      // how many widths along its strip a tile lies
  const Offset* tile_starts = nullptr;   // among the entries
  const void* places = nullptr;
  const Scalar* values = nullptr;

  struct Place {
    int line;
    int cross;
  };

  QUINTET_FUNCTION Place place(Index entry) const {
    const int packed = shift <= one_byte_shift ? static_cast<const std::uint8_t*>(places)[entry]
                                               : static_cast<const std::uint16_t*>(places)[entry];
    return {packed >> shift, packed & ((1 << shift) - 1)};
  }
};

template <class Scalar, class Ordinal, class Offset>
struct Form {
  bool is_by_rows = false;
  bool has_whole_rows = false;  // none is empty, and each lies in one piece of a pull
  Tiles<Scalar, Ordinal, Offset> tiles;
  CsrArrays<Scalar, Ordinal, Offset> lines;  // the entries that are in no tile
  /// By rows, those after each word's first, which the word owns. By columns, room for a call's.
  Piece<Ordinal>* pieces = nullptr;
  Index piece_count = 0;

  QUINTET_FUNCTION bool needs_tiled_vector() const { return is_by_rows || tiles.count > 0; }

  QUINTET_FUNCTION Index pull_count() const { return piece_count + words_for(lines.pattern.rows); }

  QUINTET_FUNCTION Piece<Ordinal> pull_at(Index i) const {
    return i < piece_count ? pieces[i] : pull_piece_of(lines.pattern, i - piece_count, 0);
  }
};

/// The vectors of one product.
template <class Scalar, class Ordinal>
struct Job {
  TiledVector<Scalar, Ordinal> x;
  Sums<Scalar> sums;
  SparseArray<Scalar, Ordinal> y;
};

/// Whether y is known to get every row, each from one piece of a pull, which can then write it.
template <class Scalar, class Ordinal, class Offset>
bool fills_y(const Form<Scalar, Ordinal, Offset>& A, const Job<Scalar, Ordinal>& job) {
  return A.has_whole_rows && A.tiles.count == 0 && job.x.is_full() &&
         job.sums.mask.element_bytes == 0 && job.y.size >= job.y.length;
}

/// The most chunks of rows that a block of the tuned product in one launch collects.
inline constexpr int small_product_chunks = 128;

/// Whether a tuned push of about so many entries is faster in one launch, and fits it.
inline bool is_small_product(double products, Index chunks, Index processors) {
  constexpr double products_a_processor = 1500;
  return chunks <= small_product_chunks * processors &&
         products <= products_a_processor * static_cast<double>(processors);
}

/// In place of y's size, from a product that found x out of order. It then writes nothing to y, and
/// neither does one whose y is too small.
inline constexpr Index disordered = -1;

}  // namespace quintet::detail::spmspv
