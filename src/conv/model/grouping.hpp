// Minuet's padding-efficient grouping: taps with about as many pairs share a batched product.
#pragma once

#include "conv/model/problem.hpp"

namespace quintet::detail::conv {

struct Segment {
  Index start;  // its first row in the buffer
  int tap;
  int pairs;  // its other rows are padding
};

/// Consecutive segments, all padded to one size.
struct Group {
  int first;
  int count;
  Index rows;
};

struct Grouping {
  /// From the fewest pairs to the most. The identity, and taps with no pairs, have none.
  std::vector<Segment> segments;
  std::vector<Group> groups;
  Index rows = 0;
  Index most_padding = 0;  // of any segment, in rows
};

Grouping group_taps(const MapFeatures& map, int padding_percent);

}  // namespace quintet::detail::conv
