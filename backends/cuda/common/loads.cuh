#pragma once

#include "backends/cuda/common/complex.hpp"

namespace quintet::detail::cuda_backend {

/// PlainLoads with cache hints.
struct HintedLoads {
  /// Marked for early eviction, so that the matrix streams past x without pushing it out.
  template <class T>
  static __device__ __forceinline__ T once(const T* address) {
    return __ldcs(address);
  }

  template <class Real>
  static __device__ __forceinline__ Complex<Real> once(const Complex<Real>* address) {
    return Complex<Real>(once(&address->re), once(&address->im));
  }

  /// Through the read-only path, which also lets the compiler move the load ahead of stores.
  template <class T>
  static __device__ __forceinline__ T reused(const T* address) {
    return __ldg(address);
  }

  template <class Real>
  static __device__ __forceinline__ Complex<Real> reused(const Complex<Real>* address) {
    return Complex<Real>(reused(&address->re), reused(&address->im));
  }
};

}  // namespace quintet::detail::cuda_backend
