// The portable kernels of a kernel map.
#pragma once

#include "backends/common/conv/search.hpp"
#include "core/parallel.hpp"

namespace quintet::detail::conv::generic {

inline constexpr const char* forward_label = "quintet::conv::search_forward";
inline constexpr const char* tiling_label = "quintet::conv::tile_links";

/// Finds the queries of each block and run, and cuts them into pieces.
template <class Exec>
void search_backward(const Exec& exec, const Search& search) {
  for_each(
      exec, "quintet::conv::search_backward", search.ranges(), KOKKOS_LAMBDA(Index range) {
        const auto block = static_cast<int>(range / search.links.runs.count());
        const auto run = static_cast<int>(range % search.links.runs.count());
        const Key shift = search.shift_of(run);
        int first = search.border(block, shift);
        const int end = search.border(block + 1, shift);
        search.pieces[range] = {block, run, first, smaller(first + piece_queries, end)};
        const int later = (end - first - 1) / piece_queries;
        if (later <= 0) return;
        SearchPiece* next =
            search.pieces + search.ranges() + Kokkos::atomic_fetch_add(search.later_pieces, later);
        for (first += piece_queries; first < end; first += piece_queries) {
          *next++ = {block, run, first, smaller(first + piece_queries, end)};
        }
      });
}

template <class Exec>
void search_forward(const Exec& exec, const Search& search) {
  constexpr std::size_t bytes = staged_keys * sizeof(Key);
  constexpr int team_size = is_host<Exec> ? 1 : 128;
  Kokkos::parallel_for(
      forward_label,
      Teams<Exec>(exec, static_cast<int>(search.most_pieces()), team_size)
          .set_scratch_size(0, Kokkos::PerTeam(bytes)),
      KOKKOS_LAMBDA(const Team<Exec>& team) {
        if (!search.has_piece(team.league_rank())) return;
        const SearchPiece piece = search.pieces[team.league_rank()];
        auto* staged = static_cast<Key*>(team.team_shmem().get_shmem(bytes));
        for (int i = team.team_rank(); i < staged_keys; i += team_size) {
          staged[i] = search.key_to_stage(piece, i);
        }
        team.team_barrier();
        const Key shift = search.shift_of(piece.run);
        const int places = search.links.runs.size(piece.run);
        for (int query = piece.first_query + team.team_rank(); query < piece.end_query;
             query += team_size) {
          search.links.at(piece.run, query) =
              search.find(piece, staged, search.outputs[query] + shift, places);
        }
      });
}

/// Fills `tiled` from its order. Adds the pairs at each place to `counts`, and after those the
/// places that tiles have to visit.
template <class Exec>
void tile_links(const Exec& exec, const Links& links, const TiledLinks& tiled, Index* counts) {
  const int runs = links.runs.count();
  if (tiled.order != nullptr) {
    for_each(
        exec, tiling_label, runs * links.rows, KOKKOS_LAMBDA(Index i) {
          tiled.links.words[i] =
              links.at(static_cast<int>(i / links.rows), tiled.order[i % links.rows]);
        });
  }
  constexpr Index tiles_each = is_host<Exec> ? 64 : 4;  // between additions to the counts
  for_each(
      exec, tiling_label, ceil_div(tiled.tiles(), tiles_each) * runs, KOKKOS_LAMBDA(Index item) {
        const auto run = static_cast<int>(item % runs);
        const Index first = item / runs * tiles_each;
        int pairs[longest_run] = {};
        Index visits = 0;
        for (Index tile = first; tile < smaller(first + tiles_each, tiled.tiles()); ++tile) {
          Link hits = 0;
          for (Index i = tile * tile_rows; i < smaller((tile + 1) * tile_rows, links.rows); ++i) {
            const Link link = tiled.links.at(run, i);
            hits |= link & hit_bits;
            for (int step = 0; step < longest_run; ++step) pairs[step] += link >> step & 1;
          }
          tiled.hits[tile * runs + run] = static_cast<std::uint8_t>(hits);
          visits += count_ones(hits);
        }
        for (int step = 0; step < longest_run; ++step) {
          if (pairs[step] == 0) continue;
          Kokkos::atomic_add(&counts[links.runs.first_place(run) + step], Index{pairs[step]});
        }
        Kokkos::atomic_add(&counts[links.runs.volume], visits);
      });
}

}  // namespace quintet::detail::conv::generic
