#include "conv/model/grouping.hpp"

#include <algorithm>

namespace quintet::detail::conv {

Grouping group_places(const MapFeatures& map, int padding_percent) {
  Grouping grouping;
  std::vector<Segment>& segments = grouping.segments;
  for (int place = 0; place < map.volume(); ++place) {
    if (place != map.identity && map.pairs_at[place] > 0) segments.push_back({0, place});
  }
  const auto pairs_of = [&](const Segment& segment) { return map.pairs_at[segment.place]; };
  std::ranges::stable_sort(segments, {}, pairs_of);

  for (int first = 0; first < std::ssize(segments);) {
    Group group = {first, 0, 0};
    Index pairs = 0;
    for (; first < std::ssize(segments); ++first) {
      const Index rows = pairs_of(segments[first]);
      pairs += rows;
      if (100 * ((group.count + 1) * rows - pairs) > padding_percent * pairs) break;
      group = {group.first, group.count + 1, rows};
    }
    for (int i = group.first; i < first; ++i, grouping.rows += group.rows) {
      segments[i].start = grouping.rows;
    }
    grouping.groups.push_back(group);
  }
  return grouping;
}

}  // namespace quintet::detail::conv
