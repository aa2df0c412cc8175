// Where gather_scatter keeps each pair: a buffer has a segment for each tap, and a row in that
// for each of the tap's pairs.
#pragma once

#include "conv/model/grouping.hpp"
#include "runtime/arena.hpp"

namespace quintet::detail::conv {

/// For each tap and row, its pair's rank among those of the tap, or `absent`.
struct PairPositions {
  const int* of_inputs = nullptr;
  const int* of_outputs = nullptr;
  Block memory = {};
};

struct Segments {
  Grouping grouping;
  const PairPositions* positions = nullptr;
  /// The grouping's, on the device.
  const Segment* list = nullptr;
  Block memory = {};
};

}  // namespace quintet::detail::conv
