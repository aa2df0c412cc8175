// How the SpMV kernels are launched.
#pragma once

#include "backends/cuda/common/checksums.cuh"
#include "backends/cuda/common/launch.cuh"
#include "backends/cuda/common/loads.cuh"

namespace quintet::detail::cuda_backend {

/// For kernels that have StreamingLoads if `streams`, and otherwise PlainLoads. A matrix that stays
/// in cache takes little longer than its launch, so its kernels start early.
inline Grid product_grid(Index threads, int block_threads, bool streams,
                         std::size_t shared_bytes = 0) {
  return {threads, block_threads, shared_bytes, streams ? Start::in_turn : Start::early};
}

/// Checksums that a product's first blocks compare. A launch of their own would take as long as a
/// small product.
struct SampleBlocks {
  ChecksumJob job;
  unsigned count;

  /// Does this block's part, if it is one of them.
  __device__ __forceinline__ bool take_this_block() const {
    if (blockIdx.x >= count) return false;
    checksum_by_warp(job, global_thread() / warp_lanes);
    return true;
  }

  /// This block's number among the others.
  __device__ __forceinline__ Index product_block() const { return blockIdx.x - count; }
};

/// Launches kernel(A, io, SampleBlocks), with the plan's sample if one is due.
template <class Kernel, class Layout, class Scalar>
cudaError_t launch_product(Kernel kernel, Grid grid, cudaStream_t stream, const Layout& A,
                           const Operands<Scalar>& io) {
  SampleBlocks sample = {io.checks.sample != nullptr ? io.checks.sample->take() : ChecksumJob{}, 0};
  sample.count = static_cast<unsigned>(ceil_div(sample.job.count, grid.block_threads / warp_lanes));
  grid.threads += Index{sample.count} * grid.block_threads;
  return launch(kernel, grid, stream, A, io, sample);
}

}  // namespace quintet::detail::cuda_backend
