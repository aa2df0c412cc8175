// The sparse accumulator (SPA) in which every algorithm builds y: a sum and a bit for each row, and
// a flag for each chunk of 1,024 rows. Collecting y reads only the flagged chunks, and leaves
// everything clear for the next product.
#pragma once

#include <quintet/detail/sparse_arrays.hpp>

#include "backends/common/bits.hpp"
#include "backends/common/spmspv/semiring.hpp"

namespace quintet::detail::spmspv {

inline constexpr int chunk_words = 32;
inline constexpr int chunk_rows = chunk_words * word_bits;

QUINTET_FUNCTION Index chunks_for(Index rows) { return ceil_div(rows, chunk_rows); }

QUINTET_FUNCTION bool allows(const MaskArray& mask, Index row) {
  if (mask.element_bytes == 0) return true;
  const auto* element =
      static_cast<const unsigned char*>(mask.data) + row * mask.stride * mask.element_bytes;
  bool is_set = false;
  for (int byte = 0; byte < mask.element_bytes; ++byte) is_set |= element[byte] != 0;
  return is_set != mask.is_complement;
}

template <class Scalar>
struct Accumulator {
  SemiringOps semiring;
  MaskArray mask;
  Index chunks = 0;
  Scalar* values = nullptr;       // semiring.zero() where a row has no bit
  std::uint32_t* bits = nullptr;  // padded to whole chunks
  std::uint8_t* flags = nullptr;  // null for a product that takes every chunk as flagged

  template <class Atomics>
  QUINTET_FUNCTION void add(const Atomics& atomics, Index row, const Scalar& term) const {
    if (!allows(mask, row)) return;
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
    return semiring.result(sum);
  }
};

}  // namespace quintet::detail::spmspv
