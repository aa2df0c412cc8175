// The steps of a kernel map that warps do better than portable code.
#include "backends/cuda/common/launch.cuh"
#include "backends/cuda/common/warp.cuh"
#include "backends/cuda/conv/kernels.hpp"

namespace quintet::detail::cuda_backend {
namespace {

using namespace conv;

constexpr int search_threads = 128;
constexpr int tiling_threads = 512;
constexpr int tiling_warps = tiling_threads / warp_lanes;
constexpr int warp_tiles = 2;

__global__ void __launch_bounds__(search_threads) search_kernel(Search search) {
  __shared__ Key staged[staged_keys];
  if (!search.has_piece(blockIdx.x)) return;
  const SearchPiece piece = search.pieces[blockIdx.x];
  if (piece.first_query == piece.end_query) return;
  // The queries are on their way while the block is staged.
  constexpr int each = piece_queries / search_threads;
  const int first = piece.first_query + static_cast<int>(threadIdx.x);
  Key queries[each];
#pragma unroll
  for (int i = 0; i < each; ++i) {
    const int query = first + i * search_threads;
    queries[i] = query < piece.end_query ? search.outputs[query] : 0;
  }
#pragma unroll
  for (int round = 0; round * search_threads < staged_keys; ++round) {
    const int i = round * search_threads + static_cast<int>(threadIdx.x);
    if (i < staged_keys) staged[i] = search.key_to_stage(piece, i);
  }
  __syncthreads();
#pragma unroll
  for (int i = 0; i < each; ++i) {
    const int query = first + i * search_threads;
    if (query >= piece.end_query) break;
    search.links.at(piece.run, query) = search.find(piece, staged, queries[i]);
  }
}

/// A block serves a few tiles of one run. The runs come one after another, so that the words which
/// are read out of order stay in the cache.
__global__ void __launch_bounds__(tiling_threads)
    tiling_kernel(Links links, SortedIndices sorted, TiledLinks tiled, unsigned blocks_a_run,
                  Index* counts) {
  constexpr int tile_rounds = tile_rows / warp_lanes;
  constexpr int rounds = warp_tiles * tile_rounds;
  constexpr int visits = longest_run;  // its place in `totals`
  __shared__ unsigned totals[longest_run + 1];
  if (threadIdx.x <= visits) totals[threadIdx.x] = 0;

  const auto run = static_cast<int>(blockIdx.x / blocks_a_run);
  const Index first_tile = global_thread(blockIdx.x % blocks_a_run) / warp_lanes * warp_tiles;
  const auto position = [&](int round) {
    return first_tile * tile_rows + round * warp_lanes + lane_id();
  };
  int rows[rounds];
  Link words[rounds];
#pragma unroll
  for (int i = 0; i < rounds; ++i)
    rows[i] = position(i) < links.rows ? sorted.at(position(i)) : absent;
#pragma unroll
  for (int i = 0; i < rounds; ++i) words[i] = rows[i] == absent ? 0 : links.at(run, rows[i]);

  unsigned own[longest_run + 1] = {};
  unsigned hits = 0;
#pragma unroll
  for (int i = 0; i < rounds; ++i) {
    if (rows[i] != absent) tiled.links.at(run, position(i)) = words[i];
    if (rows[i] != absent && run == 0) tiled.order[position(i)] = rows[i];
#pragma unroll
    for (int step = 0; step < longest_run; ++step) {
      const unsigned finders = lanes_where((words[i] >> step & 1) != 0);
      own[step] += __popc(finders);
      hits |= finders == 0 ? 0 : 1U << step;
    }
    if ((i + 1) % tile_rounds != 0) continue;
    const Index tile = first_tile + i / tile_rounds;
    if (lane_id() == 0 && tile < tiled.tiles())
      tiled.hits_of(run, tile) = static_cast<std::uint8_t>(hits);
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
    Index* count = counts + (i == visits ? links.runs.volume : links.runs.first_place(run) + i);
    atomicAdd(reinterpret_cast<unsigned long long*>(count), totals[i]);
  }
}

}  // namespace

cudaError_t search_forward(cudaStream_t stream, const Search& search) {
  return launch(search_kernel, {search.most_pieces() * search_threads, search_threads}, stream,
                search);
}

cudaError_t tile_links(cudaStream_t stream, const Links& links, const SortedIndices& sorted,
                       const TiledLinks& tiled, Index* counts) {
  const Index blocks_a_run = ceil_div(tiled.tiles(), tiling_warps * warp_tiles);
  return launch(tiling_kernel, {blocks_a_run * links.runs.count() * tiling_threads, tiling_threads},
                stream, links, sorted, tiled, static_cast<unsigned>(blocks_a_run), counts);
}

}  // namespace quintet::detail::cuda_backend
