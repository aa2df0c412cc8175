// Atomic additions to one entry of C are serialised, and a long row often has a few entries that
// most of its rows of B add to. So a thread group sums the first entries to come in scratch, and
// adds each to the row once.
#pragma once

#include <cstddef>

#include "backends/common/host_device.hpp"

namespace quintet::detail::spgemm {

QUINTET_FUNCTION constexpr int sum_cache_bytes(int slots, Index scalar_bytes) {
  return slots * static_cast<int>(scalar_bytes + sizeof(int));
}

template <class Scalar, int Slots>
class SumCache {
 public:
  QUINTET_FUNCTION explicit SumCache(std::byte* memory)
      : sums_(reinterpret_cast<Scalar*>(memory)), entries_(reinterpret_cast<int*>(sums_ + Slots)) {}

  template <class Group>
  QUINTET_FUNCTION void clear(const Group& group) const {
    for (int slot = group.rank; slot < Slots; slot += group.size) {
      entries_[slot] = vacant;
      sums_[slot] = Scalar(0);
    }
    group.sync();
  }

  template <class Group>
  QUINTET_FUNCTION void add(Scalar* row, int entry, Scalar value) const {
    const unsigned slot = static_cast<unsigned>(entry) % Slots;
    const int held = Group::claim(entries_[slot], vacant, entry);
    if (held == vacant || held == entry) {
      Group::add(sums_[slot], value);
    } else {
      Group::add(row[entry], value);
    }
  }

  /// Needs a barrier after the last `add`.
  template <class Group>
  QUINTET_FUNCTION void flush(const Group& group, Scalar* row) const {
    for (int slot = group.rank; slot < Slots; slot += group.size) {
      if (entries_[slot] != vacant) Group::add(row[entries_[slot]], sums_[slot]);
    }
  }

 private:
  static constexpr int vacant = -1;

  Scalar* sums_;
  int* entries_;
};

}  // namespace quintet::detail::spgemm
