// PlainLoads with cache hints.
#pragma once

#include <cstdint>

#include "backends/cuda/common/complex.hpp"

namespace quintet::detail::cuda_backend {

/// For threads that come back to a line for its next entries. The read-only path also lets the
/// compiler move a load ahead of stores.
struct CachedLoads {
  template <class T>
  static __device__ __forceinline__ T reused(const T* address) {
    return __ldg(address);
  }

  template <class Real>
  static __device__ __forceinline__ Complex<Real> reused(const Complex<Real>* address) {
    return Complex<Real>(reused(&address->re), reused(&address->im));
  }

  template <class T>
  static __device__ __forceinline__ T once(const T* address) {
    return reused(address);
  }
};

/// For warps that read whole lines. The matrix is marked to leave the caches first, so that it does
/// not push x out: a tenth faster on scattered matrices.
struct StreamingLoads : CachedLoads {
#define QUINTET_STREAMING_LOAD(Type, ptx_type, constraint)                                         \
  static __device__ __forceinline__ Type once(const Type* address) {                               \
    Type value;                                                                                    \
    asm("ld.global.nc.L1::evict_first." ptx_type " %0, [%1];" : constraint(value) : "l"(address)); \
    return value;                                                                                  \
  }
  QUINTET_STREAMING_LOAD(std::int16_t, "s16", "=h")
  QUINTET_STREAMING_LOAD(std::int32_t, "s32", "=r")
  QUINTET_STREAMING_LOAD(std::int64_t, "s64", "=l")
  QUINTET_STREAMING_LOAD(float, "f32", "=f")
  QUINTET_STREAMING_LOAD(double, "f64", "=d")
#undef QUINTET_STREAMING_LOAD

  template <class Real>
  static __device__ __forceinline__ Complex<Real> once(const Complex<Real>* address) {
    return Complex<Real>(once(&address->re), once(&address->im));
  }
};

/// Marks the line to leave the second-level cache first, too.
struct EvictingLoads : CachedLoads {
  template <class T>
  static __device__ __forceinline__ T once(const T* address) {
    return __ldcs(address);
  }

  template <class Real>
  static __device__ __forceinline__ Complex<Real> once(const Complex<Real>* address) {
    return Complex<Real>(once(&address->re), once(&address->im));
  }
};

}  // namespace quintet::detail::cuda_backend
