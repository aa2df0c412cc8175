// A triangle sorted by level set and stored in slices, much like SELL, in the order of the solve.
//
// A block is up to 8 consecutive rows whose part of the diagonal is dense, and mostly just one row.
// Its rows have one level, and are solved together by substitution. The rows are cut into bands of
// consecutive indices, or form just one. A step is the blocks of one band that have the same level,
// and so do not depend on one another. A row's position is where it comes when sorted by band,
// level and length. A slice is up to 32 lanes' worth of one step's blocks.
//
// Slot k of a slice's lane l is at first_slot + k * lanes() + l. A row's entries outside its block
// are dealt to its lanes in turn, with the padding in front, so that the last slots hold the latest
// dependencies. After those slots come the entries within the blocks: see for_each_block_slot.
#pragma once

#include <cstdint>

#include "backends/common/bits.hpp"
#include "backends/common/sptrsv/arithmetic.hpp"
#include "backends/common/sptrsv/triangular.hpp"

namespace quintet::detail::sptrsv {

/// The slots that a lane keeps in registers while it waits.
constexpr int batch_slots_for(std::size_t scalar_bytes) { return scalar_bytes > 8 ? 4 : 8; }
template <class Scalar>
inline constexpr int batch_slots = batch_slots_for(sizeof(Scalar));

inline constexpr int most_lane_bits = 5;
inline constexpr int most_block_rows = 8;

/// log2 of the lanes that a row gets: enough to hold it in one batch, up to a whole group.
QUINTET_FUNCTION constexpr int lane_bits_for(Index length, int batch) {
  int bits = 0;
  while (bits < most_lane_bits && length > Index{batch} << bits) ++bits;
  return bits;
}

// The tuned kernel runs each band on one thread block, whose warps take its slices in turn. It
// keeps the latest results in a ring buffer in shared memory, and has a barrier for each step.
inline constexpr int step_barriers = 16;  // all that a thread block has
inline constexpr int ring_size = 1024;

/// As many as fit on a multiprocessor with the registers that they need.
QUINTET_FUNCTION constexpr int resident_warps(bool several_vectors, bool has_blocks) {
  return several_vectors ? 16 : has_blocks ? 24 : 32;
}

/// How many warps meet at the barriers around a slice's step.
struct StepWarps {
  std::uint8_t before;  // or 0 if the slice's warp need not wait
  std::uint8_t after;   // or 0 if it does not arrive yet
};

/// A slot's column is the position of a ready flag, or padding, or below that a place in the ring.
inline constexpr int padding_column = -1;

QUINTET_FUNCTION constexpr int ring_column(Index position) {
  return padding_column - ring_size + static_cast<int>(position & (ring_size - 1));
}

template <class Ordinal>
struct alignas(16) Slice {
  Index first_slot;
  Ordinal first_position;
  /// A position some steps back, or -1. The slice polls this one flag before it polls its own.
  Ordinal gate;
  std::int32_t width;
  std::uint32_t block_heads;  // a bit for each row that is the first of its block
  std::uint8_t rows;
  std::uint8_t lane_bits;
  std::uint8_t block_rows;   // of the largest
  std::uint8_t barrier : 4;  // that opens its step
  bool enters_ring : 1;
  StepWarps warps[2];  // with one vector, and with several

  QUINTET_FUNCTION int lanes() const { return rows << lane_bits; }

  /// How many rows of its block come before the slice's row `r`.
  QUINTET_FUNCTION int rank_of(int r) const {
    return r + 1 - bits_for(Index{block_heads & ((2U << r) - 1)} + 1);
  }

  /// Calls visit(j, slot) for each j below block_rows - 1. If row `r` depends on the `j`th of
  /// its block, that entry is in `slot`. Returns the end of the slice's slots.
  QUINTET_CALLS_EITHER_SIDE
  template <class Visit>
  QUINTET_FUNCTION Index for_each_block_slot(int r, const Visit& visit) const {
    const Index first = first_slot + width * lanes();
    std::uint32_t later_rows = ~block_heads & ((2U << (rows - 1)) - 1);  // of a rank above j
    int count = 0;
    QUINTET_UNROLL
    for (int j = 0; j < most_block_rows - 1; ++j) {
      if (later_rows == 0) break;
      visit(j, first + (count + popcount(later_rows & ((1U << r) - 1))));
      count += popcount(later_rows);
      later_rows &= later_rows << 1;
    }
    return first + count;
  }

  /// The one of those for `j`.
  QUINTET_FUNCTION Index block_slot(int r, int j) const {
    Index found = 0;
    for_each_block_slot(r, [&](int any, Index slot) { found = any == j ? slot : found; });
    return found;
  }
};

template <class Scalar, class Ordinal>
struct SliceArrays {
  Index count = 0;
  const Slice<Ordinal>* slices = nullptr;
  const Ordinal* columns = nullptr;
  StoredValues<Scalar> values = {};
  // By position:
  const Ordinal* rows = nullptr;
  const Scalar* diagonal = nullptr;
  bool has_blocks = false;  // of several rows
};

/// Workers draw slices in order.
template <class Scalar, class Ordinal>
struct SlicesLayout {
  static constexpr const char* label = "quintet::sptrsv::level_slices";

  SliceArrays<Scalar, Ordinal> arrays;
  int processors;
};

/// Workers draw whole bands.
template <class Scalar, class Ordinal>
struct BandsLayout {
  static constexpr const char* label = "quintet::sptrsv::level_bands";

  SliceArrays<Scalar, Ordinal> arrays;
  int bands;
  const Index* band_starts;  // the first slice of each, and an end
};

/// The slices of one level, all of whose dependencies earlier launches have published.
template <class Scalar, class Ordinal>
struct LevelLayout {
  static constexpr const char* label = "quintet::sptrsv::level_schedule";

  SliceArrays<Scalar, Ordinal> arrays;
  Index first_slice;
  Index end_slice;
};

}  // namespace quintet::detail::sptrsv
