// The kernels of voxel sets and maps, generic and tuned. The search is Minuet's double-traversed
// binary search (Yang et al., EuroSys 2024): see backends/common/conv/search.hpp.
#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

#include "backends/common/conv/search.hpp"
#include "backends/common/conv/voxels.hpp"
#include "primitives/parallel.hpp"
#include "runtime/launch.hpp"

#ifdef KOKKOS_ENABLE_CUDA
#include "backends/cuda/conv/kernels.hpp"
#endif

namespace quintet::detail::conv::generic {

inline constexpr const char* quantise_label = "quintet::conv::quantise";
inline constexpr const char* numbering_label = "quintet::conv::number_voxels";
inline constexpr const char* forward_label = "quintet::conv::search_forward";
inline constexpr const char* tiling_label = "quintet::conv::tile_entries";

/// Finds the queries of each block and z-group, and cuts them into chunks.
template <class Exec>
void search_backward(const Exec& exec, const Search& search) {
  for_each(
      exec, "quintet::conv::search_backward", search.range_count, KOKKOS_LAMBDA(Index range) {
        const int z_groups = search.entries.z_groups.count();
        QueryChunk chunk =
            search.range_of(static_cast<int>(range / z_groups), static_cast<int>(range % z_groups));
        const int end = chunk.end_query;
        chunk.end_query = min(chunk.first_query + chunk_queries, end);
        search.chunks[range] = chunk;
        if (chunk.end_query == end) return;
        const auto later = static_cast<int>(ceil_div(end - chunk.end_query, chunk_queries));
        QueryChunk* next = search.chunks + search.range_count +
                           Kokkos::atomic_fetch_add(search.later_chunks, later);
        while (chunk.end_query < end) {
          chunk.first_query = chunk.end_query;
          chunk.end_query = min(chunk.first_query + chunk_queries, end);
          *next++ = chunk;
        }
      });
}

template <class Exec>
struct MapKernels {
  explicit MapKernels(Context<Exec>& given) : context(given) {}

  /// Returns the bounds of a few parts of the points. Waits for the instance.
  std::vector<Bounds> quantise(const Quantiser& quantiser) const;
  /// Returns their number. Waits for the instance.
  Index number_voxels(const Numbering& numbering) const;
  void search_forward(const Search& search) const;
  /// Fills `tiled`, in the order of `sorted` if it has one. Adds the pairs at each tap to
  /// `counts`, and after those the taps that tiles have to visit.
  void tile_entries(const MapEntries& entries, const SortedIndices& sorted,
                    const TiledEntries& tiled, Index* counts) const;

