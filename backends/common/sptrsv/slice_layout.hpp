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
// dependencies. After those slots come the entries within the blocks: see block_slot.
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
inline constexpr int most_band_warps = 16;  // as many as a thread block has barriers
inline constexpr int ring_size = 1024;

/// A slot's column is the position of a ready flag, or padding, or below that an index in the ring.
inline constexpr int padding_column = -1;

/// From an index in the ring to its column, or back.
QUINTET_FUNCTION constexpr int ring_column(int index) { return padding_column - 1 - index; }

template <class Ordinal>
struct Slice {
  std::uint64_t first_slot : 40;
  std::uint64_t width : 24;
  Ordinal first_position;
  /// A position two levels back, or -1. The slice polls this one flag before it polls its own.
  Ordinal gate;
  std::uint32_t block_heads;  // a bit for each row that is the first of its block
  std::uint32_t rows : 6;
  std::uint32_t lane_bits : 3;
  std::uint32_t block_rows : 4;  // of the largest
  std::uint32_t enters_ring : 1;
  std::uint32_t barrier : 4;       // that opens its step
  std::uint32_t warps_before : 5;  // that meet at that barrier, or 0 if its warp need not wait
  std::uint32_t warps_after : 5;   // that meet at the next, or 0 if its warp does not arrive yet

  QUINTET_FUNCTION int lanes() const { return static_cast<int>(rows << lane_bits); }

  /// How many rows of its block come before the slice's row `r`.
  QUINTET_FUNCTION int rank_of(int r) const {
    return r + 1 - bits_for(Index{block_heads & ((2U << r) - 1)} + 1);
  }

  /// Of the entry by which row `r` depends on the `j`th of its block.
  QUINTET_FUNCTION Index block_slot(int r, int j) const {
    return static_cast<Index>(first_slot) + static_cast<Index>(width) * lanes() +
           (j * static_cast<int>(rows) + r);
  }

  QUINTET_FUNCTION Index end_slot() const {
    return block_slot(0, static_cast<int>(block_rows) - 1);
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
  int knobs = 0;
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
  int warps;                 // of each, in the tuned kernel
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
