#pragma once

#include "backends/common/host_device.hpp"

namespace quintet::detail {

/// Starts a line on its way to the second-level cache of a CUDA device. Elsewhere it does nothing.
QUINTET_FUNCTION void prefetch_to_l2([[maybe_unused]] const void* address) {
#ifdef __CUDA_ARCH__
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
#endif
}

}  // namespace quintet::detail
