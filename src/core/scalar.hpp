#pragma once

#include <Kokkos_Core.hpp>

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

}  // namespace quintet::detail
