// A graph as the searches read it. A vertex's neighbours are a run of items, each a word of a
// bitmap of the vertices: first its row of each tile of its strip, and then each edge that is in no
// tile. So one push and one pull serve tiled and plain graphs alike.
#pragma once

#include <quintet/detail/sparse_arrays.hpp>

#include "backends/common/bits.hpp"
#include "backends/common/pieces.hpp"

namespace quintet::detail::bfs {

/// Tiles of 32 x 32 bits, a word for each of the 32 vertices of their strip.
template <class Ordinal, class Offset>
struct BitTiles {
  Index count = 0;
  const Offset* strip_starts = nullptr;
  const Ordinal* strips = nullptr;
  const Ordinal* crosses = nullptr;  // the word of vertices that a tile's bits stand for
  const std::uint32_t* words = nullptr;
};

template <class Offset>
struct Neighbours {
  Offset first_tile;
  Offset tiles;
  Offset first_edge;
  Offset items;
};

template <class Ordinal>
struct Item {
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
    const Offset* strip = tiles.strip_starts + word_of(vertex);
    return {strip[0], strip[1] - strip[0], first, strip[1] - strip[0] + edges};
  }

  template <bool HasTiles = true>
  QUINTET_FUNCTION Item<Ordinal> item(Ordinal vertex, const Neighbours<Offset>& own,
                                      Index i) const {
    if (HasTiles && i < own.tiles) {
      const Index tile = own.first_tile + i;
      return {tiles.crosses[tile], tiles.words[tile * word_bits + (vertex & (word_bits - 1))]};
    }
    const Ordinal other = list.columns[own.first_edge + (HasTiles ? i - own.tiles : i)];
    return {static_cast<Ordinal>(word_of(other)), bit_of(other)};
  }
};

template <class Ordinal, class Offset>
struct Graph {
  Edges<Ordinal, Offset> out;
  Edges<Ordinal, Offset> in;  // only for an algorithm that sweeps or pulls
  /// The vertices that another has an edge to. A pull tries no others.
  const std::uint32_t* enterable = nullptr;
  /// Room for those of every vertex, since a search pushes each only once.
  Piece<Ordinal>* pieces = nullptr;
  Index piece_count = 0;

  QUINTET_FUNCTION Index vertices() const { return out.list.rows; }
};

}  // namespace quintet::detail::bfs
