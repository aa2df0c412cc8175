#pragma once

#include <cuda_runtime_api.h>

#include "backends/common/bfs/search.hpp"
#include "backends/cuda/common/grid_barrier_counters.hpp"

namespace quintet::detail::cuda_backend {

/// What the blocks of a search share. Each part has a line of the cache to itself.
struct SearchCounters {
  bfs::Progress single_block;  // by the first block alone
  GridBarrierCounters barrier;
  alignas(128) Index queued;
  alignas(128) Index segments;
};

/// The whole search, in one launch. `result` is in memory that the host reads.
template <class Ordinal, class Offset>
cudaError_t search(cudaStream_t stream, const bfs::Search<Ordinal, Offset>& job,
                   SearchCounters* counters, bfs::Progress* result);

}  // namespace quintet::detail::cuda_backend
