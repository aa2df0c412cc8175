#include "conv/model/grouping.hpp"

#include <algorithm>

namespace quintet::detail::conv {

Grouping group_taps(const MapFeatures& map, int padding_percent) {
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

}  // namespace quintet::detail::conv
