#pragma once

#include <cuda_runtime_api.h>

#include "backends/common/bfs/search.hpp"

namespace quintet::detail::cuda_backend {

/// The totals that one meeting of all blocks carries.
inline constexpr int meeting_totals = 3;

/// What the blocks of a search share. Each part has a line of the cache to itself.
struct SearchCounters {
  struct alignas(128) Meeting {
    unsigned long long totals[meeting_totals];
  };

  Meeting meetings[2];
  alignas(128) Index queued;
  alignas(128) Index pieces;
};

/// The whole search, in one launch. `result` is in memory that the host reads.
template <class Ordinal, class Offset>
cudaError_t search(cudaStream_t stream, const bfs::Search<Ordinal, Offset>& job,
                   SearchCounters* counters, bfs::Progress* result);

}  // namespace quintet::detail::cuda_backend
