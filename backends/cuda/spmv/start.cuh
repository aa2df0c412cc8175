// How the SpMV kernels are launched.
#pragma once

#include <quintet/detail/spmv_operands.hpp>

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

/// Launches kernel(A, io, SampleBlocks), with the plan's sample if one is due.
template <class Kernel, class Layout, class Scalar>
cudaError_t launch_product(Kernel kernel, Grid grid, cudaStream_t stream, const Layout& A,
                           const spmv::Operands<Scalar>& io) {
  PendingSample* due = io.checks.sample;
  const auto sample = SampleBlocks::take(due != nullptr ? &due->job : nullptr, grid);
  return launch(kernel, grid, stream, A, io, sample);
}

}  // namespace quintet::detail::cuda_backend
