// x in tiles of 32 indices. A tile has a bit for each index that is present, and the position in x
// of the first. So any entry is two loads away, and the values stay in the caller's array.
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

  /// Such a vector needs no tiles: once its indices are known to rise, each is its own position.
  QUINTET_FUNCTION bool is_full() const { return this->size == this->length; }

  /// The kernels need every entry to be in range and above the one before.
  QUINTET_FUNCTION bool is_in_order(Index position) const {
    const Ordinal index = this->indices[position];
    return index >= 0 && index < this->length &&
           (position == 0 || this->indices[position - 1] < index);
  }

  /// Whether an entry is the first of its run of 2^shift indices.
  QUINTET_FUNCTION bool is_first(Index position, int shift) const {
    return position == 0 ||
           this->indices[position - 1] >> shift != this->indices[position] >> shift;
  }

  /// If this entry is the first of its tile, writes that tile. The tiles must start out zero.
  QUINTET_FUNCTION void tile(Index position) const {
    const Index word = word_of(this->indices[position]);
    if (position > 0 && word_of(this->indices[position - 1]) == word) return;
    const Index end = min(position + word_bits, this->size);
    std::uint32_t bits = 0;
    for (Index next = position; next < end && word_of(this->indices[next]) == word; ++next) {
      bits |= bit_of(this->indices[next]);
    }
    tiles[word] = {bits, static_cast<Ordinal>(position)};
  }

  /// The position of an index's entry, or -1.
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
