// Up to 64 searches at once, with a bit for each in a word for each vertex (MS-BFS, VLDB 2015).
//
// Every level visits all vertices, so this suits graphs of few levels. The levels are gathered in
// bit planes, and written out in one pass at the end.
#pragma once

#include <optional>

#include "backends/common/bfs/steps.hpp"
#include "backends/common/segments.hpp"
#include "primitives/load_balance.hpp"
#include "runtime/context.hpp"

namespace quintet::detail::bfs::each {

using Searches = std::uint64_t;

inline constexpr const char* label = "quintet::bfs::run_each";
inline constexpr int most_searches = 64;
inline constexpr int planes = 6;
/// A vertex's code in the planes is one more than its level.
inline constexpr int most_levels = (1 << planes) - 1;

/// A graph's edges as threads take them: the head of each list, and the rest in segments.
template <class Ordinal, class Offset>
struct Lists {
  CsrPattern<Ordinal, Offset> edges;
  int head = 0;       // edges
  int lane_bits = 0;  // for the threads that share a segment
  Index segment_count = 0;
  const RowSegment<Ordinal>* segments = nullptr;
};

template <class Exec, class Ordinal, class Offset>
Lists<Ordinal, Offset> cut_lists(Context<Exec>& context, const CsrPattern<Ordinal, Offset>& edges) {
  const int head = is_host<Exec> ? 4096 : 16;
  const int lane_bits = is_host<Exec> ? 0 : 2;
  const Index size = head << lane_bits;
  if (edges.offsets == nullptr) return {edges};
  auto* before = context.template temporary<Index>(edges.rows + 1);
  const Index count = offsets_from_sizes(
      context.exec, label, edges.rows, before, KOKKOS_LAMBDA(Index vertex) {
        return ceil_div(max(row_length(edges, vertex) - head, Index{0}), size);
      });
  auto* segments = context.template persistent<RowSegment<Ordinal>>(label, count);
  for_each_rising(
      context.exec, label, count, KOKKOS_LAMBDA(Index i, SegmentCursor & cursor) {
        const Index vertex = cursor.advance(before, edges.rows, i);
        const Index first = edges.offsets[vertex] + head + (i - before[vertex]) * size;
        segments[i] =
            RowSegment<Ordinal>{first, static_cast<Ordinal>(vertex),
                                static_cast<int>(min(edges.offsets[vertex + 1] - first, size))};
      });
  return {edges, head, lane_bits, count, segments};
}

/// Every `step`th among `count` of a vertex's edges.
template <class Ordinal>
struct Ends {
  const Ordinal* ends;
  int count;
  int step;
};

/// Visits the heads of the vertices for which `visit` has any searches, and then their segments.
template <class Exec, class Ordinal, class Offset, class Visit>
void for_each_list(const Exec& exec, const Lists<Ordinal, Offset>& lists, const Visit& visit) {
  constexpr Index vertices_worth_a_thread = 1024;
  const CsrPattern<Ordinal, Offset> A = lists.edges;
  for_each_grain(
      exec, label, A.rows, 1, vertices_worth_a_thread,
      KOKKOS_LAMBDA(const Atomics& atomics, Index first, Index end) {
        for (Index vertex = first; vertex < end; ++vertex) {
          const Searches searches = visit.searches_of(atomics, vertex);
          if (searches == 0) continue;
          const auto count = static_cast<int>(min<Index>(row_length(A, vertex), lists.head));
          visit(atomics, vertex, searches, Ends<Ordinal>{A.columns + A.offsets[vertex], count, 1});
        }
      });
  for_each_grain(
      exec, label, lists.segment_count << lists.lane_bits, 1, 1,
      KOKKOS_LAMBDA(const Atomics& atomics, Index first, Index end) {
        const int lanes = 1 << lists.lane_bits;
        for (Index i = first; i < end; ++i) {
          const RowSegment<Ordinal> part = lists.segments[i >> lists.lane_bits];
          const Searches searches = visit.searches_of(atomics, part.owner);
          const auto lane = static_cast<int>(i & (lanes - 1));
          if (searches == 0) continue;
          visit(atomics, part.owner, searches,
                Ends<Ordinal>{A.columns + part.first + lane, part.length - lane, lanes});
        }
      });
}

/// For each vertex, some of the searches.
struct Marks {
  Index vertices = 0;
  Searches* seen = nullptr;
  Searches* settled = nullptr;   // `seen`, as of the frontier's level
  Searches* frontier = nullptr;  // which found it at that level
  Searches* codes = nullptr;     // plane after plane

  KOKKOS_FUNCTION void see(const Atomics& atomics, Index vertex, Searches searches) const {
    if (atomics.is_alone) {
      seen[vertex] |= searches;
    } else {
      Kokkos::atomic_or(seen + vertex, searches);
    }
  }
};

/// Follows a vertex's edges to those ends that have not yet seen all of its searches.
struct Push {
  Marks marks;

  KOKKOS_FUNCTION Searches searches_of(const Atomics& /*atomics*/, Index vertex) const {
    return marks.frontier[vertex];
  }

  template <class Ordinal>
  KOKKOS_FUNCTION void operator()(const Atomics& atomics, Index /*vertex*/, Searches searches,
                                  const Ends<Ordinal>& list) const {
    for (int k = 0; k < list.count; k += list.step) {
      const Ordinal end = list.ends[k];
      if ((searches & ~atomics.peek(marks.seen[end])) != 0) marks.see(atomics, end, searches);
    }
  }
};

/// A vertex stops once it has heard of all the `live` searches, which for most is within its head.
struct Pull {
  Marks marks;
  Searches live;

