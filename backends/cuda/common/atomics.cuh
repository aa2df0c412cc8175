// Updates of memory that other threads update too.
#pragma once

#include <cstdint>

#include "backends/cuda/common/complex.hpp"

namespace quintet::detail::cuda_backend {

struct Atomics {
  /// May come from the first-level cache, and so be stale.
  template <class T>
  static __device__ __forceinline__ T peek(const T& target) {
    return target;
  }

  template <class T>
  static __device__ __forceinline__ void store(T& target, T value) {
    target = value;
  }

  static __device__ __forceinline__ void set_bits(std::uint32_t& word, std::uint32_t bits) {
    atomicOr(&word, bits);
  }

  template <class Real>
  static __device__ __forceinline__ void add(Real& sum, Real value) {
    atomicAdd(&sum, value);
  }

  template <class Real>
  static __device__ __forceinline__ void add(Complex<Real>& sum, Complex<Real> value) {
    add(sum.re, value.re);
    add(sum.im, value.im);
  }

  /// Stores `value` if the target still has the bits of `seen`, and otherwise updates `seen`.
  template <class Real>
  static __device__ __forceinline__ bool replace(Real& target, Real& seen, Real value) {
    using Word = std::conditional_t<sizeof(Real) == 8, unsigned long long, unsigned>;
    const auto expected = __builtin_bit_cast(Word, seen);
    const Word found =
        atomicCAS(reinterpret_cast<Word*>(&target), expected, __builtin_bit_cast(Word, value));
    seen = __builtin_bit_cast(Real, found);
    return found == expected;
  }
};

/// Adds `count` to a counter, and returns what it held.
__device__ __forceinline__ Index reserve(Index& counter, Index count) {
  return static_cast<Index>(atomicAdd(reinterpret_cast<unsigned long long*>(&counter),
                                      static_cast<unsigned long long>(count)));
}

}  // namespace quintet::detail::cuda_backend
