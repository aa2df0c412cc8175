// Up to 64 searches at once, with a bit for each in a word for each vertex (MS-BFS, VLDB 2015).
//
// Every level visits all vertices, so this suits graphs of few levels. The levels are gathered in
// bit planes, and written out in one pass at the end.
#pragma once

#include <optional>

#include "backends/common/bfs/steps.hpp"
#include "primitives/load_balance.hpp"
#include "runtime/context.hpp"

namespace quintet::detail::bfs::each {

using Searches = std::uint64_t;

inline constexpr const char* label = "quintet::bfs::run_each";
inline constexpr int most_searches = 64;
inline constexpr int planes = 6;
/// A vertex's code in the planes is one more than its level.
inline constexpr int most_levels = (1 << planes) - 1;

/// A graph's edges in chunks of one size, with the vertex in whose list each starts.
template <class Ordinal, class Offset>
struct Chunks {
  CsrPattern<Ordinal, Offset> edges;
  int size = 0;
  Ordinal* vertices = nullptr;

  KOKKOS_FUNCTION Index count() const { return ceil_div(edges.entries, size); }

  /// Calls visit(vertex, first, end) on the parts of lists that a chunk has.
  template <class Visit>
  KOKKOS_FUNCTION void for_each_list(Index chunk, const Visit& visit) const {
    const Index end = min((chunk + 1) * size, edges.entries);
    SegmentCursor cursor = {vertices[chunk]};
    for (Index first = chunk * size; first < end;) {
      const Index vertex = cursor.advance(edges.offsets, edges.rows, first);
      const Index stop = min<Index>(edges.offsets[vertex + 1], end);
      visit(vertex, first, stop);
      first = stop;
    }
  }
};

template <class Exec, class Ordinal, class Offset>
Chunks<Ordinal, Offset> cut_into_chunks(Context<Exec>& context,
                                        const CsrPattern<Ordinal, Offset>& edges) {
  Chunks<Ordinal, Offset> chunks = {edges, is_host<Exec> ? 4096 : 16};
  chunks.vertices = context.template persistent<Ordinal>(label, chunks.count());
  for_each_rising(
      context.exec, label, chunks.count(), KOKKOS_LAMBDA(Index i, SegmentCursor & cursor) {
        chunks.vertices[i] =
            static_cast<Ordinal>(cursor.advance(edges.offsets, edges.rows, i * chunks.size));
      });
  return chunks;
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

  /// Follows a vertex's edges to those ends that have not yet seen all of its searches.
  template <class Ordinal>
  KOKKOS_FUNCTION void push(const Atomics& atomics, Searches searches, const Ordinal* ends,
                            Index count) const {
    for (Index k = 0; k < count && searches != 0; ++k) {
      if ((searches & ~atomics.peek(seen[ends[k]])) != 0) see(atomics, ends[k], searches);
    }
  }
};

struct Found {
  Index reached = 0;  // pairs of a search and a vertex
  Index edges = 0;    // that leave those vertices
  Index longest = 0;  // of their lists
  Searches searches = 0;

  KOKKOS_FUNCTION Found& operator+=(const Found& other) {
    return *this = {reached + other.reached, edges + other.edges, max(longest, other.longest),
                    searches | other.searches};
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
                  row_length(A, vertex), row_length(A, vertex), fresh};
      },
      all);
  fence(exec, label);
  return all;
}

template <class Exec, class Ordinal, class Offset>
void push(const Exec& exec, const Chunks<Ordinal, Offset>& out, const Marks& marks) {
  for_each_grain(
      exec, label, out.count(), 1, 1, KOKKOS_LAMBDA(const Atomics& atomics, Index from, Index to) {
        for (Index chunk = from; chunk < to; ++chunk) {
          out.for_each_list(chunk, [&](Index vertex, Index first, Index end) {
            marks.push(atomics, marks.frontier[vertex], out.edges.columns + first, end - first);
          });
        }
      });
}

template <class Exec, class Ordinal, class Offset>
void push_short_lists(const Exec& exec, const CsrPattern<Ordinal, Offset>& A, const Marks& marks) {
  constexpr Index vertices_worth_a_thread = 4096;
  for_each_grain(
      exec, label, A.rows, 1, vertices_worth_a_thread,
      KOKKOS_LAMBDA(const Atomics& atomics, Index first, Index end) {
        for (Index vertex = first; vertex < end; ++vertex) {
          if (const Searches searches = marks.frontier[vertex]; searches != 0) {
            marks.push(atomics, searches, A.columns + A.offsets[vertex], row_length(A, vertex));
          }
        }
      });
}

/// A vertex stops once it has heard of all the `live` searches.
template <class Exec, class Ordinal, class Offset>
void pull(const Exec& exec, const Chunks<Ordinal, Offset>& in, const Marks& marks, Searches live) {
  constexpr int depth = 4;  // loads in flight
  for_each_grain(
      exec, label, in.count(), 1, 1, KOKKOS_LAMBDA(const Atomics& atomics, Index from, Index to) {
        for (Index chunk = from; chunk < to; ++chunk) {
          in.for_each_list(chunk, [&](Index vertex, Index first, Index end) {
            const Searches wanted = live & ~atomics.peek(marks.seen[vertex]);
            Searches heard = 0;
            for (Index k = first; k < end && (wanted & ~heard) != 0; k += depth) {
              for (int i = 0; i < depth; ++i) {
                heard |= marks.frontier[in.edges.columns[min(k + i, end - 1)]];
              }
            }
            if ((wanted & heard) != 0) marks.see(atomics, vertex, heard);
          });
        }
      });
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
      : out_(cut_into_chunks(context, out)),
        in_(in.offsets == out.offsets ? out_ : cut_into_chunks(context, in)),
        marks_{out.rows} {
    std::tie(marks_.seen, marks_.settled, marks_.frontier, marks_.codes) =
        context.template persistent_together<Searches, Searches, Searches, Searches>(
            label, out.rows, out.rows, out.rows, planes * out.rows);
  }

  /// Writes nothing, and returns nothing, if a search has too many levels for the planes.
  std::optional<Progress> search(const Exec& exec, const DenseArray<const Ordinal>& sources,
                                 const DenseArray<Ordinal>& levels) const {
    constexpr Index pulls_a_push = 4;  // edges that take the same time
    constexpr Index short_list = 48;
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
        pull(exec, in_, marks_, found.searches);
      } else {
        found.longest <= short_list ? push_short_lists(exec, out_.edges, marks_)
                                    : push(exec, out_, marks_);
      }
    }
    return std::nullopt;
  }

 private:
  Chunks<Ordinal, Offset> out_;
  Chunks<Ordinal, Offset> in_;
  Marks marks_;
};

}  // namespace quintet::detail::bfs::each
