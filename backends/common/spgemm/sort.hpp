// reg_sort (Liu et al., IJPP 2019), an expand-sort-compress accumulator: the products are expanded
// into scratch and sorted by column, and each run of one column is summed.
#pragma once

#include "backends/common/spgemm/traversal.hpp"

namespace quintet::detail::spgemm {

/// The stages of a bitonic sort that go through memory. Merges the sorted halves of each run of
/// `run` keys, down to tiles of `tile` keys that are bitonic and in order among themselves. Every
/// exchange puts the smaller key first, so keys past the end can be left out as though they were
/// the largest.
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

/// A key has the column in its high bits and the product's number in its low ones, so a run is
/// summed in the order of the traversal.
template <class Key>
struct SortAccumulator {
  template <class Group, class Scalar, class Ordinal, class Offset>
  QUINTET_FUNCTION int operator()(const Group& group, const Job<Scalar, Ordinal, Offset>& job,
                                  const Row<Scalar, Ordinal, Offset>& row,
                                  const Scratch<Scalar, Ordinal>& scratch) const {
    const auto capacity = static_cast<std::uint32_t>(job.shape.capacity);
    const int number_bits = has_values<Scalar> ? bits_for(capacity) : 0;
    const Key number_mask = (Key{1} << number_bits) - 1;
    Key* keys = scratch.template keys<Key>();
    Scalar* values = scratch.values();
    const auto visited =
        traverse_numbered(group, job.factors, row, scratch.b_rows, job.shape.traversal,
                          [&](Ordinal column, [[maybe_unused]] Scalar value, auto number) {
                            if (number >= capacity) return;
                            keys[number] = static_cast<Key>(column) << number_bits |
                                           (static_cast<Key>(number) & number_mask);
                            if constexpr (has_values<Scalar>) values[number] = value;
                          });
    const int count = static_cast<int>(visited < capacity ? visited : capacity);
    group.sort(keys, count);

    int done = 0;
    for (int first = 0; group.any(first < count); first += group.size) {
      int at = first + group.rank;
      Key key = at < count ? keys[at] : 0;
      const Key column = key >> number_bits;
      const bool starts_run = at < count && (at == 0 || keys[at - 1] >> number_bits != column);
      int runs = 0;
      [[maybe_unused]] const int entry = done + group.scan(starts_run, runs);
      done += runs;
      if constexpr (has_values<Scalar>) {
        if (!starts_run) continue;
        Scalar sum = values[min<Key>(key & number_mask, capacity - 1)];
        for (++at; at < count && (key = keys[at]) >> number_bits == column; ++at) {
          sum += values[min<Key>(key & number_mask, capacity - 1)];
        }
        job.store(row, entry, static_cast<Ordinal>(column), sum);
      }
    }
    return done;
  }
};

}  // namespace quintet::detail::spgemm
