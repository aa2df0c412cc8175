// A barrier of all blocks that also adds up a few numbers. Each total counts the arrivals in its
// own top bits, so that the one load which ends the wait brings it too.
#pragma once

#include "backends/cuda/common/grid_barrier_counters.hpp"
#include "backends/cuda/common/warp.cuh"

namespace quintet::detail::cuda_backend {

class GridBarrier {
 public:
  using Word = unsigned long long;
  static constexpr int arrival_shift = 52;
  static constexpr int most_blocks = (1 << (64 - arrival_shift)) - 1;

  __device__ explicit GridBarrier(GridBarrierCounters* counters) : counters_(counters) {}

  /// For all threads, with nothing to add up.
  __device__ __forceinline__ void wait_for_all() {
    __syncthreads();
    if (threadIdx.x < warp_lanes) arrive_and_sum(0);
    __syncthreads();
  }

  /// For a block's first warp, between two __syncthreads. Each of the first `barrier_sums` lanes
  /// brings a number, and gets the sum of that lane's over all blocks. `publishes` adds a release
  /// fence, which doubles the barrier's time: a block that wrote nothing for others needs none.
  __device__ __forceinline__ Index arrive_and_sum(Index own, bool publishes = true) {
    // Totals only grow, and barriers alternate between two sets. A block can reach the barrier
    // after next only once all have left this one.
    Word sum = 0;
    if (lane_id() < barrier_sums) {
      Word* total = &counters_->turns[turn_].totals[lane_id()];
      const Word arrival = (Word{1} << arrival_shift) + static_cast<Word>(own);
      if (publishes) {  // NOLINT(bugprone-branch-clone): it ignores asm's text
        asm volatile("red.release.gpu.global.add.u64 [%0], %1;" ::"l"(total), "l"(arrival)
                     : "memory");
      } else {
        asm volatile("red.relaxed.gpu.global.add.u64 [%0], %1;" ::"l"(total), "l"(arrival)
                     : "memory");
      }
      do {
        asm volatile("ld.acquire.gpu.global.u64 %0, [%1];" : "=l"(sum) : "l"(total) : "memory");
        sum -= before_;
      } while (sum >> arrival_shift != gridDim.x);
    }
    const Word after = before_ + sum;
    before_ = other_;
    other_ = after;
    turn_ ^= 1;
    return static_cast<Index>(sum & ((Word{1} << arrival_shift) - 1));
  }

 private:
  GridBarrierCounters* counters_;
  int turn_ = 0;
  Word before_ = 0;  // what this turn's total was after its last barrier
  Word other_ = 0;
};

}  // namespace quintet::detail::cuda_backend
