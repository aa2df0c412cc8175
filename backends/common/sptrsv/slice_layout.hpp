// A triangle stored in the order in which it is solved.
//
// The ranks are cut into bands, or form just one. A step is the rows of one band that have the same
// level, and so do not depend on one another. A row's position is its place when sorted by band,
// level and length. A slice is up to 32 lanes' worth of the rows of one step.
//
// Slot k of a slice's lane l is at first_slot + k * lanes() + l. A row's entries go round its
// lanes, with the padding in front, so that the last slots hold the most recent dependencies.
#pragma once

#include <cstdint>

#include "backends/common/sptrsv/board.hpp"
#include "backends/common/sptrsv/triangular.hpp"

namespace quintet::detail::sptrsv {

/// The slots that a lane keeps in registers while it waits.
constexpr int batch_slots_for(std::size_t scalar_bytes) { return scalar_bytes > 8 ? 4 : 8; }
template <class Scalar>
inline constexpr int batch_slots = batch_slots_for(sizeof(Scalar));

inline constexpr int most_lane_bits = 5;

/// The logarithm of the lanes that a row gets: enough to hold it in one batch, if there are.
QUINTET_FUNCTION constexpr int lane_bits_for(Index length, int batch) {
  int bits = 0;
  while (bits < most_lane_bits && length > Index{batch} << bits) ++bits;
  return bits;
}

// The tuned kernel for bands runs each on one block, which keeps the latest results in a ring in
// shared memory and has a barrier for each step.
inline constexpr int band_warps = 24;
inline constexpr int ring_places = 2048;
inline constexpr int step_number_bits = 7;

/// A slot's column is a position on the board, or padding, or below that a place in the ring.
inline constexpr int padding_column = -1;

/// From a place in the ring to its column, or back.
QUINTET_FUNCTION constexpr int ring_column(int place) { return padding_column - 1 - place; }

template <class Ordinal>
struct Slice {
  Index first_slot;
  Ordinal first_position;
  /// A position two levels back, or -1. Until it is posted there is no use in asking for more.
  Ordinal gate;
  std::int32_t width;
  std::uint32_t rows : 8;
  std::uint32_t lane_bits : 8;
  std::uint32_t arrivals : 8;  // of each lane at its step's barrier; band_warps over a step
  std::uint32_t step_number : step_number_bits;  // the last bits of it
  std::uint32_t enters_ring : 1;

  QUINTET_FUNCTION int lanes() const { return static_cast<int>(rows << lane_bits); }
};

template <class Scalar, class Ordinal>
struct SliceArrays {
  Index count = 0;
  const Slice<Ordinal>* slices = nullptr;
  const Ordinal* columns = nullptr;
  const Scalar* values = nullptr;
  // By position:
  const Ordinal* rows = nullptr;
  const Scalar* diagonal = nullptr;
  Board<Scalar> board = {};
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

/// The slices of one level, all of whose dependencies earlier launches have posted.
template <class Scalar, class Ordinal>
struct LevelLayout {
  static constexpr const char* label = "quintet::sptrsv::level_schedule";

  SliceArrays<Scalar, Ordinal> arrays;
  Index first_slice;
  Index end_slice;
};

}  // namespace quintet::detail::sptrsv
