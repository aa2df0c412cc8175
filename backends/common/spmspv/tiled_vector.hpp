// x in tiles of 32 places. A tile says which places have entries and where the first of them is, so
// any entry is two loads away, and the values stay where the caller has them.
#pragma once

#include <quintet/detail/sparse_arrays.hpp>

#include "backends/common/bits.hpp"

namespace quintet::detail::spmspv {

template <class Ordinal>
struct alignas(2 * sizeof(Ordinal)) VectorTile {
  std::uint32_t bits;
  Ordinal first;
};

/// The tiles of a vector of `length`, padded to the widest tile of a matrix.
QUINTET_FUNCTION Index vector_tiles_for(Index length) { return round_up(words_for(length), 2); }

template <class Scalar, class Ordinal>
struct TiledVector : SparseArray<const Scalar, const Ordinal> {
  VectorTile<Ordinal>* tiles = nullptr;

  /// Such a vector needs no tiles: once its indices are known to rise, each is its own place.
  QUINTET_FUNCTION bool is_full() const { return this->size == this->length; }

  /// The kernels need every entry to be in range and above the one before.
  QUINTET_FUNCTION bool is_in_order(Index place) const {
    const Ordinal index = this->indices[place];
    return index >= 0 && index < this->length && (place == 0 || this->indices[place - 1] < index);
  }

  /// Whether an entry is the first of its run of 2^shift indices.
  QUINTET_FUNCTION bool is_first(Index place, int shift) const {
    return place == 0 || this->indices[place - 1] >> shift != this->indices[place] >> shift;
  }

  /// The first entry of each tile writes it, into tiles that were clear.
  QUINTET_FUNCTION void tile(Index place) const {
    const Index word = word_of(this->indices[place]);
    if (place > 0 && word_of(this->indices[place - 1]) == word) return;
    const Index end = min(place + word_bits, this->size);
    std::uint32_t bits = 0;
    for (Index next = place; next < end && word_of(this->indices[next]) == word; ++next) {
      bits |= bit_of(this->indices[next]);
    }
    tiles[word] = {bits, static_cast<Ordinal>(place)};
  }

  /// The place of an index's entry, or -1.
  QUINTET_FUNCTION Ordinal find(Ordinal index) const {
    return is_full() ? index : find_in(tiles[word_of(index)], index);
  }

  static QUINTET_FUNCTION Ordinal find_in(const VectorTile<Ordinal> tile, Ordinal index) {
    if ((tile.bits & bit_of(index)) == 0) return -1;
    return tile.first + popcount(tile.bits & (bit_of(index) - 1));
  }

  /// Whether there is an entry in the `run`th run of 16, 32 or 64 indices, 2^shift.
  QUINTET_FUNCTION bool meets(Index run, int shift) const {
    if (is_full()) return true;
    const Index first = run << shift;
    const VectorTile<Ordinal>* tile = tiles + word_of(first);
    const int width = 1 << shift;
    if (width < word_bits) return (tile->bits & ((1U << width) - 1) * bit_of(first)) != 0;
    return tile->bits != 0 || (width > word_bits && tile[1].bits != 0);
  }
};

}  // namespace quintet::detail::spmspv
