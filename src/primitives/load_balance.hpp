// Loops over uneven work that serve a CPU's few threads and a GPU's many alike.
#pragma once

#include <algorithm>

#include "backends/common/bits.hpp"
#include "primitives/atomics.hpp"
#include "primitives/parallel.hpp"

namespace quintet::detail {

/// A host's loop in which a thread that is done takes items from the others.
template <class Exec, class Body>
void for_each_stolen(const Exec& exec, const char* label, Index count, const Body& body) {
  if (count == 1) return for_each(exec, label, count, body);
  using Dynamic =
      Kokkos::RangePolicy<Exec, Kokkos::IndexType<Index>, Kokkos::Schedule<Kokkos::Dynamic>>;
  Kokkos::parallel_for(label, Dynamic(exec, 0, count).set_chunk_size(1), body);
}

/// Whether a thread that is done takes work from the others, or each keeps to its own share.
enum class Stealing { allowed, never };

/// The host form of a loop over uneven items: calls body(first, end) on ranges of equal work.
/// work_before(i) is that of the items before items[i], in entries.
template <class Exec, class Item, class WorkBefore, class Body>
void for_each_balanced(const Exec& exec, const char* label, const Item* items, Index count,
                       Index total_work, const WorkBefore& work_before, const Body& body,
                       Stealing stealing = Stealing::allowed) {
  // A long loop has several chunks a thread, so that a thread that memory holds up can be helped.
  constexpr Index least_chunk = 1 << 16;
  const Index most_each = stealing == Stealing::allowed ? 32 : 1;
  const Index threads = total_work < work_worth_a_region ? 1 : exec.concurrency();
  const Index chunks =
      threads == 1 ? 1
                   : threads * std::clamp(total_work / threads / least_chunk, Index{1}, most_each);
  const auto start_of = [=](Index chunk) -> Index {
    if (chunk == 0 || chunk == chunks) return chunk == 0 ? 0 : count;
    const Index work = total_work * chunk / chunks;
    const auto is_earlier = [&](const Item& item) { return work_before(&item - items) < work; };
    return std::partition_point(items, items + count, is_earlier) - items;
  };
  const auto run_chunk = [=](Index chunk) { body(start_of(chunk), start_of(chunk + 1)); };
  if (chunks == threads) return for_each(exec, label, chunks, run_chunk);
  for_each_stolen(exec, label, chunks, run_chunk);
}

template <class Body>
struct OneChunk {
  Index count;
  Index grain;
  Body body;

  KOKKOS_FUNCTION void operator()(Index chunk) const {
    body(Atomics{grain >= count}, chunk * grain, min(count, (chunk + 1) * grain));
  }
};

/// Cuts [0, count) into chunks, and calls body(atomics, first, end) on each. A GPU's thread takes
/// `gpu_grain` items, and a CPU's at least `host_grain`.
template <class Exec, class Body>
void for_each_grain(const Exec& exec, const char* label, Index count, Index gpu_grain,
                    Index host_grain, const Body& body) {
  if (count == 0) return;
  if constexpr (is_host<Exec>) {
    constexpr Index chunks_each = 16;  // so that a thread that is held up can be helped
    const Index threads = exec.concurrency();
    const Index grain = threads == 1 ? count : max(host_grain, count / threads / chunks_each);
    for_each_stolen(exec, label, ceil_div(count, grain), OneChunk<Body>{count, grain, body});
  } else {
    for_each(exec, label, ceil_div(count, gpu_grain), OneChunk<Body>{count, gpu_grain, body});
  }
}

template <class Body>
struct CountedChunks {
  const Index* count;
  Index grain;
  Index threads;
  Body body;

  KOKKOS_FUNCTION void operator()(Index thread) const {
    const Index end = *count;
    for (Index first = thread * grain; first < end; first += threads * grain) {
      body(Atomics(), first, min(end, first + grain));
    }
  }
};

/// The same for a count of at most `most`, which earlier kernels leave on the device.
template <class Exec, class Body>
void for_each_counted(const Exec& exec, const char* label, const Index* count, Index most,
                      Index gpu_grain, Index host_grain, const Body& body) {
  if constexpr (is_host<Exec>) {
    for_each_grain(exec, label, *count, gpu_grain, host_grain, body);
  } else {
    const Index threads = min<Index>(ceil_div(most, gpu_grain), exec.concurrency());
    for_each(exec, label, threads, CountedChunks<Body>{count, gpu_grain, threads, body});
  }
}

/// Segment i spans [starts[i], starts[i + 1]).
template <class Start>
struct Spans {
  const Start* starts;
  Index count;