  KOKKOS_FUNCTION Searches searches_of(const Atomics& atomics, Index vertex) const {
    return live & ~atomics.peek(marks.seen[vertex]);
  }

  template <class Ordinal>
  KOKKOS_FUNCTION void operator()(const Atomics& atomics, Index vertex, Searches wanted,
                                  const Ends<Ordinal>& list) const {
    constexpr int depth = 4;  // loads in flight
    Searches heard = 0;
    for (int k = 0; k < list.count && (wanted & ~heard) != 0; k += depth * list.step) {
      QUINTET_UNROLL
      for (int i = 0; i < depth; ++i) {
        const int at = k + i * list.step;
        heard |= marks.frontier[list.ends[at < list.count ? at : k]];
      }
    }
    if ((wanted & heard) != 0) marks.see(atomics, vertex, heard);
  }
};

struct Found {
  Index reached = 0;  // pairs of a search and a vertex
  Index edges = 0;    // that leave those vertices
  Searches searches = 0;

  KOKKOS_FUNCTION Found& operator+=(const Found& other) {
    return *this = {reached + other.reached, edges + other.edges, searches | other.searches};
  }
};

/// Makes what was seen since the last call the frontier, with `code`. Waits for `exec`.
template <class Exec, class Ordinal, class Offset>
Found settle(const Exec& exec, const CsrPattern<Ordinal, Offset>& A, const Marks& marks, int code) {
  Found all;
  Kokkos::parallel_reduce(
      label, Range<Exec>(exec, 0, A.rows),
      KOKKOS_LAMBDA(Index vertex, Found & found) {
        const Searches seen = marks.seen[vertex];
        const Searches fresh = code == 1 ? seen : seen & ~marks.settled[vertex];
        marks.frontier[vertex] = fresh;
        if (fresh != 0 || code == 1) marks.settled[vertex] = seen;
        Searches* word = marks.codes + vertex;
        for (int bit = 1; bit <= code; bit *= 2, word += marks.vertices) {
          if (bit == code) {
            *word = fresh;  // the plane's first use
          } else if ((code & bit) != 0 && fresh != 0) {
            *word |= fresh;
          }
        }
        if (fresh == 0) return;
        found += {popcount(static_cast<std::uint32_t>(fresh)) +
                      popcount(static_cast<std::uint32_t>(fresh >> word_bits)),
                  row_length(A, vertex), fresh};
      },
      all);
  fence(exec, label);
  return all;
}

template <class Exec, class Ordinal>
void write_levels(const Exec& exec, const Marks& marks, int used_planes,
                  const DenseArray<Ordinal>& levels) {
  // A GPU's neighbouring threads write neighbours in memory.
  const int lane_bits = !is_host<Exec> && levels.col_stride < levels.row_stride ? 3 : 0;
  for_each(
      exec, label, levels.rows << lane_bits, KOKKOS_LAMBDA(Index thread) {
        const Index vertex = thread >> lane_bits;
        const int lanes = 1 << lane_bits;
        Searches words[planes];
        for (int plane = 0; plane < planes; ++plane) {
          words[plane] = plane < used_planes ? marks.codes[plane * marks.vertices + vertex] : 0;
        }
        for (auto search = static_cast<int>(thread & (lanes - 1)); search < levels.cols;
             search += lanes) {
          int code = 0;
          for (int plane = 0; plane < planes; ++plane) {
            code |= static_cast<int>(words[plane] >> search & 1) << plane;
          }
          levels.data[vertex * levels.row_stride + search * levels.col_stride] = code - 1;
        }
      });
}

template <class Exec, class Ordinal>
void start(const Exec& exec, const Marks& marks, const DenseArray<const Ordinal>& sources) {
  fill(exec, label, marks.vertices, marks.seen, Searches{0});
  for_each(
      exec, label, sources.rows, KOKKOS_LAMBDA(Index i) {
        marks.see(Atomics(), sources.data[i * sources.row_stride], Searches{1} << i);
      });
}

/// A graph and its marks.
template <class Exec, class Ordinal, class Offset>
class Group {
 public:
  /// With no offsets in `in`, every level is pushed.
  Group(Context<Exec>& context, const CsrPattern<Ordinal, Offset>& out,
        const CsrPattern<Ordinal, Offset>& in)
      : out_(cut_lists(context, out)),
        in_(in.offsets == out.offsets ? out_ : cut_lists(context, in)),
        marks_{out.rows} {
    std::tie(marks_.seen, marks_.settled, marks_.frontier, marks_.codes) =
        context.template persistent_together<Searches, Searches, Searches, Searches>(
            label, out.rows, out.rows, out.rows, planes * out.rows);
  }

  /// Writes nothing, and returns nothing, if a search has too many levels for the planes.
  std::optional<Progress> search(const Exec& exec, const DenseArray<const Ordinal>& sources,
                                 const DenseArray<Ordinal>& levels) const {
    constexpr Index pulls_a_push = 4;  // edges that take the same time
    start(exec, marks_, sources);
    Progress all;
    for (int code = 1; code <= most_levels; ++code) {
      const Found found = settle(exec, out_.edges, marks_, code);
      if (found.reached == 0) {
        write_levels(exec, marks_, bits_for(code), levels);
        return all;
      }
      all.advance({found.reached, found.edges});
      if (in_.edges.offsets != nullptr && found.edges * pulls_a_push > in_.edges.entries) {
        for_each_list(exec, in_, Pull{marks_, found.searches});
      } else {
        for_each_list(exec, out_, Push{marks_});
      }
    }
    return std::nullopt;
  }

 private:
  Lists<Ordinal, Offset> out_;
  Lists<Ordinal, Offset> in_;
  Marks marks_;
};

}  // namespace quintet::detail::bfs::each
