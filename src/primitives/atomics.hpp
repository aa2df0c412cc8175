// The generic kernels' updates of memory that other threads may update too.
#pragma once

#include <Kokkos_Core.hpp>
#include <cmath>
#include <cstdint>

#include "backends/common/host_device.hpp"

namespace quintet::detail {

template <class Real>
KOKKOS_INLINE_FUNCTION Real conjugate_if(bool /*conjugate*/, Real value) {
  return value;
}

template <class Real>
KOKKOS_INLINE_FUNCTION Kokkos::complex<Real> conjugate_if(bool conjugate,
                                                          Kokkos::complex<Real> value) {
  return conjugate ? Kokkos::conj(value) : value;
}

template <class Real>
KOKKOS_INLINE_FUNCTION void add_atomically(Real& sum, Real value) {
  Kokkos::atomic_add(&sum, value);
}

/// Part by part: hardware adds reals, while a whole complex number needs a lock or a retry loop.
template <class Real>
KOKKOS_INLINE_FUNCTION void add_atomically(Kokkos::complex<Real>& sum,
                                           Kokkos::complex<Real> value) {
  add_atomically(sum.real(), value.real());
  add_atomically(sum.imag(), value.imag());
}

struct Atomics {
  bool is_alone = false;  // so that plain updates do, which are several times as fast on a CPU

  template <class T>
  KOKKOS_FUNCTION T peek(const T& target) const {
    return *static_cast<const volatile T*>(&target);
  }

  template <class T>
  KOKKOS_FUNCTION void store(T& target, T value) const {
    *static_cast<volatile T*>(&target) = value;
  }

  /// Returns those of the bits that this call was the first to set.
  KOKKOS_FUNCTION std::uint32_t set_bits(std::uint32_t& word, std::uint32_t bits) const {
    const std::uint32_t seen = peek(word);
    if ((bits & ~seen) == 0) return 0;
    if (!is_alone) return bits & ~Kokkos::atomic_fetch_or(&word, bits);
    word = seen | bits;
    return bits & ~seen;
  }

  template <class Scalar>
  KOKKOS_FUNCTION void add(Scalar& sum, const Scalar& value) const {
    if (is_alone) {
      sum += value;
    } else {
      add_atomically(sum, value);
    }
  }

  /// Adds `count` to a counter, and returns what it held.
  KOKKOS_FUNCTION Index reserve(Index& counter, Index count) const {
    if (!is_alone) return Kokkos::atomic_fetch_add(&counter, count);
    counter += count;
    return counter - count;
  }

  /// Stores `value` if the target still holds `seen`, which is no NaN, and otherwise updates
  /// `seen`.
  template <class Real>
  KOKKOS_FUNCTION bool replace(Real& target, Real& seen, Real value) const {
    if (is_alone) {
      target = value;
      return true;
    }
    const Real expected = seen;
    seen = Kokkos::atomic_compare_exchange(&target, expected, value);
    return seen == expected && std::signbit(seen) == std::signbit(expected);
  }
};

}  // namespace quintet::detail
