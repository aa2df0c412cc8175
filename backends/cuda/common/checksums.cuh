#pragma once

#include "backends/common/checksums.hpp"
#include "backends/cuda/common/warp.cuh"

namespace quintet::detail::cuda_backend {

static_assert(checksum_lanes == warp_lanes);

/// A whole warp takes the job's `i`th chunk, if there is one.
__device__ __forceinline__ void checksum_by_warp(const ChecksumJob& job, Index i) {
  if (i >= job.count) return;
  const Index chunk = job.chunk(static_cast<int>(i));
  const std::uint64_t sum = group_sum(lane_checksum(job.matrix, chunk, lane_id()), warp_lanes);
  if (lane_id() == 0) job.finish(chunk, sum);
}

}  // namespace quintet::detail::cuda_backend
