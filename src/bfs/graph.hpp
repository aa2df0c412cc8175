// Builds what an algorithm reads: the out-edges, perhaps the in-edges, and perhaps their bit tiles.
#pragma once

#include "backends/common/bfs/graph.hpp"
#include "bfs/choice.hpp"
#include "matrix/copies.hpp"
#include "matrix/tiling.hpp"
#include "matrix/transpose.hpp"

namespace quintet::detail::bfs {

inline constexpr const char* graph_label = "quintet::bfs::graph";
static_assert(1 << tile_shift == word_bits);

template <class Ordinal, class Offset>
struct KeptGraph {
  Graph<Ordinal, Offset> graph;
  Level whole;  // the vertices that have in-edges, and all masks
};

/// For two patterns of one size.
template <class Exec, class Ordinal, class Offset>
bool are_equal(const Exec& exec, const CsrPattern<Ordinal, Offset>& A,
               const CsrPattern<Ordinal, Offset>& B) {
  return 0 ==
         reduce<Kokkos::Sum>(
             exec, graph_label, max(A.rows, A.entries), KOKKOS_LAMBDA(Index i, Index & unlike) {
               if (i < A.rows && A.offsets[i] != B.offsets[i]) unlike += 1;
               if (i < A.entries && A.columns[i] != B.columns[i]) unlike += 1;
             });
}

template <class Exec, class Ordinal, class Offset>
Edges<Ordinal, Offset> keep_tiles(Context<Exec>& context, const CsrPattern<Ordinal, Offset>& A) {
  const auto tiling = cut_into_tiles(context, A, tile_shift, least_tile_edges);
  auto* words = context.template persistent<std::uint32_t>(graph_label, tiling.count * word_bits);
  fill(context.exec, graph_label, tiling.count * word_bits, words, 0U);
  for_each(
      context.exec, graph_label, tiling.count, KOKKOS_LAMBDA(Index tile) {
        for (Index k = tiling.tile_starts[tile]; k < tiling.tile_starts[tile + 1]; ++k) {
          words[tile * word_bits + word_of(tiling.coordinates[k])] |= bit_of(tiling.coordinates[k]);
        }
      });
  return {persist(context, graph_label, tiling.side),
          {tiling.count,
           persist(context, graph_label, tiling.row_block_starts, tiling.row_block_count + 1),
           persist(context, graph_label, tiling.row_blocks, tiling.count),
           persist(context, graph_label, tiling.col_blocks, tiling.count), words}};
}

/// Marks the vertices that have an edge from another, and returns their number.
template <class Exec, class Ordinal, class Offset>
Index mark_in_edges(const Exec& exec, const CsrPattern<Ordinal, Offset>& in, std::uint32_t* bits) {
  return reduce<Kokkos::Sum>(
      exec, graph_label, words_for(in.rows), KOKKOS_LAMBDA(Index word, Index & count) {
        std::uint32_t found = 0;
        for (Index v = word * word_bits; v < min((word + 1) * word_bits, in.rows); ++v) {
          const Index length = row_length(in, v);
          if (length > 1 || (length == 1 && in.columns[in.offsets[v]] != v)) found |= bit_of(v);
        }
        bits[word] = found;
        count += popcount(found);
      });
}

template <class Exec, class Ordinal, class Offset>
void count_masks(const Exec& exec, KeptGraph<Ordinal, Offset>& kept) {
  const Edges<Ordinal, Offset> out = kept.graph.out;
  kept.whole.masks = out.list.entries + out.tiles.count * word_bits;
  kept.graph.segment_count = reduce<Kokkos::Sum>(
      exec, graph_label, out.list.rows, KOKKOS_LAMBDA(Index v, Index & sum) {
        sum += push_segments_of(out.of(static_cast<Ordinal>(v)).masks);
      });
}

/// Waits for the context's instance.
template <class Exec, class Ordinal, class Offset>
KeptGraph<Ordinal, Offset> make_graph(Context<Exec>& context, const CsrPattern<Ordinal, Offset>& A,
                                      const Traits& traits) {
  KeptGraph<Ordinal, Offset> kept = {{}, {A.rows}};
  auto& graph = kept.graph;
  graph.out = traits.has_tiles ? keep_tiles(context, A) : Edges<Ordinal, Offset>{A, {}};
  if (traits.needs_in_edges()) {
    const auto in = context.temporarily([&] { return transpose_pattern(context, A).pattern; });
    if (are_equal(context.exec, A, in)) {
      graph.in = graph.out;
    } else {
      graph.in = traits.has_tiles ? keep_tiles(context, in)
                                  : Edges<Ordinal, Offset>{persist(context, graph_label, in), {}};
    }
    auto* with_in_edges =
        context.template persistent<std::uint32_t>(graph_label, words_for(A.rows));
    kept.whole.vertices = mark_in_edges(context.exec, in, with_in_edges);
    graph.with_in_edges = with_in_edges;
  }
  count_masks(context.exec, kept);
  graph.segments =
      context.template persistent<RowSegment<Ordinal>>(graph_label, graph.segment_count);
  return kept;
}

}  // namespace quintet::detail::bfs
