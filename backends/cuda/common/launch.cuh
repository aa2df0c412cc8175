#pragma once

#include <cuda_runtime.h>

#include "backends/common/host_device.hpp"

namespace quintet::detail::cuda_backend {

/// When a launch's blocks may start.
enum class Start {
  in_turn,   // once the launch before has ended
  early,     // without the gap that this leaves, if the kernel calls wait_for_earlier_launches
  beside,    // the launch before, if both kernels have an OverlapScope
  together,  // in turn and all at once, so that they may wait for one another
};

struct Grid {
  Index threads;  // at least
  int block_threads;
  std::size_t shared_bytes = 0;
  Start start = Start::in_turn;
};

/// An early start saves a microsecond, which is a fifth of a small kernel's time. The compiler may
/// move a read-only load ahead of this wait, so what follows must use plain loads, or addresses
/// that depend on an atomic.
__device__ __forceinline__ void wait_for_earlier_launches() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

/// Once all blocks have called this, a next launch that starts early may take the room they leave.
__device__ __forceinline__ void allow_next_launch() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

/// Lets the next launch on the stream start once this one's last block has, which fills the tails
/// of independent kernels. One block outlasts the launch before, so that all still end in order.
struct OverlapScope {
  static constexpr int architectures[] = {__CUDA_ARCH_LIST__};  // the oldest first
  static constexpr bool is_supported = architectures[0] >= 900;

  __device__ __forceinline__ OverlapScope() { allow_next_launch(); }
  __device__ __forceinline__ ~OverlapScope() {
    if (blockIdx.x == gridDim.x - 1) wait_for_earlier_launches();
  }
};

inline cudaError_t device_attribute(cudaDeviceAttr attribute, int& value) {
  int device = 0;
  const cudaError_t status = cudaGetDevice(&device);
  return status == cudaSuccess ? cudaDeviceGetAttribute(&value, attribute, device) : status;
}

/// Asks for the most, so that threads that launch one kernel cannot undo each other's request.
template <class... Parameters>
cudaError_t allow_large_shared_memory(void (*kernel)(Parameters...)) {
  int most_bytes = 0;
  const cudaError_t status = device_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin, most_bytes);
  if (status != cudaSuccess) return status;
  return cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, most_bytes);
}

/// Returns this launch's own status, where cudaGetLastError could return an earlier one of the
/// caller's.
template <class... Parameters, class... Arguments>
cudaError_t launch(void (*kernel)(Parameters...), const Grid& grid, cudaStream_t stream,
                   const Arguments&... arguments) {
  if (grid.threads == 0) return cudaSuccess;
  constexpr std::size_t ordinary_shared_bytes = 48 << 10;
  if (grid.shared_bytes > ordinary_shared_bytes) {
    if (const cudaError_t status = allow_large_shared_memory(kernel)) return status;
  }
  cudaLaunchAttribute manner{};
  if (grid.start == Start::together) {
    manner.id = cudaLaunchAttributeCooperative;
    manner.val.cooperative = 1;
  } else {
    manner.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    manner.val.programmaticStreamSerializationAllowed = 1;
  }
  cudaLaunchConfig_t config{};
  config.attrs = &manner;
  const bool has_manner =
      grid.start == Start::together || (grid.start != Start::in_turn && OverlapScope::is_supported);
  config.numAttrs = has_manner ? 1 : 0;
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
  int most_bytes = 0;
  const cudaError_t status =
      device_attribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor, most_bytes);
  if (status != cudaSuccess) return status;
  const Index bytes = resident_threads / grid.block_threads *
                      (static_cast<Index>(grid.shared_bytes) + reserved_bytes);
  const auto percent = static_cast<int>(min(ceil_div(100 * bytes, most_bytes), Index{100}));
  return cudaFuncSetAttribute(kernel, cudaFuncAttributePreferredSharedMemoryCarveout, percent);
}

/// The thread's number, were its block the grid's `block`th.
__device__ __forceinline__ Index global_thread(Index block = blockIdx.x) {
  return block * blockDim.x + threadIdx.x;
}

}  // namespace quintet::detail::cuda_backend
