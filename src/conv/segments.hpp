// The layout of gather_scatter's buffers: a segment for each tap, with a row for each of its pairs.
// By Minuet's padding-efficient grouping (Yang et al., EuroSys 2024), segments of similar size are
// padded alike and share one batched GEMM.
#pragma once

#include <algorithm>
#include <vector>

#include "conv/problem.hpp"
#include "runtime/arena.hpp"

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

inline Grouping group_taps(const MapFeatures& map, int padding_percent) {
  Grouping grouping;
  std::vector<Segment>& segments = grouping.segments;
  for (int tap = 0; tap < map.volume(); ++tap) {
    const auto pairs = static_cast<int>(map.pairs_at[tap]);
    if (tap != map.identity && pairs > 0) segments.push_back({0, tap, pairs});
  }
  std::ranges::stable_sort(segments, {}, &Segment::pairs);

  for (int first = 0; first < std::ssize(segments);) {
    Group group = {first, 0, 0};
    Index pairs = 0;
    for (; first < std::ssize(segments); ++first) {
      const Index rows = segments[first].pairs;
      pairs += rows;
      if (100 * ((group.count + 1) * rows - pairs) > padding_percent * pairs) break;
      group = {group.first, group.count + 1, rows};
    }
    for (int i = group.first; i < first; ++i, grouping.rows += group.rows) {
      segments[i].start = grouping.rows;
    }
    grouping.most_padding =
        std::max(grouping.most_padding, group.rows - segments[group.first].pairs);
    grouping.groups.push_back(group);
  }
  return grouping;
}

/// By tap and row: the position of that row's pair within the tap's segment, or `absent`.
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
