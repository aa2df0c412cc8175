// A matrix that stays in cache takes little longer than its launch, so its kernels start early.
#pragma once

#include "backends/cuda/common/launch.cuh"
#include "backends/cuda/common/loads.cuh"

namespace quintet::detail::cuda_backend {

/// For kernels that have StreamingLoads if `streams`, and otherwise PlainLoads.
inline Grid product_grid(Index threads, int block_threads, bool streams,
                         std::size_t shared_bytes = 0) {
  return {threads, block_threads, shared_bytes, streams ? Start::in_turn : Start::early};
}

}  // namespace quintet::detail::cuda_backend