  /// Calls visit(segment, from, to) on the parts of segments that lie in [first, end), which it
  /// gives as positions within the segment.
  template <class Visit>
  KOKKOS_FUNCTION void for_each_part(Index first, Index end, const Visit& visit) const {
    for (Index segment = segment_of(starts, count, first); first < end;) {
      const Index start = starts[segment];
      const Index stop = min<Index>(starts[segment + 1], end);
      visit(segment, first - start, stop - start);
      first = stop;
      // A search passes over any number of empty segments.
      ++segment;
      if (first < end && starts[segment + 1] == first) {
        segment += segment_of(starts + segment, count - segment, first);
      }
    }
  }
};

/// Finds the segments of rising positions, each from the one before. Any starts keep it in range.
struct SegmentCursor {
  Index segment = -1;

  template <class Start>
  KOKKOS_FUNCTION Index advance(const Start* starts, Index count, Index position) {
    Index reach = count;
    if (segment >= 0) {
      if (starts[segment + 1] > position) return segment;
      for (reach = 1; segment + reach < count && starts[segment + reach] <= position; reach *= 2) {
        segment += reach;
      }
    }
    segment = max(segment, Index{0});
    return segment += segment_of(starts + segment, min(reach, count - segment) - 1, position);
  }
};

template <class Cursor, class Body>
struct RisingChunk {
  Body body;

  KOKKOS_FUNCTION void operator()(const Atomics& /*atomics*/, Index first, Index end) const {
    Cursor cursor = {};
    for (Index i = first; i < end; ++i) body(i, cursor);
  }
};

template <class Cursor, class Body>
struct RisingItems {
  static constexpr int lanes = 32;

  Index count;
  Index turns;
  Body body;

  KOKKOS_FUNCTION void operator()(Index thread) const {
    Cursor cursor = {};
    const Index first = thread / lanes * (lanes * turns) + thread % lanes;
    const Index end = min(first + lanes * turns, count);
    for (Index i = first; i < end; i += lanes) body(i, cursor);
  }
};

/// Calls body(i, cursor) for each i below `count`. A thread takes rising items with one cursor, and
/// a GPU's neighbouring threads take neighbouring items.
template <class Cursor = SegmentCursor, class Exec, class Body>
void for_each_rising(const Exec& exec, const char* label, Index count, const Body& body) {
  if constexpr (is_host<Exec>) {
    constexpr Index items_worth_a_thread = 4096;
    for_each_grain(exec, label, count, 1, items_worth_a_thread, RisingChunk<Cursor, Body>{body});
  } else {
    using Items = RisingItems<Cursor, Body>;
    constexpr Index most_turns = 8;
    const Index turns = std::clamp(count / exec.concurrency(), Index{1}, most_turns);
    for_each(exec, label, ceil_div(count, Items::lanes * turns) * Items::lanes,
             Items{count, turns, body});
  }
}

template <class Offset, class Visit>
struct VisitEntry {
  const Offset* offsets;
  Index rows;
  Visit visit;

  KOKKOS_FUNCTION void operator()(Index k, SegmentCursor& cursor) const {
    visit(cursor.advance(offsets, rows, k), k);
  }
};

template <class Offset, class Visit>
struct VisitRow {
  const Offset* offsets;
  int lane_bits;
  Visit visit;

  KOKKOS_FUNCTION void operator()(Index thread) const {
    const Index row = thread >> lane_bits;
    const int lanes = 1 << lane_bits;
    const Index end = offsets[row + 1];
    for (Index k = offsets[row] + (thread & (lanes - 1)); k < end; k += lanes) visit(row, k);
  }
};

/// Calls visit(row, k) for each entry. Where no row is far longer than the rest, as the bound
/// `longest_row` tells, a few lanes take each. Otherwise threads search for their entries' rows.
template <class Exec, class Ordinal, class Offset, class Visit>
void for_each_entry(const Exec& exec, const char* label, const CsrPattern<Ordinal, Offset>& A,
                    [[maybe_unused]] Index longest_row, const Visit& visit) {
  if constexpr (!is_host<Exec>) {
    constexpr Index most_turns = 128;
    if (A.entries == 0) return;
    const int lane_bits = min(bits_for(ceil_div(2 * A.entries, 5 * A.rows)), 5);
    if (longest_row <= most_turns << lane_bits) {
      return for_each(exec, label, A.rows << lane_bits,
                      VisitRow<Offset, Visit>{A.offsets, lane_bits, visit});
    }
  }
  for_each_rising(exec, label, A.entries, VisitEntry<Offset, Visit>{A.offsets, A.rows, visit});
}

// The grains for items of segments that are each about one scattered access.
inline constexpr Index accesses_for_each_search = 4;
inline constexpr Index accesses_worth_a_thread = 2048;

/// for_each_grain on such items.
template <class Exec, class Body>
void for_each_even_chunk(const Exec& exec, const char* label, Index items, const Body& body) {
  for_each_grain(exec, label, items, accesses_for_each_search, accesses_worth_a_thread, body);
}

}  // namespace quintet::detail
