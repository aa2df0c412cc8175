#pragma once

#include "backends/common/host_device.hpp"

namespace quintet::detail::cuda_backend {

/// Laid out as Kokkos::complex, but only as aligned as `Real`, as some Kokkos builds leave it.
template <class Real>
struct Complex {
  Real re;
  Real im;

  Complex() = default;
  QUINTET_FUNCTION explicit constexpr Complex(Real real, Real imag = 0) : re(real), im(imag) {}

  QUINTET_FUNCTION Real real() const { return re; }
  QUINTET_FUNCTION Real imag() const { return im; }

  QUINTET_FUNCTION Complex& operator-=(const Complex& other) {
    return *this = Complex(re - other.re, im - other.im);
  }

  QUINTET_FUNCTION Complex& operator+=(const Complex& other) { return *this = *this + other; }

  friend QUINTET_FUNCTION Complex operator+(const Complex& a, const Complex& b) {
    return Complex(a.re + b.re, a.im + b.im);
  }

  friend QUINTET_FUNCTION Complex operator*(const Complex& a, const Complex& b) {
    return Complex(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re);
  }

  friend QUINTET_FUNCTION Complex operator*(const Complex& a, Real b) {
    return Complex(a.re * b, a.im * b);
  }

  friend QUINTET_FUNCTION bool operator==(const Complex& a, const Complex& b) {
    return a.re == b.re && a.im == b.im;
  }
};

}  // namespace quintet::detail::cuda_backend
