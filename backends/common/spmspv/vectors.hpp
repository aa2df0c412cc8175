// The vectors of a product as the kernels see them: x in tiles, and the sparse accumulator of y.
#pragma once

#include <quintet/detail/sparse_arrays.hpp>

#include "backends/common/bits.hpp"
#include "backends/common/semiring.hpp"

namespace quintet::detail::spmspv {

template <class Ordinal>
struct alignas(2 * sizeof(Ordinal)) VectorTile {
  std::uint32_t bits;
  Ordinal first;
};

/// The tiles of a vector of `length`, padded to the widest tile of a matrix.
QUINTET_FUNCTION Index vector_tiles_for(Index length) { return round_up(words_for(length), 2); }

/// x in tiles of 32 indices. A tile has a bit for each index that is present, and the position in x
/// of the first. So any entry is two loads away, and the values stay in the caller's array.
template <class Scalar, class Ordinal>
struct TiledVector : SparseArray<const Scalar, const Ordinal> {
  VectorTile<Ordinal>* tiles = nullptr;
  /// If the size is on the device, a kernel takes x only where that is from `least_size` to `size`.
  const Index* device_size = nullptr;
  Index least_size = 0;
  bool has_every_index = false;  // as far as the host knows

  /// With its true size, or with none if it is not for this kernel.
  QUINTET_FUNCTION TiledVector current() const {
    TiledVector now = *this;
    if (device_size != nullptr) {
      const Index given = *device_size;
      now.size = given >= least_size && given <= this->size ? given : 0;
    }
    return now;
  }

  /// Such a vector needs no tiles: once its indices are known to rise, each is its own position.
  QUINTET_FUNCTION bool is_full() const { return has_every_index; }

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

inline constexpr int chunk_words = 32;
inline constexpr int chunk_rows = chunk_words * word_bits;

QUINTET_FUNCTION Index chunks_for(Index rows) { return ceil_div(rows, chunk_rows); }

QUINTET_FUNCTION bool allows(const MaskArray& mask, Index row) {
  if (mask.element_bytes == 0) return true;
  const auto is_set_as = [&](auto zero) {
    return static_cast<const decltype(zero)*>(mask.data)[row * mask.stride] != zero;
  };
  const bool is_set = mask.element_bytes == 1   ? is_set_as(std::uint8_t{0})
                      : mask.element_bytes == 2 ? is_set_as(std::uint16_t{0})
                      : mask.element_bytes == 4 ? is_set_as(std::uint32_t{0})
                                                : is_set_as(std::uint64_t{0});
  return is_set != mask.is_complement;
}

/// The sparse accumulator (SPA) in which every algorithm builds y: a sum and a bit for each row,
/// and a flag for each chunk of rows. Collecting y reads only the flagged chunks, and leaves
/// everything clear for the next product.
template <class Scalar>
struct Accumulator {
  SemiringOps semiring;
  MaskArray mask;
  Index chunks = 0;
  Scalar* values = nullptr;       // semiring.zero() where a row has no bit
  std::uint32_t* bits = nullptr;  // padded to whole chunks
  std::uint8_t* flags = nullptr;  // null for a product that takes every chunk as flagged
  DenseArray<Scalar> totals;      // with no column, unless y is what changes in them
  /// Then `add` sets no bits, which halves its atomics, and `is_touched` must make up for them.
  bool defers_bits = false;

  /// CUDA's atomic addition of floats flushes a tiny negative sum to -0.
  QUINTET_FUNCTION bool can_defer_bits() const {
    return std::is_same_v<Scalar, double> && !semiring.selects();
  }

  QUINTET_FUNCTION bool is_touched([[maybe_unused]] const Scalar& sum) const {
    if constexpr (std::is_same_v<Scalar, double>) return sum != 0 || !std::signbit(sum);
    return false;
  }

  QUINTET_FUNCTION bool matters(Index row, const Scalar& term) const {
    return totals.cols == 0 || semiring.changes(totals.data[row * totals.row_stride], term);
  }

  /// y's value for a row's sum, which this adds to any totals.
  QUINTET_FUNCTION Scalar finish(Index row, const Scalar& sum) const {
    if (totals.cols == 0) return semiring.result(sum);
    Scalar& total = totals.data[row * totals.row_stride];
    return total = semiring.result(semiring(total, sum));
  }

  template <class Atomics>
  QUINTET_FUNCTION void add(const Atomics& atomics, Index row, const Scalar& term) const {
    if (!allows(mask, row) || !matters(row, term)) return;
    if (defers_bits) return atomics.add(values[row], term == Scalar(0) ? Scalar(0) : term);
    semiring.add_to(atomics, values[row], term);
    atomics.set_bits(bits[word_of(row)], bit_of(row));
    flag(atomics, word_of(row));
  }

  /// Many threads flag each chunk, and stores to one address would serialise. They race on
  /// purpose: all store the same, and only a later kernel relies on it.
  template <class Atomics>
  QUINTET_FUNCTION void flag(const Atomics& atomics, Index word) const {
    if (flags == nullptr) return;
    std::uint8_t& mark = flags[static_cast<std::uint64_t>(word) / chunk_words];
    if (atomics.peek(mark) == 0) atomics.store(mark, std::uint8_t{1});
  }

  QUINTET_FUNCTION Scalar take(Index row) const {
    const Scalar sum = values[row];
    values[row] = semiring.template zero<Scalar>();
    return sum;
  }
};

}  // namespace quintet::detail::spmspv
