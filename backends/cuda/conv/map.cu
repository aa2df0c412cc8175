// The tuned steps of a kernel map: the forward half of Minuet's binary search (Yang et al., EuroSys
// 2024), and the copy of the entries into tile order.
#include "backends/cuda/common/launch.cuh"
#include "backends/cuda/common/warp.cuh"
#include "backends/cuda/conv/kernels.hpp"

namespace quintet::detail::cuda_backend {
namespace {

using namespace conv;

constexpr int search_threads = 128;
constexpr int tiling_threads = 512;
constexpr int tiling_warps = tiling_threads / warp_lanes;
constexpr int warp_tiles = tiling_block_tiles / tiling_warps;

__global__ void __launch_bounds__(search_threads) search_kernel(const MapItems chunks) {
  __shared__ Key staged[staged_keys];
  const MapItems::Item item = chunks[blockIdx.x];
  const Search search = item.job.search;
  if (!search.has_chunk(item.index)) return;
  const QueryChunk chunk = search.chunks[item.index];
  if (chunk.first_query == chunk.end_query) return;
  // Load the queries first, so that their latency overlaps the staging of the block.
  constexpr int each = chunk_queries / search_threads;
  const int first = chunk.first_query + static_cast<int>(threadIdx.x);
  Key queries[each];
#pragma unroll
  for (int i = 0; i < each; ++i) {
    const int query = first + i * search_threads;
    queries[i] = query < chunk.end_query ? search.outputs[query] : 0;
  }
#pragma unroll
  for (int round = 0; round * search_threads < staged_keys; ++round) {
    const int i = round * search_threads + static_cast<int>(threadIdx.x);
    if (i < staged_keys) staged[i] = search.key_to_stage(chunk, i);
  }
  __syncthreads();
#pragma unroll
  for (int i = 0; i < each; ++i) {
    const int query = first + i * search_threads;
    if (query >= chunk.end_query) break;
    search.entries.at(chunk.z_group, query) = search.find(chunk, staged, queries[i]);
  }
}

/// A block serves a few tiles of one z-group. The z-groups come one after another, so that the
/// words which are read out of order stay in the cache.
__global__ void __launch_bounds__(tiling_threads)
    tiling_kernel(const MapItems blocks, SortedIndices sorted) {
  constexpr int tile_rounds = tile_rows / warp_lanes;
  constexpr int rounds = warp_tiles * tile_rounds;
  constexpr int visits = z_group_taps;  // its index in `totals`
  __shared__ unsigned totals[z_group_taps + 1];
  if (threadIdx.x <= visits) totals[threadIdx.x] = 0;

  const MapItems::Item item = blocks[blockIdx.x];
  const MapEntries entries = item.job.search.entries;
  const TiledEntries tiled = item.job.tiled;
  Index* counts = item.job.counts;
  sorted.words += item.job.first_sorted;
  const auto block = static_cast<unsigned>(item.index);
  const auto blocks_a_z_group = static_cast<unsigned>(ceil_div(tiled.tiles(), tiling_block_tiles));
  const auto z_group = static_cast<int>(block / blocks_a_z_group);
  const Index first_tile = global_thread(block % blocks_a_z_group) / warp_lanes * warp_tiles;
  const auto position = [&](int round) {
    return first_tile * tile_rows + round * warp_lanes + lane_id();
  };
  int rows[rounds];
  MapEntry words[rounds];
#pragma unroll
  for (int i = 0; i < rounds; ++i)
    rows[i] = position(i) < entries.rows ? sorted.at(position(i)) : absent;
#pragma unroll
  for (int i = 0; i < rounds; ++i) words[i] = rows[i] == absent ? 0 : entries.at(z_group, rows[i]);

  unsigned own[z_group_taps + 1] = {};
  unsigned hits = 0;
#pragma unroll
  for (int i = 0; i < rounds; ++i) {
    if (rows[i] != absent) tiled.entries.at(z_group, position(i)) = words[i];
    if (rows[i] != absent && z_group == 0) tiled.order[position(i)] = rows[i];
#pragma unroll
    for (int step = 0; step < z_group_taps; ++step) {
      const unsigned hit_rows = lanes_where((words[i] >> step & 1) != 0);
      own[step] += __popc(hit_rows);
      hits |= hit_rows == 0 ? 0 : 1U << step;
    }
    if ((i + 1) % tile_rounds != 0) continue;
    const Index tile = first_tile + i / tile_rounds;
    if (lane_id() == 0 && tile < tiled.tiles())
      tiled.hits_of(z_group, tile) = static_cast<std::uint8_t>(hits);
    own[visits] += __popc(hits);
    hits = 0;
  }

  __syncthreads();
#pragma unroll
  for (int i = 0; i <= visits; ++i) {
    if (lane_id() == 0) atomicAdd(&totals[i], own[i]);
  }
  __syncthreads();
  const int i = static_cast<int>(threadIdx.x);
  if (i <= visits && totals[i] > 0) {
    Index* count =
        counts + (i == visits ? entries.z_groups.volume : entries.z_groups.first_tap(z_group) + i);
    atomicAdd(reinterpret_cast<unsigned long long*>(count), totals[i]);
  }
}

}  // namespace

cudaError_t search_forward(cudaStream_t stream, const MapItems& chunks) {
  return launch(search_kernel, {chunks.count() * search_threads, search_threads}, stream, chunks);
}

cudaError_t tile_entries(cudaStream_t stream, const MapItems& blocks, const SortedIndices& sorted) {
  return launch(tiling_kernel, {blocks.count() * tiling_threads, tiling_threads}, stream, blocks,
                sorted);
}

}  // namespace quintet::detail::cuda_backend
