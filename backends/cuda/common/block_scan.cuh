// A block's prefix sums with few instructions. cub::BlockScan has every thread add up all the
// warps' sums, which takes a block of 1,024 threads most of a microsecond.
#pragma once

#include "backends/cuda/common/warp.cuh"

namespace quintet::detail::cuda_backend {

/// In shared memory, for a block of 32 warps. A __syncthreads must come between two scans.
class BlockScan {
 public:
  static constexpr int threads = warp_lanes * warp_lanes;

  /// Replaces each thread's counts by the sums of those before them, and returns the total.
  template <int Count>
  __device__ __forceinline__ int to_starts(int (&counts)[Count]) {
    const auto warp = static_cast<int>(threadIdx.x / warp_lanes);
    int own = 0;
    for (const int count : counts) own += count;
    const int end = lanes_where(own != 0) == 0 ? 0 : segmented_scan(own, 0);
    if (lane_id() == warp_lanes - 1) sums_[warp] = end;
    __syncthreads();
    const unsigned sum = sums_[lane_id()];
    int start = static_cast<int>(warp_sum(lane_id() < warp ? sum : 0)) + end - own;
    for (int& count : counts) {
      start += count;
      count = start - count;
    }
    return static_cast<int>(warp_sum(sum));
  }

 private:
  unsigned sums_[warp_lanes];
};

}  // namespace quintet::detail::cuda_backend
