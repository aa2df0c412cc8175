// A warp to each chunk.
#include "backends/cuda/common/checksums.cuh"
#include "backends/cuda/common/checksums.hpp"
#include "backends/cuda/common/launch.cuh"

namespace quintet::detail::cuda_backend {
namespace {

constexpr int checksum_block_threads = 256;

__global__ void __launch_bounds__(checksum_block_threads)
    checksums_kernel(const __grid_constant__ ChecksumJobs jobs, bool may_overlap) {
  if (!may_overlap) wait_for_earlier_launches();
  Index i = global_thread() / warp_lanes;
  const ChecksumJob& job = jobs.locate(i);
  checksum_by_warp(job, i);
  // So that the launches end in order.
  if (blockIdx.x == gridDim.x - 1) wait_for_earlier_launches();
}

}  // namespace

cudaError_t run_checksums(cudaStream_t stream, const ChecksumJobs& jobs, bool may_overlap) {
  return launch(checksums_kernel,
                {jobs.count() * warp_lanes, checksum_block_threads, 0, Start::early}, stream, jobs,
                may_overlap);
}

}  // namespace quintet::detail::cuda_backend
