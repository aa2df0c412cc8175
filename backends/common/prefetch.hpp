#pragma once

#include <cstddef>
#include <cstdint>

#include "backends/common/host_device.hpp"

namespace quintet::detail {

/// Starts a line on its way to the second-level cache of a CUDA device. Elsewhere it does nothing.
QUINTET_FUNCTION void prefetch_to_l2([[maybe_unused]] const void* address) {
#ifdef __CUDA_ARCH__
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
#endif
}

/// For an array that a CPU reads in order: one core's own prefetching does not fill its bandwidth.
/// The address need not exist.
inline void prefetch_stream(const void* now, std::size_t bytes_ahead = 2048) {
  const std::uintptr_t later = reinterpret_cast<std::uintptr_t>(now) + bytes_ahead;
  __builtin_prefetch(reinterpret_cast<const void*>(later));  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace quintet::detail
