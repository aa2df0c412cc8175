// Checksums by warps, for a kernel of their own or for the first blocks of another.
#pragma once

#include <utility>

#include "backends/common/checksums.hpp"
#include "backends/common/prefetch.hpp"
#include "backends/cuda/common/launch.cuh"
#include "backends/cuda/common/warp.cuh"

namespace quintet::detail::cuda_backend {

static_assert(checksum_lanes == warp_lanes);

/// A whole warp asks for all that a chunk needs, so that it waits for memory once and not once for
/// each array.
__device__ __forceinline__ void prefetch_chunk(const ChecksumJob& job, Index chunk) {
  const MatrixWords& A = job.matrix;
  const Index element = chunk * checksum_chunk + lane_id() * checksum_turns;
  if (element < A.entries) prefetch_to_l2(A.columns + element * A.column_words);
  if (element < A.value_count) prefetch_to_l2(A.values + element * A.value_words);
  if (element < A.offset_count()) prefetch_to_l2(A.offsets + element * A.offset_words);
  if (lane_id() == 0) prefetch_to_l2(job.checksums + chunk);
}

/// Adds up the lanes' terms, each half for itself, and records or compares the result.
__device__ __forceinline__ void finish_by_warp(const ChecksumJob& job, Index chunk,
                                               std::uint64_t term) {
  const std::uint64_t pattern = warp_sum(static_cast<unsigned>(term));
  const std::uint64_t values = warp_sum(static_cast<unsigned>(term >> 32));
  if (lane_id() == 0) job.finish(chunk, pattern | values << 32);
}

/// A whole warp takes the job's `i`th chunk, if there is one.
template <bool MayBeTriangle = false>
__device__ __forceinline__ void checksum_by_warp(const ChecksumJob& job, Index i) {
  if (i >= job.count) return;
  const Index chunk = job.chunk(static_cast<int>(i));
  prefetch_chunk(job, chunk);
  finish_by_warp(job, chunk, lane_checksum<MayBeTriangle>(job.matrix, chunk, lane_id()));
}

/// A sample has a warp for each of its chunks.
__device__ __forceinline__ void compare_by_warps(const ChecksumJob& sample, int warp,
                                                 int /*warps*/) {
  checksum_by_warp(sample, warp);
}

/// Few warps stream through whole patterns, so that they use bandwidth which a kernel leaves idle.
__device__ __forceinline__ void compare_by_warps(const ChecksumJobs& patterns, int chunk,
                                                 int warps) {
#pragma unroll 1
  for (const ChecksumJob& job : patterns.of) {
    const MatrixWords& A = job.matrix;
    // Most chunks are full, and have 32-bit columns and no offsets.
    const auto first_plain = static_cast<int>(ceil_div(A.offset_count(), checksum_chunk));
    const auto end_plain = static_cast<int>(A.column_words == 1 ? A.entries / checksum_chunk : 0);
#pragma unroll 1
    for (; chunk < job.count; chunk += warps) {
      if (const int ahead = chunk + 2 * warps; ahead < job.count) prefetch_chunk(job, ahead);
      const std::uint64_t hash = first_plain <= chunk && chunk < end_plain
                                     ? lane_hash(A.columns + Index{chunk} * checksum_chunk, 1, 0,
                                                 lane_id(), [](int /*i*/) { return true; })
                                     : lane_pattern_hash(A, chunk, lane_id());
      finish_by_warp(job, chunk, join_hashes(hash, 0));
    }
    chunk -= job.count;
  }
}

inline Index warps_for(const ChecksumJob& sample) { return sample.count; }

inline Index warps_for(const ChecksumJobs& patterns) {
  constexpr Index most_warps = 1024;
  return min(patterns.count(), most_warps);
}

/// Checksums that a kernel's first blocks compare while its others work. A launch of their own
/// would take as long as a small product.
template <class Jobs>
struct ChecksumBlocks {
  Jobs jobs;
  unsigned count;

  /// Takes the jobs from `pending`, if there are any, and adds their blocks to `grid`.
  static ChecksumBlocks take(Jobs* pending, Grid& grid) {
    if (pending == nullptr) return {{}, 0};
    const Index blocks = ceil_div(warps_for(*pending) * warp_lanes, grid.block_threads);
    grid.threads += blocks * grid.block_threads;
    return {std::exchange(*pending, {}), static_cast<unsigned>(blocks)};
  }

  /// Does this block's part, if it is one of them.
  __device__ __forceinline__ bool take_this_block() const {
    if (blockIdx.x >= count) return false;
    compare_by_warps(jobs, static_cast<int>(global_thread() / warp_lanes),
                     static_cast<int>(count * blockDim.x / warp_lanes));
    return true;
  }

  /// This block's number among the others.
  __device__ __forceinline__ Index other_block() const { return blockIdx.x - count; }
};

using SampleBlocks = ChecksumBlocks<ChecksumJob>;
using PatternBlocks = ChecksumBlocks<ChecksumJobs>;

}  // namespace quintet::detail::cuda_backend
