// The state of one search, and what its steps do to a single vertex or word.
#pragma once

#include "backends/common/bfs/graph.hpp"
#include "backends/common/bfs/steps.hpp"

namespace quintet::detail::bfs {

template <class Ordinal>
struct Marks {
  std::uint32_t* visited = nullptr;
  /// The next two are brought up to date only before a sweep or a pull. `recent` is then what has
  /// been visited since the last time: the frontier, and perhaps earlier levels, which do no harm
  /// since all their neighbours are visited.
  std::uint32_t* settled = nullptr;
  std::uint32_t* recent = nullptr;
  Ordinal* queue = nullptr;  // level after level; no vertex enters twice

  QUINTET_FUNCTION void settle(Index word) const {
    const std::uint32_t now = visited[word];
    recent[word] = now & ~settled[word];
    settled[word] = now;
  }
};

/// Where a search writes down its first levels' sizes, for the model.
struct Trace {
  Level* levels = nullptr;
  Index capacity = 0;

  QUINTET_FUNCTION void append(const Progress& now) const {
    if (now.frontier.vertices > 0 && now.levels <= capacity) levels[now.levels - 1] = now.frontier;
  }
};

template <class Ordinal, class Offset>
struct Search {
  Graph<Ordinal, Offset> graph;
  Rates rates;
  Marks<Ordinal> marks;
  Sources<Ordinal> sources;
  DenseArray<Ordinal> levels;
  DenseArray<Ordinal> parents;
  Trace trace;

  QUINTET_FUNCTION Index source_count() const {
    return sources.listed.cols > 0 ? sources.listed.rows : 1;
  }

  QUINTET_FUNCTION Ordinal source(Index i) const {
    if (sources.listed.cols == 0) return static_cast<Ordinal>(sources.source);
    return sources.listed.data[i * sources.listed.row_stride];
  }

  QUINTET_FUNCTION Ordinal& level_of(Index vertex) const {
    return levels.data[vertex * levels.row_stride];
  }

  QUINTET_FUNCTION Ordinal& parent_of(Index vertex) const {
    return parents.data[vertex * parents.row_stride];
  }

  QUINTET_FUNCTION void record(Index vertex, Index level, Ordinal parent) const {
    level_of(vertex) = static_cast<Ordinal>(level);
    if (parents.cols > 0) parent_of(vertex) = parent;
  }

  QUINTET_FUNCTION void clear(Index vertex) const {
    record(vertex, -1, -1);
    if (bit_of(vertex) == 1) marks.visited[word_of(vertex)] = marks.settled[word_of(vertex)] = 0;
  }

  QUINTET_FUNCTION std::uint32_t pull_candidates(Index word) const {
    return graph.with_in_edges[word] & ~marks.settled[word];
  }

  /// The lowest of a mask's vertices that is in the frontier, or -1.
  QUINTET_FUNCTION Ordinal parent_in(const EdgeMask<Ordinal>& mask) const {
    const std::uint32_t hits = mask.bits & marks.recent[mask.word];
    return hits == 0 ? -1 : mask.lowest(hits);
  }

  QUINTET_FUNCTION bool is_worth_sweeping(Index tile) const {
    const auto& tiles = graph.in.tiles;
    return marks.recent[tiles.col_blocks[tile]] != 0 &&
           pull_candidates(tiles.row_blocks[tile]) != 0;
  }
};

}  // namespace quintet::detail::bfs
