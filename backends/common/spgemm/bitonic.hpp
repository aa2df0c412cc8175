// The stages of a bitonic sort that go through memory. Every exchange puts the smaller key first,
// so keys past the end can be left out as though they were the largest.
#pragma once

#include "backends/common/host_device.hpp"

namespace quintet::detail::spgemm {

/// Merges the sorted halves of each run of `run` keys, down to tiles of `tile` keys that are
/// bitonic and in order among themselves.
template <class Group, class Key>
QUINTET_FUNCTION void merge_halves(const Group& group, Key* keys, std::uint32_t count,
                                   std::uint32_t run, std::uint32_t tile) {
  for (std::uint32_t distance = run / 2; distance >= tile; distance /= 2) {
    const std::uint32_t partner_bits = distance == run / 2 ? run - 1 : distance;
    for (std::uint32_t pair = group.rank;; pair += group.size) {
      const std::uint32_t low = 2 * pair - (pair & (distance - 1));
      if (low >= count) break;
      const std::uint32_t high = low ^ partner_bits;
      if (high >= count) continue;
      const Key a = keys[low];
      const Key b = keys[high];
      keys[low] = min(a, b);
      keys[high] = max(a, b);
    }
    group.sync();
  }
}

}  // namespace quintet::detail::spgemm
