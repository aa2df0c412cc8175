#pragma once

#include "backends/common/bfs/search.hpp"
#include "primitives/atomics.hpp"

namespace quintet::detail::bfs::generic {

/// Visits vertices for one thread. It queues them `Room` at a time, since all threads share the
/// queue's end, which `all` counts with the masks that leave the queued vertices.
template <int Room, class Ordinal, class Offset>
class Visitor {
 public:
  KOKKOS_FUNCTION Visitor(const Search<Ordinal, Offset>& job, Level* all, Index level,
                          const Atomics& atomics)
      : job_(job), all_(all), level_(level), atomics_(atomics) {}
  Visitor(const Visitor&) = delete;
  Visitor& operator=(const Visitor&) = delete;
  KOKKOS_FUNCTION ~Visitor() { flush(); }

  /// Visits those of a mask's vertices that no other thread has.
  KOKKOS_FUNCTION void claim(const EdgeMask<Ordinal>& mask, Ordinal parent) {
    for (std::uint32_t bits = atomics_.set_bits(job_.marks.visited[mask.word], mask.bits);
         bits != 0; bits &= bits - 1) {
      const Ordinal vertex = mask.lowest(bits);
      job_.record(vertex, level_, parent);
      masks_ += job_.graph.out.of(vertex).masks;
      found_[count_++] = vertex;
      if (count_ == Room) flush();
    }
  }

  KOKKOS_FUNCTION void claim(Index vertex, Ordinal parent) {
    claim({static_cast<Ordinal>(word_of(vertex)), bit_of(vertex)}, parent);
  }

  /// Follows a vertex's masks from `first` to `end`.
  KOKKOS_FUNCTION void push(Ordinal vertex, const Neighbours<Offset>& own, Index first, Index end) {
    for (Index i = first; i < end; ++i) claim(job_.graph.out.mask(vertex, own, i), vertex);
  }

 private:
  KOKKOS_FUNCTION void flush() {
    if (count_ == 0) return;
    Ordinal* queue = job_.marks.queue + atomics_.reserve(all_->vertices, count_);
    atomics_.reserve(all_->masks, masks_);
    for (int i = 0; i < count_; ++i) queue[i] = found_[i];
    count_ = 0;
    masks_ = 0;
  }

  const Search<Ordinal, Offset>& job_;
  Level* all_;
  Index level_;
  Atomics atomics_;
  int count_ = 0;
  Index masks_ = 0;
  Ordinal found_[Room];
};

}  // namespace quintet::detail::bfs::generic
