#pragma once

#include "backends/common/bfs/search.hpp"
#include "primitives/atomics.hpp"

namespace quintet::detail::bfs::generic {

/// Visits vertices for one thread. It queues them `Room` at a time, since all threads share the
/// queue's end, which `all` counts with the items that leave the queued vertices.
template <int Room, class Ordinal, class Offset>
class Finder {
 public:
  KOKKOS_FUNCTION Finder(const Search<Ordinal, Offset>& job, Level* all, Index level,
                         const Atomics& atomics)
      : job_(job), all_(all), level_(level), atomics_(atomics) {}
  Finder(const Finder&) = delete;
  Finder& operator=(const Finder&) = delete;
  KOKKOS_FUNCTION ~Finder() { flush(); }

  /// Visits those of an item's vertices that no other thread has.
  KOKKOS_FUNCTION void claim(const Item<Ordinal>& item, Ordinal parent) {
    for (std::uint32_t bits = atomics_.set_bits(job_.marks.visited[item.word], item.bits);
         bits != 0; bits &= bits - 1) {
      const Ordinal vertex = item.lowest(bits);
      job_.record(vertex, level_, parent);
      items_ += job_.graph.out.of(vertex).items;
      found_[count_++] = vertex;
      if (count_ == Room) flush();
    }
  }

  KOKKOS_FUNCTION void claim(Index vertex, Ordinal parent) {
    claim({static_cast<Ordinal>(word_of(vertex)), bit_of(vertex)}, parent);
  }

  /// Follows a vertex's items from `first` to `end`.
  KOKKOS_FUNCTION void push(Ordinal vertex, const Neighbours<Offset>& own, Index first, Index end) {
    for (Index i = first; i < end; ++i) claim(job_.graph.out.item(vertex, own, i), vertex);
  }

 private:
  KOKKOS_FUNCTION void flush() {
    if (count_ == 0) return;
    Ordinal* queue = job_.marks.queue + atomics_.reserve(all_->vertices, count_);
    atomics_.reserve(all_->items, items_);
    for (int i = 0; i < count_; ++i) queue[i] = found_[i];
    count_ = 0;
    items_ = 0;
  }

  const Search<Ordinal, Offset>& job_;
  Level* all_;
  Index level_;
  Atomics atomics_;
  int count_ = 0;
  Index items_ = 0;
  Ordinal found_[Room];
};

}  // namespace quintet::detail::bfs::generic
