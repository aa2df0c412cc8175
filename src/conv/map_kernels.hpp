// The kernels of voxel sets and maps, generic and tuned. The search is Minuet's double-traversed
// binary search (Yang et al., EuroSys 2024): see backends/common/conv/search.hpp.
#pragma once

#include <algorithm>
#include <vector>

#include "backends/common/conv/map_jobs.hpp"
#include "primitives/parallel.hpp"
#include "runtime/launch.hpp"

#ifdef KOKKOS_ENABLE_CUDA
#include "backends/cuda/conv/kernels.hpp"
#endif

namespace quintet::detail::conv {

struct MapJobs {
  std::vector<MapJob> on_host;
  MapJob* on_device;

  /// For a step in which a map has count_of(its job) items.
  template <class CountOf>
  MapItems items(const CountOf& count_of) const {
    MapItems all = {on_device, {}};
    Index end = 0;
    for (std::size_t i = 0; i < most_map_jobs; ++i) {
      all.ends[i] = end += i < on_host.size() ? count_of(on_host[i]) : 0;
    }
    return all;
  }
};

}  // namespace quintet::detail::conv

namespace quintet::detail::conv::generic {

inline constexpr const char* quantise_label = "quintet::conv::quantise";
inline constexpr const char* numbering_label = "quintet::conv::number_voxels";
inline constexpr const char* forward_label = "quintet::conv::search_forward";
inline constexpr const char* tiling_label = "quintet::conv::tile_entries";

/// Finds the queries of each block and z-group, and cuts them into chunks.
template <class Exec>
void search_backward(const Exec& exec, const MapJobs& jobs) {
  const MapItems ranges = jobs.items([](const MapJob& job) { return job.search.range_count; });
  for_each(
      exec, "quintet::conv::search_backward", ranges.count(), KOKKOS_LAMBDA(Index item) {
        const auto [job, number, range] = ranges[item];
        const Search search = job.search;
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
  void number_voxels(const Numbering& numbering) const;
  void search_forward(const MapJobs& jobs) const;
  /// Fills each map's tiles, in the order of `sorted` if they have one, and adds to its counts.
  void tile_entries(const MapJobs& jobs, const SortedIndices& sorted) const;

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
void MapKernels<Exec>::number_voxels(const Numbering& numbering) const {
  const SortedPoints sorted = numbering.sorted;
  scan(
      context.exec, numbering_label, sorted.count,
      KOKKOS_LAMBDA(Index i) { return sorted.starts_voxel(i) ? 1 : 0; },
      KOKKOS_LAMBDA(Index i, Index earlier) {
        if (i < sorted.count)
          numbering.record(i, static_cast<int>(earlier), sorted.starts_voxel(i));
      });
}

template <class Exec>
void MapKernels<Exec>::search_forward(const MapJobs& jobs) const {
  const MapItems chunks = jobs.items(
      [](const MapJob& job) { return job.keys != nullptr ? job.search.most_chunks() : 0; });
  if (chunks.count() == 0) return;
  const Exec& exec = context.exec;
  constexpr std::size_t bytes = staged_keys * sizeof(Key);
  constexpr int team_size = is_host<Exec> ? 1 : 128;
  Kokkos::parallel_for(
      forward_label,
      Teams<Exec>(exec, static_cast<int>(chunks.count()), team_size)
          .set_scratch_size(0, Kokkos::PerTeam(bytes)),
      KOKKOS_LAMBDA(const Team<Exec>& team) {
        const auto [job, number, index] = chunks[team.league_rank()];
        const Search search = job.search;
        if (!search.has_chunk(index)) return;
        const QueryChunk chunk = search.chunks[index];
        auto* staged = static_cast<Key*>(team.team_shmem().get_shmem(bytes));
        for (int i = team.team_rank(); i < staged_keys; i += team_size) {
          staged[i] = search.key_to_stage(chunk.block, i);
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
void MapKernels<Exec>::tile_entries(const MapJobs& jobs, const SortedIndices& sorted) const {
  const Exec& exec = context.exec;
  const MapItems words = jobs.items([](const MapJob& job) { return job.search.entries.count(); });
  for_each(
      exec, tiling_label, sorted.words == nullptr ? 0 : words.count(), KOKKOS_LAMBDA(Index item) {
        const auto [job, number, i] = words[item];
        const MapEntries& entries = job.search.entries;
        const int row = sorted.at(job.first_sorted + i % entries.rows);
        if (i < entries.rows) job.tiled.order[i] = row;
        job.tiled.entries.words[i] = entries.at(static_cast<int>(i / entries.rows), row);
      });
  constexpr Index tiles_each = is_host<Exec> ? 64 : 4;  // between additions to the counts
  const MapItems runs = jobs.items([](const MapJob& job) {
    return ceil_div(job.tiled.tiles(), tiles_each) * job.tiled.entries.z_groups.count();
  });
  for_each(
      exec, tiling_label, runs.count(), KOKKOS_LAMBDA(Index run) {
        const auto [job, number, item] = runs[run];
        const TiledEntries tiled = job.tiled;
        const MapEntries& entries = tiled.entries;
        Index* counts = job.counts;
        const int z_groups = entries.z_groups.count();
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

  /// The host combines what the blocks find, which spares them atomics and a cleared total.
  std::vector<Bounds> quantise(const Quantiser& quantiser) const {
    const Index parts = parts_of(quantiser.points.rows);
    auto* bounds = context.temporary<Bounds>(parts);
    run_cuda(context.exec, generic::quantise_label, [&](cudaStream_t stream) {
      return cuda_backend::quantise(stream, quantiser, bounds, parts);
    });
    return fetch(context.exec, bounds, parts);
  }

  void number_voxels(const Numbering& numbering) const {
    const Index parts = parts_of(numbering.sorted.count);
    auto* counts = context.temporary<int>(parts);
    run_cuda(context.exec, generic::numbering_label, [&](cudaStream_t stream) {
      return cuda_backend::number_voxels(stream, numbering, counts, parts);
    });
  }

  void search_forward(const MapJobs& jobs) const {
    const MapItems blocks = jobs.items([](const MapJob& job) {
      return job.keys != nullptr ? Search::blocks_of(job.search.input_count) : 0;
    });
    run_cuda(context.exec, generic::forward_label,
             [&](cudaStream_t stream) { return cuda_backend::search_forward(stream, blocks); });
  }

  void tile_entries(const MapJobs& jobs, const SortedIndices& sorted) const {
    const MapItems blocks = jobs.items([](const MapJob& job) {
      return ceil_div(job.tiled.tiles(), tiling_block_tiles) * job.tiled.entries.z_groups.count();
    });
    run_cuda(context.exec, generic::tiling_label, [&](cudaStream_t stream) {
      return cuda_backend::tile_entries(stream, blocks, sorted);
    });
  }

  Context<Kokkos::Cuda>& context;

 private:
  static Index parts_of(Index points) {
    constexpr Index least_part = 1024;
    constexpr Index most_parts = 256;
    return min(ceil_div(points, least_part), most_parts);
  }
};
#endif

template <class Exec, class Use>
void with_map_kernels(Context<Exec>& context, const Use& use) {
  with_backend<Exec, TunedMapKernels, generic::MapKernels>(context.backend, use, context);
}

}  // namespace quintet::detail::conv
