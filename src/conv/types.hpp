// Convolution's own type list: float on every space, and the 16-bit types on a GPU.
#pragma once

#include <Kokkos_Core.hpp>

#include "backends/common/conv/fused_shape.hpp"
#include "instances.hpp"

#if defined(KOKKOS_ENABLE_CUDA) || defined(KOKKOS_ENABLE_HIP)
#define QUINTET_WITH_HALF(X) X(Kokkos::DefaultExecutionSpace, Kokkos::Experimental::half_t)
#else
#define QUINTET_WITH_HALF(X)
#endif

// Where a GPU lacks it, Kokkos makes bhalf_t another name for float.
#if (defined(KOKKOS_ENABLE_CUDA) || defined(KOKKOS_ENABLE_HIP)) && !KOKKOS_BHALF_T_IS_FLOAT
#define QUINTET_WITH_BHALF(X) X(Kokkos::DefaultExecutionSpace, Kokkos::Experimental::bhalf_t)
#else
#define QUINTET_WITH_BHALF(X)
#endif

/// Calls X(Exec, Scalar).
#define QUINTET_FOR_SPACE_FEATURE(X) \
  QUINTET_FOR_SPACE_FLOAT(X) QUINTET_WITH_HALF(X) QUINTET_WITH_BHALF(X)

namespace quintet::detail::conv {

template <class Scalar>
constexpr Arithmetic arithmetic_of(bool allow_tf32) {
  if (std::is_same_v<Scalar, float>) return allow_tf32 ? Arithmetic::tf32 : Arithmetic::float32;
  return std::is_same_v<Scalar, Kokkos::Experimental::half_t> ? Arithmetic::float16
                                                              : Arithmetic::bfloat16;
}

}  // namespace quintet::detail::conv
