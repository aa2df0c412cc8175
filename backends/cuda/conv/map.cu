// The steps of a kernel map that warps do better than portable code.
#include <cub/block/block_reduce.cuh>

#include "backends/cuda/common/launch.cuh"
#include "backends/cuda/common/warp.cuh"
#include "backends/cuda/conv/kernels.hpp"

namespace quintet::detail::cuda_backend {
namespace {

using namespace conv;

constexpr int quantise_threads = 512;
constexpr int search_threads = 128;
constexpr int tiling_threads = 256;
constexpr int tiling_warps = tiling_threads / warp_lanes;
/// Each block ends by adding to the same few counters, so there should not be many more than run
/// at once.
constexpr Index most_tiling_blocks = 2048;

__global__ void __launch_bounds__(quantise_threads)
    quantise_kernel(Quantiser quantiser, Bounds* bounds) {
  using Reduce = cub::BlockReduce<Bounds, quantise_threads>;
  __shared__ Reduce::TempStorage scratch;
  const Bounds own =
      quantiser.place(global_thread(), quantiser.points.rows, Index{gridDim.x} * blockDim.x);
  const Bounds all = Reduce(scratch).Reduce(own, [](Bounds a, const Bounds& b) {
    a.add(b);
    return a;
  });
  if (threadIdx.x == 0) bounds[blockIdx.x] = all;
}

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
  const Key shift = search.shift_of(piece.run);
  const int places = search.links.runs.size(piece.run);
  __syncthreads();
#pragma unroll
  for (int i = 0; i < each; ++i) {
    const int query = first + i * search_threads;
    if (query >= piece.end_query) break;
    search.links.at(piece.run, query) = search.find(piece, staged, queries[i] + shift, places);
  }
}

/// A block serves one run, and each of its warps a tile at a time.
__global__ void __launch_bounds__(tiling_threads)
    tiling_kernel(Links links, TiledLinks tiled, Index* counts) {
  constexpr int each = tile_rows / warp_lanes;
  constexpr int visits = longest_run;  // its place in `totals`
  __shared__ unsigned totals[longest_run + 1];
  if (threadIdx.x <= visits) totals[threadIdx.x] = 0;
  __syncthreads();

  const int runs = links.runs.count();
  const int run = static_cast<int>(blockIdx.x) % runs;
  const Index warps = Index{gridDim.x} / runs * tiling_warps;
  unsigned own[longest_run + 1] = {};
  for (Index tile = global_thread(blockIdx.x / runs) / warp_lanes; tile < tiled.tiles();
       tile += warps) {
    const Index first = tile * tile_rows + lane_id();
    Link words[each];
#pragma unroll
    for (int i = 0; i < each; ++i) {
      const Index position = first + i * warp_lanes;
      words[i] = position < links.rows ? links.at(run, tiled.order[position]) : 0;
    }
    unsigned hits = 0;
#pragma unroll
    for (int i = 0; i < each; ++i) {
      const Index position = first + i * warp_lanes;
      if (position < links.rows) tiled.links.at(run, position) = words[i];
#pragma unroll
      for (int step = 0; step < longest_run; ++step) {
        const unsigned finders = lanes_where((words[i] >> step & 1) != 0);
        own[step] += __popc(finders);
        hits |= finders == 0 ? 0 : 1U << step;
      }
    }
    own[visits] += __popc(hits);
    if (lane_id() == 0) tiled.hits[tile * runs + run] = static_cast<std::uint8_t>(hits);
  }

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

cudaError_t quantise(cudaStream_t stream, const Quantiser& quantiser, Bounds* bounds, Index parts) {
  return launch(quantise_kernel, {parts * quantise_threads, quantise_threads}, stream, quantiser,
                bounds);
}

cudaError_t search_forward(cudaStream_t stream, const Search& search) {
  return launch(search_kernel, {search.most_pieces() * search_threads, search_threads}, stream,
                search);
}

cudaError_t tile_links(cudaStream_t stream, const Links& links, const TiledLinks& tiled,
                       Index* counts) {
  const int runs = links.runs.count();
  const Index blocks_a_run =
      smaller(ceil_div(tiled.tiles(), tiling_warps), ceil_div(most_tiling_blocks, runs));
  return launch(tiling_kernel, {blocks_a_run * runs * tiling_threads, tiling_threads}, stream,
                links, tiled, counts);
}

}  // namespace quintet::detail::cuda_backend
