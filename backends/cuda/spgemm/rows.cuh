// The kernels that give each row of a job to a crew.
#pragma once

#include "backends/cuda/common/launch.cuh"
#include "backends/cuda/spgemm/crews.cuh"
#include "backends/cuda/spgemm/kernels.hpp"
#include "cuda_types.hpp"

namespace quintet::detail::cuda_backend {

template <class Job>
Start start_of(const Job& job) {
  return job.may_overlap ? Start::beside : Start::in_turn;
}

inline constexpr int most_lane_block_threads = 128;
inline constexpr int most_block_threads = 1024;

__device__ __forceinline__ std::byte* shared_memory() {
  extern __shared__ __align__(16) std::byte memory[];
  return memory;
}

/// With a `FixedLanes` the compiler unrolls the shuffles, or for one lane drops them.
template <class Accumulator, int FixedLanes, class Job>
__global__ void __launch_bounds__(most_lane_block_threads) lanes_kernel(const Job job) {
  const OverlapScope overlap;
  const Lanes crew(FixedLanes > 0 ? FixedLanes : job.shape.threads);
  const int lane_bits = countr_zero(crew.size);
  const int crew_bytes = job.shape.list_bytes + static_cast<int>(job.shape.table_bytes);
  std::byte* lists = shared_memory() + (threadIdx.x >> lane_bits) * crew_bytes;
  spgemm::accumulate<Accumulator>(crew, job, global_thread() >> lane_bits, lists,
                                  lists + job.shape.list_bytes);
}

template <class Accumulator, int MostThreads, class Job>
__global__ void __launch_bounds__(MostThreads) block_kernel(const Job job) {
  const OverlapScope overlap;
  std::byte* lists = shared_memory() + exchange_bytes;
  spgemm::accumulate<Accumulator>(WholeBlock(shared_memory()), job, blockIdx.x, lists,
                                  lists + job.shape.list_bytes);
}

template <class Accumulator, int FixedLanes = 0, class Job>
cudaError_t launch_on_lanes(cudaStream_t stream, const Job& job) {
  const spgemm::Shape& shape = job.shape;
  const Index bytes = shape.block_threads / shape.threads * (shape.list_bytes + shape.table_bytes);
  const Grid grid = {job.rows * shape.threads, shape.block_threads, static_cast<std::size_t>(bytes),
                     start_of(job)};
  if (FixedLanes == 1 && bytes > 0) {
    // Each thread comes back to the lines of its lists, and more threads would push those out.
    constexpr int resident_threads = 768;
    if (const auto status =
            favour_cache(lanes_kernel<Accumulator, FixedLanes, Job>, grid, resident_threads))
      return status;
  }
  return launch(lanes_kernel<Accumulator, FixedLanes, Job>, grid, stream, job);
}

template <class Accumulator, int MostThreads = most_block_threads, class Job>
cudaError_t launch_on_blocks(cudaStream_t stream, const Job& job) {
  const spgemm::Shape& shape = job.shape;
  const Index bytes = exchange_bytes + shape.list_bytes + shape.table_bytes;
  return launch(
      block_kernel<Accumulator, MostThreads, Job>,
      {job.rows * shape.threads, shape.threads, static_cast<std::size_t>(bytes), start_of(job)},
      stream, job);
}

template <class Accumulator, class Job>
cudaError_t launch_on_crews(cudaStream_t stream, const Job& job) {
  if (job.shape.threads > warp_lanes) return launch_on_blocks<Accumulator>(stream, job);
  return launch_on_lanes<Accumulator>(stream, job);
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
