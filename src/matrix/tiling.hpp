// Cuts a pattern into square tiles and a side list of the entries whose tiles are too sparse.
#pragma once

#include "matrix/tile_estimate.hpp"
#include "runtime/context.hpp"

namespace quintet::detail {

/// In temporary memory: a family copies what it keeps. Tiles are in block CSR order, and
/// a tile's entries row by row. A source is an entry's position in the original.
template <class Ordinal, class Offset>
struct Tiling {
  Index row_block_count;
  Index count;
  Index entries;                   // in tiles
  const Offset* row_block_starts;  // among the tiles
  const Ordinal* row_blocks;
  const Ordinal* col_blocks;         // of each tile
  const Offset* tile_starts;         // among the entries
  const std::uint16_t* coordinates;  // row << shift | column, within the tile
  const Offset* sources;
  CsrPattern<Ordinal, Offset> side;
  const Offset* side_sources;
};

/// Keeps the tiles that have at least `least_entries`. Waits for the context's instance.
template <class Exec, class Ordinal, class Offset>
Tiling<Ordinal, Offset> cut_into_tiles(Context<Exec>& context, const CsrPattern<Ordinal, Offset>& A,
                                       int shift, int least_entries);

/// Estimates from a sample what cut_into_tiles would find, which is the same for A's transpose.
template <class Exec, class Ordinal, class Offset>
TileEstimate estimate_tiles(Context<Exec>& context, const CsrPattern<Ordinal, Offset>& A,
                            int least_entries);

}  // namespace quintet::detail
