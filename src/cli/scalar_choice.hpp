#pragma once

#include <Kokkos_Core.hpp>
#include <quintet/config.hpp>
#include <quintet/error.hpp>

namespace quintet::cli {

using Exec = Kokkos::DefaultExecutionSpace;

/// A GPU loads each kernel on its first use, which would count as the first plan's time.
inline constexpr bool loads_kernels_lazily = !std::is_same_v<Exec::memory_space, Kokkos::HostSpace>;

/// Calls `run` with a value of the scalar type that the input calls for.
template <class Run>
void with_scalar(bool is_complex, const Run& run) {
  if (!is_complex) return run(double{});
#if QUINTET_ENABLE_COMPLEX_DOUBLE
  run(Kokkos::complex<double>{});
#else
  throw ArgumentError("the input is complex: build with -DQUINTET_ENABLE_COMPLEX_DOUBLE=ON");
#endif
}

}  // namespace quintet::cli
