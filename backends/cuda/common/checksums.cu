// A warp to each chunk.
#include "backends/cuda/common/checksums.cuh"
#include "backends/cuda/common/checksums.hpp"
#include "backends/cuda/common/launch.cuh"

namespace quintet::detail::cuda_backend {
namespace {

constexpr int checksum_block_threads = 256;

template <bool MayBeTriangle>
__global__ void __launch_bounds__(checksum_block_threads)
    checksums_kernel(const __grid_constant__ ChecksumJobs jobs) {
  wait_for_earlier_launches();
  Index i = global_thread() / warp_lanes;
  const ChecksumJob& job = jobs.locate(i);
  checksum_by_warp<MayBeTriangle>(job, i);
}

}  // namespace

cudaError_t run_checksums(cudaStream_t stream, const ChecksumJobs& jobs) {
  const bool is_triangle = jobs.of[0].matrix.used != UsedEntries::all;
  return launch(is_triangle ? checksums_kernel<true> : checksums_kernel<false>,
                {jobs.count() * warp_lanes, checksum_block_threads, 0, Start::early}, stream, jobs);
}

}  // namespace quintet::detail::cuda_backend
