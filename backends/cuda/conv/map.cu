// The tuned steps of a kernel map: the forward half of Minuet's binary search (Yang et al., EuroSys
// 2024), and the copy of the entries into tile order.
#include "backends/cuda/common/launch.cuh"
#include "backends/cuda/common/warp.cuh"
#include "backends/cuda/conv/kernels.hpp"

namespace quintet::detail::cuda_backend {
namespace {

using namespace conv;

constexpr int search_warps = 9;  // the z-groups of a 3 x 3 x 3 kernel
constexpr int search_threads = search_warps * warp_lanes;
constexpr int tiling_threads = 512;
constexpr int tiling_warps = tiling_threads / warp_lanes;
constexpr int warp_tiles = tiling_block_tiles / tiling_warps;

__device__ __forceinline__ void stage_block(const Search& search, int block, Key* staged) {
  for (auto i = static_cast<int>(threadIdx.x); i < staged_keys; i += blockDim.x)
    staged[i] = search.key_to_stage(block, i);
  __syncthreads();
}

/// `lanes` threads share the chunk. A thread's searches are independent, and so overlap.
template <int Each>
__device__ __forceinline__ void search_chunk(const Search& search, const QueryChunk& chunk,
                                             const Key* staged, int lane, int lanes) {
  for (int first = chunk.first_query + lane; first < chunk.end_query; first += Each * lanes) {
    MapEntry found[Each];
#pragma unroll
    for (int i = 0; i < Each; ++i) {
      found[i] =
          search.find(chunk, staged, search.outputs[min(first + i * lanes, chunk.end_query - 1)]);
    }
#pragma unroll
    for (int i = 0; i < Each; ++i) {
      if (first + i * lanes < chunk.end_query)
        search.entries.at(chunk.z_group, first + i * lanes) = found[i];
    }
  }
}

/// A block of inputs is staged once, and a warp takes the first chunk of each z-group. The later
/// chunks are few, and go to the blocks in turn.
__global__ void __launch_bounds__(search_threads) search_kernel(const MapItems blocks) {
  __shared__ Key staged[staged_keys];
  const MapItems::Item item = blocks[blockIdx.x];
  const Search search = item.job.search;
  const int z_groups = search.entries.z_groups.count();
  const Index end = search.range_count + *search.later_chunks;
  stage_block(search, static_cast<int>(item.index), staged);
  for (auto z_group = static_cast<int>(threadIdx.x / warp_lanes); z_group < z_groups;
       z_group += search_warps) {
    const QueryChunk chunk = search.chunks[item.index * z_groups + z_group];
    search_chunk<3>(search, chunk, staged, lane_id(), warp_lanes);
  }
  for (Index later = search.range_count + item.index; later < end;
       later += Search::blocks_of(search.input_count)) {
    const QueryChunk chunk = search.chunks[later];
    __syncthreads();
    stage_block(search, chunk.block, staged);
    search_chunk<2>(search, chunk, staged, static_cast<int>(threadIdx.x), search_threads);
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

cudaError_t search_forward(cudaStream_t stream, const MapItems& blocks) {
  return launch(search_kernel, {blocks.count() * search_threads, search_threads}, stream, blocks);
}

cudaError_t tile_entries(cudaStream_t stream, const MapItems& blocks, const SortedIndices& sorted) {
  return launch(tiling_kernel, {blocks.count() * tiling_threads, tiling_threads}, stream, blocks,
                sorted);
}

}  // namespace quintet::detail::cuda_backend
