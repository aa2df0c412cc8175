// reg_hash and global_hash: products are summed in a table with linear probing, and only the
// distinct columns are sorted.
#pragma once

#include "backends/common/spgemm/walk.hpp"

namespace quintet::detail::spgemm {

/// At most half full, which keeps the longest probe of a crew short.
QUINTET_FUNCTION int hash_bits_for(Index entries) {
  return bits_for(larger<Index>(entries, thread_items)) + 1;
}

template <class Ordinal>
class HashTable {
 public:
  static constexpr Ordinal vacant = -1;

  QUINTET_FUNCTION HashTable(Ordinal* keys, int bits) : keys_(keys), bits_(bits) {}

  QUINTET_FUNCTION std::uint32_t slots() const { return 1U << bits_; }

  /// The column's slot, which adds to `claimed` if it is new; slots() if the table is full, as
  /// operands that are not a plan's own can make it.
  template <class Crew>
  QUINTET_FUNCTION std::uint32_t insert(Ordinal column, int& claimed) const {
    const std::uint32_t home = home_of(column);
    std::uint32_t slot = home;
    do {
      const Ordinal held = Crew::claim(keys_[slot], vacant, column);
      claimed += held == vacant ? 1 : 0;
      if (held == vacant || held == column) return slot;
      slot = (slot + 1) & (slots() - 1);
    } while (slot != home);
    return slots();
  }

  /// slots() for a column that is absent.
  QUINTET_FUNCTION std::uint32_t find(Ordinal column) const {
    const std::uint32_t home = home_of(column);
    std::uint32_t slot = home;
    do {
      if (keys_[slot] == column) return slot;
      slot = (slot + 1) & (slots() - 1);
    } while (slot != home);
    return slots();
  }

 private:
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
  template <class Crew, class Scalar, class Ordinal, class Offset>
  QUINTET_FUNCTION int operator()(const Crew& crew, const Job<Scalar, Ordinal, Offset>& job,
                                  const Row<Scalar, Ordinal, Offset>& row,
                                  const Scratch<Scalar, Ordinal>& scratch) const {
    Ordinal* keys = scratch.keys();
    Scalar* sums = scratch.values();
    const HashTable table(keys, smaller(hash_bits_for(row.size), bits_for(job.shape.capacity)));
    for (std::uint32_t slot = crew.rank; slot < table.slots(); slot += crew.size) {
      keys[slot] = table.vacant;
      if constexpr (has_values<Scalar>) sums[slot] = Scalar(0);
    }
    crew.sync();

    int claimed = 0;
    walk(crew, job.factors, row, scratch.lists, job.shape.walk,
         [&](Ordinal column, [[maybe_unused]] const auto& add_to) {
           [[maybe_unused]] const std::uint32_t slot = table.template insert<Crew>(column, claimed);
           if constexpr (has_values<Scalar>) {
             if (slot < table.slots()) add_to(sums[slot]);
           }
         });
    if constexpr (has_values<Scalar>) {
      auto* sorted = scratch.template spare<Ordinal>();
      const int count =
          job.writes_columns ? sort_columns(crew, keys, table.slots(), row.size, sorted) : row.size;
      for (int entry = crew.rank; entry < count; entry += crew.size) {
        const Ordinal column = job.writes_columns ? sorted[entry] : row.columns[entry];
        const std::uint32_t slot = table.find(column);
        job.store(row, entry, column, slot < table.slots() ? sums[slot] : Scalar(0));
      }
      return count;
    } else {
      return crew.sum(claimed);
    }
  }

 private:
  /// Gathers up to `most` of the table's keys in `sorted`, and returns how many.
  template <class Crew, class Ordinal>
  static QUINTET_FUNCTION int sort_columns(const Crew& crew, const Ordinal* keys,
                                           std::uint32_t slots, int most, Ordinal* sorted) {
    int mine = 0;
    for (std::uint32_t slot = crew.rank; slot < slots; slot += crew.size) {
      mine += keys[slot] >= 0 ? 1 : 0;
    }
    int count = 0;
    int next = crew.scan(mine, count);
    const int end = smaller(next + mine, most);
    // A vacant slot's key is overwritten by the next, which spares a branch that is a coin's toss.
    for (std::uint32_t slot = crew.rank; next < end; slot += crew.size) {
      const Ordinal key = keys[slot];
      sorted[next] = key;
      next += key >= 0 ? 1 : 0;
    }
    crew.sync();
    count = smaller(count, most);
    crew.sort(sorted, count);
    return count;
  }
};

}  // namespace quintet::detail::spgemm
