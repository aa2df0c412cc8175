// Where gather_scatter keeps each pair: a buffer has a segment for each place, and a row in that
// for each of the place's pairs.
#pragma once

#include "conv/model/grouping.hpp"
#include "runtime/arena.hpp"

namespace quintet::detail::conv {

/// For each place and row, its pair's rank among those of the place, or `absent`.
struct PairRanks {
  const int* of_inputs = nullptr;
  const int* of_outputs = nullptr;
  Block memory = {};
};

struct Segments {
  Grouping grouping;
  const PairRanks* ranks = nullptr;
  /// The grouping's, on the device.
  const Segment* list = nullptr;
  Block memory = {};
};

}  // namespace quintet::detail::conv
