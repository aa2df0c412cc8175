// The kernels that give each row of a job to a thread group.
#pragma once

#include "backends/cuda/common/checksums.cuh"
#include "backends/cuda/common/launch.cuh"
#include "backends/cuda/spgemm/kernels.hpp"
#include "backends/cuda/spgemm/thread_groups.cuh"
#include "cuda_types.hpp"

namespace quintet::detail::cuda_backend {

template <class Job>
Start start_of(const Job& job) {
  return job.may_overlap ? Start::beside : Start::in_turn;
}

inline constexpr int most_subwarp_block_threads = 128;
inline constexpr int most_block_threads = 1024;

__device__ __forceinline__ std::byte* shared_memory() {
  extern __shared__ __align__(16) std::byte memory[];
  return memory;
}

/// The symbolic phase has no patterns to compare.
struct NoPatternBlocks {
  static NoPatternBlocks take(ChecksumJobs* /*pending*/, Grid& /*grid*/) { return {}; }
  __device__ __forceinline__ bool take_this_block() const { return false; }
  __device__ __forceinline__ Index other_block() const { return blockIdx.x; }
};

template <class Job>
using ChecksOf =
    std::conditional_t<spgemm::has_values<std::remove_pointer_t<decltype(Job::values)>>,
                       PatternBlocks, NoPatternBlocks>;

/// With a `FixedLanes` the compiler unrolls the shuffles, or for one lane drops them.
template <class Accumulator, int FixedLanes, class Job>
__global__ void __launch_bounds__(most_subwarp_block_threads)
    subwarp_kernel(const Job job, const __grid_constant__ ChecksOf<Job> checks) {
  const OverlapScope overlap;
  if (checks.take_this_block()) return;
  const Subwarp group(FixedLanes > 0 ? FixedLanes : job.shape.threads);
  const int lane_bits = countr_zero(group.size);
  const int group_bytes = job.shape.traversal_bytes + static_cast<int>(job.shape.table_bytes);
  std::byte* b_rows = shared_memory() + (threadIdx.x >> lane_bits) * group_bytes;
  spgemm::accumulate<Accumulator>(group, job, global_thread(checks.other_block()) >> lane_bits,
                                  b_rows, b_rows + job.shape.traversal_bytes);
}

template <class Accumulator, int MostThreads, class Job>
__global__ void __launch_bounds__(MostThreads)
    block_kernel(const Job job, const __grid_constant__ ChecksOf<Job> checks) {
  const OverlapScope overlap;
  if (checks.take_this_block()) return;
  std::byte* b_rows = shared_memory() + exchange_bytes;
  spgemm::accumulate<Accumulator>(WholeBlock(shared_memory()), job, checks.other_block(), b_rows,
                                  b_rows + job.shape.traversal_bytes);
}

template <class Accumulator, int FixedLanes = 0, class Job>
cudaError_t launch_on_subwarps(cudaStream_t stream, const Job& job) {
  const spgemm::Shape& shape = job.shape;
  const Index bytes =
      shape.block_threads / shape.threads * (shape.traversal_bytes + shape.table_bytes);
  Grid grid = {job.rows * shape.threads, shape.block_threads, static_cast<std::size_t>(bytes),
               start_of(job)};
  if (FixedLanes == 1 && bytes > 0) {
    // Each thread rereads the cache lines of its rows of B, and more threads would evict them.
    constexpr int resident_threads = 768;
    if (const auto status =
            favour_cache(subwarp_kernel<Accumulator, FixedLanes, Job>, grid, resident_threads))
      return status;
  }
  const auto checks = ChecksOf<Job>::take(job.pending_checks, grid);
  return launch(subwarp_kernel<Accumulator, FixedLanes, Job>, grid, stream, job, checks);
}

template <class Accumulator, int MostThreads = most_block_threads, class Job>
cudaError_t launch_on_blocks(cudaStream_t stream, const Job& job) {
  const spgemm::Shape& shape = job.shape;
  const Index bytes = exchange_bytes + shape.traversal_bytes + shape.table_bytes;
  Grid grid = {job.rows * shape.threads, shape.threads, static_cast<std::size_t>(bytes),
               start_of(job)};
  const auto checks = ChecksOf<Job>::take(job.pending_checks, grid);
  return launch(block_kernel<Accumulator, MostThreads, Job>, grid, stream, job, checks);
}

template <class Accumulator, class Job>
cudaError_t launch_on_groups(cudaStream_t stream, const Job& job) {
  if (job.shape.threads > warp_lanes) return launch_on_blocks<Accumulator>(stream, job);
  return launch_on_subwarps<Accumulator>(stream, job);
}

}  // namespace quintet::detail::cuda_backend

/// Instantiates one of the functions of kernels.hpp, for counting and for every scalar type.
#define QUINTET_INSTANTIATE_JOB(Scalar, Ordinal, Offset) \
  template cudaError_t QUINTET_ACCUMULATOR(cudaStream_t, \
                                           const spgemm::Job<Scalar, Ordinal, Offset>&);
#define QUINTET_INSTANTIATE_COUNT(Ordinal, Offset) \
  QUINTET_INSTANTIATE_JOB(spgemm::NoValue, Ordinal, Offset)
#define QUINTET_INSTANTIATE_JOBS                        \
  QUINTET_FOR_ORDINAL_OFFSET(QUINTET_INSTANTIATE_COUNT) \
  QUINTET_FOR_SCALAR_ORDINAL_OFFSET(QUINTET_INSTANTIATE_JOB)
