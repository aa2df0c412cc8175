// Every difference between the supported versions of Kokkos: 3.4, 4.x and 5.x.
#pragma once

#include <Kokkos_Core.hpp>

namespace quintet::detail {

/// Waits for this instance alone.
template <class Exec>
void wait_for(const Exec& exec, [[maybe_unused]] const char* label) {
#if KOKKOS_VERSION >= 40000
  exec.fence(label);
#else
  exec.fence();
#endif
}

}  // namespace quintet::detail
