// The single-block phase of a search: one block takes the first levels top-down for as long as they
// are narrow. A level is then a load, an atomic and two block barriers, with a thread for each edge
// or two.
#pragma once

#include "backends/common/bfs/search.hpp"
#include "backends/cuda/common/warp.cuh"

namespace quintet::detail::cuda_backend {

template <class Ordinal, class Offset>
struct SingleBlockMemory {
  struct Edge {
    Offset position;
    Ordinal from;
  };

  Edge edges[bfs::most_single_block_edges];  // that leave the frontier
  unsigned counts[2];                        // of even levels and of odd ones
};

/// For a graph with no tiles, and one source. All of a block's threads make each call.
template <int BlockThreads, class Ordinal, class Offset>
class SingleBlockPhase {
  static constexpr int depth = bfs::most_single_block_edges / BlockThreads;

 public:
  /// A vertex at the end of an edge, with its own edges unless another thread had it first.
  struct Discovery {
    bool is_new = false;
    Ordinal vertex = 0;
    Ordinal parent = 0;
    Offset first_edge = 0;
    unsigned edges = 0;  // up to too_many
  };

  __device__ SingleBlockPhase(const bfs::Search<Ordinal, Offset>& job,
                              SingleBlockMemory<Ordinal, Offset>& memory)
      : job_(job), memory_(memory) {}

  /// Stops at the first level that has too many edges or none, and returns its number. Its vertices
  /// are then marked as visited and in `discovered`, and the first thread's `progress` is up to it.
  __device__ __forceinline__ Ordinal run(bfs::Progress& progress) {
    if (threadIdx.x == 0) {
      memory_.counts[0] = 0;
      const Ordinal source = job_.source(0);
      discovered[0] = claim(true, source, source);
    }
    __syncthreads();
    for (Ordinal level = 0;; ++level) {
      const unsigned position = reserve_edges(memory_.counts[level & 1]);
      __syncthreads();
      const unsigned count = memory_.counts[level & 1];
      const unsigned edges = count & edges_mask;
      if (edges == 0 || edges >= too_many) return level;
      list_edges(level, position);
      if (threadIdx.x == 0) {
        memory_.counts[~level & 1] = 0;
        progress.advance({count >> edges_bits, edges});
        job_.trace.append(progress);
      }
      __syncthreads();
      follow_edges(edges);
    }
  }

  Discovery discovered[depth] = {};

 private:
  static constexpr unsigned too_many = bfs::most_single_block_edges + 1;
  // A count packs the edges in its low bits, and the vertices above them.
  static constexpr int edges_bits = 19;
  static constexpr unsigned edges_mask = (1U << edges_bits) - 1;
  static_assert(too_many * (BlockThreads / warp_lanes) <= edges_mask);

  /// The offsets are read whether or not the vertex is new, so as not to wait for the atomic.
  __device__ __forceinline__ Discovery claim(bool exists, Ordinal vertex, Ordinal parent) const {
    if (!exists) return {};
    const auto neighbours = job_.graph.out.template of<false>(vertex);
    const std::uint32_t before = atomicOr(job_.marks.visited + word_of(vertex), bit_of(vertex));
    const bool is_new = (before & bit_of(vertex)) == 0;
    const auto edges = static_cast<unsigned>(min<Offset>(neighbours.masks, too_many));
    return {is_new, vertex, parent, neighbours.first_edge, is_new ? edges : 0};
  }

  /// Returns the position of this thread's first.
  __device__ __forceinline__ unsigned reserve_edges(unsigned& count) const {
    unsigned edges = 0;
    unsigned vertices = 0;
#pragma unroll
    for (const Discovery& one : discovered) {
      edges += one.edges;
      vertices += __popc(lanes_where(one.is_new));
    }
    if (vertices == 0) return 0;
    const unsigned so_far = segmented_scan(edges, 0);
    constexpr int last_lane = warp_lanes - 1;
    const unsigned of_warp = vertices << edges_bits | min(so_far, +too_many);
    const unsigned before = lane_id() == last_lane ? atomicAdd(&count, of_warp) : 0;
    return (from_lane(before, last_lane) & edges_mask) + so_far - edges;
  }

  __device__ __forceinline__ void list_edges(Ordinal level, unsigned position) const {
#pragma unroll
    for (const Discovery& one : discovered) {
      if (one.is_new) job_.record(one.vertex, level, one.parent);
      for (unsigned i = 0; i < one.edges; ++i) {
        memory_.edges[position++] = {static_cast<Offset>(one.first_edge + i), one.vertex};
      }
    }
  }

  __device__ __forceinline__ void follow_edges(unsigned count) {
    Ordinal ends[depth] = {};
    Ordinal parents[depth] = {};
#pragma unroll
    for (int i = 0; i < depth; ++i) {
      if (const unsigned position = i * BlockThreads + threadIdx.x; position < count) {
        ends[i] = job_.graph.out.list.columns[memory_.edges[position].position];
        parents[i] = memory_.edges[position].from;
      }
    }
#pragma unroll
    for (int i = 0; i < depth; ++i) {
      discovered[i] = claim(i * BlockThreads + threadIdx.x < count, ends[i], parents[i]);
    }
  }

  const bfs::Search<Ordinal, Offset>& job_;
  SingleBlockMemory<Ordinal, Offset>& memory_;
};

}  // namespace quintet::detail::cuda_backend
