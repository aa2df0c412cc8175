// reg_hash (Liu et al., IJPP 2019) and global_hash: products are summed in a hash table with linear
// probing, and only the distinct columns are sorted.
#pragma once

#include "backends/common/spgemm/traversal.hpp"

namespace quintet::detail::spgemm {

/// At most half full, which keeps the longest probe of a thread group short.
QUINTET_FUNCTION int hash_bits_for(Index entries) {
  return bits_for(max<Index>(entries, thread_items)) + 1;
}

template <class Ordinal>
class HashTable {
 public:
  static constexpr Ordinal vacant = -1;

  QUINTET_FUNCTION HashTable(Ordinal* keys, int bits) : keys_(keys), bits_(bits) {}

  QUINTET_FUNCTION std::uint32_t slots() const { return 1U << bits_; }

  /// Returns the column's slot, and increments `claimed` if it is new. Operands that are not a
  /// plan's own can fill the table, and then get any slot.
  template <class Group>
  QUINTET_FUNCTION std::uint32_t insert(Ordinal column, int& claimed) const {
    Ordinal held = vacant;
    const std::uint32_t slot = probe(column, [&](Ordinal& key) {
      held = Group::claim(key, vacant, column);
      return held == vacant || held == column;
    });
    claimed += held == vacant ? 1 : 0;
    return slot;
  }

  /// Any slot for a column that is absent.
  QUINTET_FUNCTION std::uint32_t find(Ordinal column) const {
    return probe(column, [&](Ordinal key) { return key == column; });
  }

 private:
  /// The loop has one exit, so that a warp's threads reconverge after it.
  template <class Stops>
  QUINTET_FUNCTION std::uint32_t probe(Ordinal column, const Stops& stops) const {
    const std::uint32_t home = home_of(column);
    std::uint32_t slot = home;
    QUINTET_KEEP_LOOP
    for (bool goes_on = !stops(keys_[slot]); goes_on;) {
      slot = (slot + 1) & (slots() - 1);
      goes_on = !stops(keys_[slot]) && slot != home;
    }
    return slot;
  }

  /// Multiples of the golden ratio spread the evenly spaced columns of a stencil best.
  QUINTET_FUNCTION std::uint32_t home_of(Ordinal column) const {
    if constexpr (sizeof(Ordinal) == 8) {
      return static_cast<std::uint32_t>(column * 0x9e3779b97f4a7c15U >> (64 - bits_));
    } else {
      return static_cast<std::uint32_t>(column) * 0x9e3779b1U >> (32 - bits_);
    }
  }

  Ordinal* keys_;
  int bits_;
};

struct HashAccumulator {
  template <class Group, class Scalar, class Ordinal, class Offset>
  QUINTET_FUNCTION int operator()(const Group& group, const Job<Scalar, Ordinal, Offset>& job,
                                  const Row<Scalar, Ordinal, Offset>& row,
                                  const Scratch<Scalar, Ordinal>& scratch) const {
    Ordinal* keys = scratch.keys();
    Scalar* sums = scratch.values();
    const HashTable table(keys, min(hash_bits_for(row.size), bits_for(job.shape.capacity)));
    for (std::uint32_t slot = group.rank; slot < table.slots(); slot += group.size) {
      keys[slot] = table.vacant;
      if constexpr (has_values<Scalar>) sums[slot] = Scalar(0);
    }
    group.sync();

    int claimed = 0;
    traverse(group, job.factors, row, scratch.b_rows, job.shape.traversal,
             [&](Ordinal column, [[maybe_unused]] const auto& add_to) {
               [[maybe_unused]] const std::uint32_t slot =
                   table.template insert<Group>(column, claimed);
               if constexpr (has_values<Scalar>) add_to(sums[slot]);
             });
    if constexpr (has_values<Scalar>) {
      auto* sorted = scratch.template spare<Ordinal>();
      const int count = job.writes_columns
                            ? sort_columns(group, keys, table.slots(), row.size, sorted)
                            : row.size;
      for (int entry = group.rank; entry < count; entry += group.size) {
        const Ordinal column = job.writes_columns ? sorted[entry] : row.columns[entry];
        job.store(row, entry, column, sums[table.find(column)]);
      }
      return count;
    } else {
      return group.sum(claimed);
    }
  }

 private:
  /// Gathers up to `most` of the table's keys in `sorted`, and returns how many.
  template <class Group, class Ordinal>
  static QUINTET_FUNCTION int sort_columns(const Group& group, const Ordinal* keys,
                                           std::uint32_t slots, int most, Ordinal* sorted) {
    int mine = 0;
    for (std::uint32_t slot = group.rank; slot < slots; slot += group.size) {
      mine += keys[slot] >= 0 ? 1 : 0;
    }
    int count = 0;
    int next = group.scan(mine, count);
    const int end = min(next + mine, most);
    // A vacant slot's key is overwritten by the next, which avoids an unpredictable branch.
    for (std::uint32_t slot = group.rank; next < end; slot += group.size) {
      const Ordinal key = keys[slot];
      sorted[next] = key;
      next += key >= 0 ? 1 : 0;
    }
    group.sync();
    count = min(count, most);
    group.sort(sorted, count);
    return count;
  }
};

}  // namespace quintet::detail::spgemm
