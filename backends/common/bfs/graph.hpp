// A graph as the searches read it. A vertex's adjacency list is a list of edge masks, each one word
// of a bitmap of the vertices: first its row of each tile of its row block, and then a one-bit mask
// for each edge that is in no tile. So one push and one pull serve tiled and plain graphs alike,
// and with no tiles a count of masks is a count of edges.
#pragma once

#include <quintet/detail/sparse_arrays.hpp>

#include "backends/common/bits.hpp"
#include "backends/common/segments.hpp"

namespace quintet::detail::bfs {

/// Tiles of 32 x 32 bits, a word for each of the 32 vertices of their row block.
template <class Ordinal, class Offset>
struct BitTiles {
  Index count = 0;
  const Offset* row_block_starts = nullptr;
  const Ordinal* row_blocks = nullptr;
  const Ordinal* col_blocks = nullptr;  // the word of vertices that a tile's bits stand for
  const std::uint32_t* words = nullptr;
};

template <class Offset>
struct Neighbours {
  Offset first_tile;
  Offset tiles;
  Offset first_edge;
  Offset masks;
};

template <class Ordinal>
struct EdgeMask {
  Ordinal word;
  std::uint32_t bits;

  QUINTET_FUNCTION Ordinal lowest(std::uint32_t some) const {
    return word * word_bits + countr_zero(some);
  }
};

/// The edges that leave the vertices, or those that enter them.
template <class Ordinal, class Offset>
struct Edges {
  CsrPattern<Ordinal, Offset> list;
  BitTiles<Ordinal, Offset> tiles;

  /// `HasTiles` may be false only where there are none, or to leave them out.
  template <bool HasTiles = true>
  QUINTET_FUNCTION Neighbours<Offset> of(Ordinal vertex) const {
    const Offset first = list.offsets[vertex];
    const Offset edges = list.offsets[vertex + 1] - first;
    if (!HasTiles || tiles.count == 0) return {0, 0, first, edges};
    const Offset* row_block = tiles.row_block_starts + word_of(vertex);
    return {row_block[0], row_block[1] - row_block[0], first, row_block[1] - row_block[0] + edges};
  }

  template <bool HasTiles = true>
  QUINTET_FUNCTION EdgeMask<Ordinal> mask(Ordinal vertex, const Neighbours<Offset>& own,
                                          Index i) const {
    if (HasTiles && i < own.tiles) {
      const Index tile = own.first_tile + i;
      return {tiles.col_blocks[tile], tiles.words[tile * word_bits + (vertex & (word_bits - 1))]};
    }
    const Ordinal other = list.columns[own.first_edge + (HasTiles ? i - own.tiles : i)];
    return {static_cast<Ordinal>(word_of(other)), bit_of(other)};
  }
};

template <class Ordinal, class Offset>
struct Graph {
  Edges<Ordinal, Offset> out;
  Edges<Ordinal, Offset> in;  // only for an algorithm that sweeps or pulls
  /// A bitmap of the vertices that have an edge from another. A pull tries no others.
  const std::uint32_t* with_in_edges = nullptr;
  /// Room for the segments of every long adjacency list, since a search pushes each only once.
  RowSegment<Ordinal>* segments = nullptr;
  Index segment_count = 0;

  QUINTET_FUNCTION Index vertices() const { return out.list.rows; }
};

}  // namespace quintet::detail::bfs