  Context<Exec>& context;
};

template <class Exec>
std::vector<Bounds> MapKernels<Exec>::quantise(const Quantiser& quantiser) const {
  constexpr Index most_parts = 8192;
  const Index count = quantiser.points.rows;
  const Index parts = std::min({count, Index{context.exec.concurrency()}, most_parts});
  auto* bounds = context.template temporary<Bounds>(parts);
  for_each(
      context.exec, quantise_label, parts, KOKKOS_LAMBDA(Index part) {
        bounds[part] = is_host<Exec>
                           ? quantiser.quantise(part * count / parts, (part + 1) * count / parts, 1)
                           : quantiser.quantise(part, count, parts);
      });
  return fetch(context.exec, bounds, parts);
}

template <class Exec>
Index MapKernels<Exec>::number_voxels(const Numbering& numbering) const {
  const SortedPoints sorted = numbering.sorted;
  return scan(
      context.exec, numbering_label, sorted.count,
      KOKKOS_LAMBDA(Index i) { return sorted.starts_voxel(i) ? 1 : 0; },
      KOKKOS_LAMBDA(Index i, Index earlier) {
        if (i < sorted.count)
          numbering.record(i, static_cast<int>(earlier), sorted.starts_voxel(i));
      });
}

template <class Exec>
void MapKernels<Exec>::search_forward(const Search& search) const {
  const Exec& exec = context.exec;
  constexpr std::size_t bytes = staged_keys * sizeof(Key);
  constexpr int team_size = is_host<Exec> ? 1 : 128;
  Kokkos::parallel_for(
      forward_label,
      Teams<Exec>(exec, static_cast<int>(search.most_chunks()), team_size)
          .set_scratch_size(0, Kokkos::PerTeam(bytes)),
      KOKKOS_LAMBDA(const Team<Exec>& team) {
        if (!search.has_chunk(team.league_rank())) return;
        const QueryChunk chunk = search.chunks[team.league_rank()];
        auto* staged = static_cast<Key*>(team.team_shmem().get_shmem(bytes));
        for (int i = team.team_rank(); i < staged_keys; i += team_size) {
          staged[i] = search.key_to_stage(chunk, i);
        }
        team.team_barrier();
        for (int query = chunk.first_query + team.team_rank(); query < chunk.end_query;
             query += team_size) {
          search.entries.at(chunk.z_group, query) =
              search.find(chunk, staged, search.outputs[query]);
        }
      });
}

template <class Exec>
void MapKernels<Exec>::tile_entries(const MapEntries& entries, const SortedIndices& sorted,
                                    const TiledEntries& tiled, Index* counts) const {
  const Exec& exec = context.exec;
  const int z_groups = entries.z_groups.count();
  if (tiled.order != nullptr) {
    for_each(
        exec, tiling_label, z_groups * entries.rows, KOKKOS_LAMBDA(Index i) {
          const int row = sorted.at(i % entries.rows);
          if (i < entries.rows) tiled.order[i] = row;
          tiled.entries.words[i] = entries.at(static_cast<int>(i / entries.rows), row);
        });
  }
  constexpr Index tiles_each = is_host<Exec> ? 64 : 4;  // between additions to the counts
  for_each(
      exec, tiling_label, ceil_div(tiled.tiles(), tiles_each) * z_groups,
      KOKKOS_LAMBDA(Index item) {
        const auto z_group = static_cast<int>(item % z_groups);
        const Index first = item / z_groups * tiles_each;
        int pairs[z_group_taps] = {};
        Index visits = 0;
        for (Index tile = first; tile < min(first + tiles_each, tiled.tiles()); ++tile) {
          MapEntry hits = 0;
          for (Index i = tile * tile_rows; i < min((tile + 1) * tile_rows, entries.rows); ++i) {
            const MapEntry entry = tiled.entries.at(z_group, i);
            hits |= entry & hit_bits;
            for (int step = 0; step < z_group_taps; ++step) pairs[step] += entry >> step & 1;
          }
          tiled.hits_of(z_group, tile) = static_cast<std::uint8_t>(hits);
          visits += popcount(hits);
        }
        for (int step = 0; step < z_group_taps; ++step) {
          if (pairs[step] == 0) continue;
          Kokkos::atomic_add(&counts[entries.z_groups.first_tap(z_group) + step],
                             Index{pairs[step]});
        }
        Kokkos::atomic_add(&counts[entries.z_groups.volume], visits);
      });
}

}  // namespace quintet::detail::conv::generic

namespace quintet::detail::conv {

template <class Exec>
struct TunedMapKernels;

#ifdef KOKKOS_ENABLE_CUDA
template <>
struct TunedMapKernels<Kokkos::Cuda> {
  explicit TunedMapKernels(Context<Kokkos::Cuda>& given) : context(given) {}

  std::vector<Bounds> quantise(const Quantiser& quantiser) const {
    return by_parts<Bounds>(generic::quantise_label, cuda_backend::quantise, quantiser,
                            quantiser.points.rows);
  }

  Index number_voxels(const Numbering& numbering) const {
    const auto counts = by_parts<int>(generic::numbering_label, cuda_backend::number_voxels,
                                      numbering, numbering.sorted.count);
    return std::reduce(counts.begin(), counts.end());
  }

  void search_forward(const Search& search) const {
    run_cuda(context.exec, generic::forward_label,
             [&](cudaStream_t stream) { return cuda_backend::search_forward(stream, search); });
  }

  void tile_entries(const MapEntries& entries, const SortedIndices& sorted,
                    const TiledEntries& tiled, Index* counts) const {
    run_cuda(context.exec, generic::tiling_label, [&](cudaStream_t stream) {
      return cuda_backend::tile_entries(stream, entries, sorted, tiled, counts);
    });
  }

  Context<Kokkos::Cuda>& context;

 private:
  /// The host combines what the blocks find, which spares them atomics and a cleared total.
  template <class Result, class Enqueue, class Job>
  std::vector<Result> by_parts(const char* label, Enqueue enqueue, const Job& job,
                               Index points) const {
    constexpr Index least_part = 1024;
    constexpr Index most_parts = 256;
    const Index parts = min(ceil_div(points, least_part), most_parts);
    auto* results = context.temporary<Result>(parts);
    run_cuda(context.exec, label,
             [&](cudaStream_t stream) { return enqueue(stream, job, results, parts); });
    return fetch(context.exec, results, parts);
  }
};
#endif

template <class Exec>
using MapKernels = BackendChoice<Exec, TunedMapKernels, generic::MapKernels>;

}  // namespace quintet::detail::conv
