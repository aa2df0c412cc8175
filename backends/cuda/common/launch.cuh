#pragma once

#include <cuda_runtime.h>

#include "backends/common/host_device.hpp"

namespace quintet::detail::cuda_backend {

struct Grid {
  Index threads;  // at least
  int block_threads;
  std::size_t shared_bytes = 0;
};

/// Returns this launch's own status, where cudaGetLastError could return an earlier one of the
/// caller's.
template <class... Parameters, class... Arguments>
cudaError_t launch(void (*kernel)(Parameters...), const Grid& grid, cudaStream_t stream,
                   const Arguments&... arguments) {
  if (grid.threads == 0) return cudaSuccess;
  cudaLaunchConfig_t config{};
  config.gridDim = static_cast<unsigned>(ceil_div(grid.threads, grid.block_threads));
  config.blockDim = static_cast<unsigned>(grid.block_threads);
  config.dynamicSmemBytes = grid.shared_bytes;
  config.stream = stream;
  return cudaLaunchKernelEx(&config, kernel, arguments...);
}

/// Shared memory and the first-level cache are one store. This asks for just enough of the former
/// to keep `resident_threads` on a multiprocessor.
template <class... Parameters>
cudaError_t favour_cache(void (*kernel)(Parameters...), const Grid& grid, int resident_threads) {
  constexpr Index reserved_bytes = 1024;  // by CUDA, for each block
  int device = 0;
  int most_bytes = 0;
  cudaError_t status = cudaGetDevice(&device);
  if (status == cudaSuccess) {
    status =
        cudaDeviceGetAttribute(&most_bytes, cudaDevAttrMaxSharedMemoryPerMultiprocessor, device);
  }
  if (status != cudaSuccess) return status;
  const Index bytes = resident_threads / grid.block_threads *
                      (static_cast<Index>(grid.shared_bytes) + reserved_bytes);
  const auto percent = static_cast<int>(smaller(ceil_div(100 * bytes, most_bytes), Index{100}));
  return cudaFuncSetAttribute(kernel, cudaFuncAttributePreferredSharedMemoryCarveout, percent);
}

/// The thread's number, were its block the grid's `block`th.
__device__ __forceinline__ Index global_thread(Index block = blockIdx.x) {
  return block * blockDim.x + threadIdx.x;
}

}  // namespace quintet::detail::cuda_backend
