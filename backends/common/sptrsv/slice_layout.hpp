// A triangle sorted by level set and stored in slices, much like SELL, in the order of the solve.
//
// The rows are cut into bands of consecutive indices, or form just one. A step is the rows of one
// band that have the same level, and so do not depend on one another. A row's position is where it
// comes when sorted by band, level and length. A slice is up to 32 lanes' worth of one step's rows.
//
// Slot k of a slice's lane l is at first_slot + k * lanes() + l. A row's entries are dealt to its
// lanes in turn, with the padding in front, so that the last slots hold the latest dependencies.
#pragma once

#include <cstdint>

#include "backends/common/sptrsv/ready_flags.hpp"
#include "backends/common/sptrsv/triangular.hpp"

namespace quintet::detail::sptrsv {

/// The slots that a lane keeps in registers while it waits.
constexpr int batch_slots_for(std::size_t scalar_bytes) { return scalar_bytes > 8 ? 4 : 8; }
template <class Scalar>
inline constexpr int batch_slots = batch_slots_for(sizeof(Scalar));

inline constexpr int most_lane_bits = 5;

/// log2 of the lanes that a row gets: enough to hold it in one batch, up to a whole group.
QUINTET_FUNCTION constexpr int lane_bits_for(Index length, int batch) {
  int bits = 0;
  while (bits < most_lane_bits && length > Index{batch} << bits) ++bits;
  return bits;
}

// The tuned kernel runs each band on one block, which keeps the latest results in a ring buffer in
// shared memory and has a barrier for each step.
inline constexpr int band_warps = 24;
inline constexpr int ring_size = 2048;
inline constexpr int step_number_bits = 7;

/// A slot's column is the position of a ready flag, or padding, or below that an index in the ring.
inline constexpr int padding_column = -1;

/// From an index in the ring to its column, or back.
QUINTET_FUNCTION constexpr int ring_column(int index) { return padding_column - 1 - index; }

template <class Ordinal>
struct Slice {
  Index first_slot;
  Ordinal first_position;
  /// A position two levels back, or -1. The slice polls this one flag before it polls its own.
  Ordinal gate;
  std::int32_t width;
  std::uint32_t rows : 8;
  std::uint32_t lane_bits : 8;
  std::uint32_t arrivals : 8;  // of each lane at the step's barrier; band_warps in a step
  std::uint32_t step_number : step_number_bits;  // its low bits
  std::uint32_t enters_ring : 1;

  QUINTET_FUNCTION int lanes() const { return static_cast<int>(rows << lane_bits); }
};

/// The slots hold `Stored` values. Vectors, the diagonal and all arithmetic are in `Scalar`.
template <class Stored, class Scalar, class Ordinal>
struct SliceArrays {
  Index count = 0;
  const Slice<Ordinal>* slices = nullptr;
  const Ordinal* columns = nullptr;
  const Stored* values = nullptr;
  // By position:
  const Ordinal* rows = nullptr;
  const Scalar* diagonal = nullptr;
  ReadyFlags<Scalar> flags = {};
};

/// Workers draw slices in order.
template <class Stored, class Scalar, class Ordinal>
struct SlicesLayout {
  static constexpr const char* label = "quintet::sptrsv::level_slices";

  SliceArrays<Stored, Scalar, Ordinal> arrays;
  int processors;
};

/// Workers draw whole bands.
template <class Stored, class Scalar, class Ordinal>
struct BandsLayout {
  static constexpr const char* label = "quintet::sptrsv::level_bands";

  SliceArrays<Stored, Scalar, Ordinal> arrays;
  int bands;
  const Index* band_starts;  // the first slice of each, and an end
};

/// The slices of one level, all of whose dependencies earlier launches have published.
template <class Stored, class Scalar, class Ordinal>
struct LevelLayout {
  static constexpr const char* label = "quintet::sptrsv::level_schedule";

  SliceArrays<Stored, Scalar, Ordinal> arrays;
  Index first_slice;
  Index end_slice;
};

}  // namespace quintet::detail::sptrsv
