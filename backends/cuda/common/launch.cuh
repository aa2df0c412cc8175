#pragma once

#include <cuda_runtime.h>

#include "backends/common/host_device.hpp"

#define QUINTET_UNROLL _Pragma("unroll")

namespace quintet::detail::cuda_backend {

/// Runs at least `threads` threads. Returns this launch's own status, where cudaGetLastError could
/// return an earlier one of the caller's.
template <int BlockThreads, class... Parameters, class... Arguments>
cudaError_t launch(void (*kernel)(Parameters...), Index threads, cudaStream_t stream,
                   const Arguments&... arguments) {
  if (threads == 0) return cudaSuccess;
  cudaLaunchConfig_t config{};
  config.gridDim = static_cast<unsigned>(ceil_div(threads, BlockThreads));
  config.blockDim = BlockThreads;
  config.stream = stream;
  return cudaLaunchKernelEx(&config, kernel, arguments...);
}

__device__ __forceinline__ Index global_thread() {
  return Index{blockIdx.x} * blockDim.x + threadIdx.x;
}

}  // namespace quintet::detail::cuda_backend
