// Numeric reuse with no accumulator: a plan records where in its row of C each product goes.
//
// Products are numbered in Gustavson's order. Those of one entry of A are a run, which multiplies
// consecutive values of B. A call reads no pattern of the caller's, so a wrong one cannot take it
// out of bounds.
#pragma once

#include <cstdint>

#include "backends/common/host_device.hpp"

namespace quintet::detail::spgemm {

template <class Offset>
struct Recording {
  Index rows = 0;
  const Offset* a_offsets = nullptr;
  const Index* c_offsets = nullptr;
  const Offset* run_starts = nullptr;             // in B, for each entry of A
  const std::uint32_t* first_products = nullptr;  // of each run, and an end
  const void* positions = nullptr;                // of each product
  bool is_wide = false;                           // with two bytes a position, or else one

  // The tuned kernel sums a light row in shared memory, on one subwarp. The others need atomics.
  int lanes = 0;         // of that subwarp
  int most_entries = 0;  // of C, in a light row; 0 if none is
  Index most_steps = 0;

  QUINTET_FUNCTION Index first_product(Index row) const { return first_products[a_offsets[row]]; }
  QUINTET_FUNCTION Index products(Index row) const {
    return first_product(row + 1) - first_product(row);
  }
  QUINTET_FUNCTION Index entries(Index row) const { return c_offsets[row + 1] - c_offsets[row]; }

  QUINTET_FUNCTION bool is_light(Index row_entries, Index runs, Index row_products) const {
    return row_entries <= most_entries && runs * lanes + row_products <= most_steps * lanes;
  }

  QUINTET_FUNCTION bool is_light(Index row) const {
    return is_light(entries(row), a_offsets[row + 1] - a_offsets[row], products(row));
  }

  QUINTET_FUNCTION int position(Index product) const {
    if (is_wide) return static_cast<const std::uint16_t*>(positions)[product];
    return static_cast<const std::uint8_t*>(positions)[product];
  }
};

/// One call on a recording.
template <class Scalar, class Offset>
struct Replay {
  static constexpr const char* label = "quintet::spgemm::numeric_reuse";

  Recording<Offset> recording;
  const Scalar* a;
  const Scalar* b;
  Scalar* c;
};

}  // namespace quintet::detail::spgemm
