// The types of the multigrid example, and its dense vector operations.
#pragma once

#include <quintet/quintet.hpp>

namespace amg {

using Exec = Kokkos::DefaultExecutionSpace;
using Matrix = quintet::CsrMatrix<double, Exec::memory_space>;
using Vector = Kokkos::View<double*, Exec::memory_space>;
using Indices = Kokkos::View<int*, Exec::memory_space>;
using Number = Kokkos::View<double, Exec::memory_space>;
using Range = Kokkos::RangePolicy<Exec>;

/// Into a View, with no wait, or into a double.
template <class Result>
void dot(const Vector& x, const Vector& y, Result& result) {
  Kokkos::parallel_reduce(
      "dot", Range(0, x.extent_int(0)), KOKKOS_LAMBDA(int i, double& sum) { sum += x(i) * y(i); },
      result);
}

inline double norm(const Vector& x) {
  double square = 0;
  dot(x, x, square);
  return std::sqrt(square);
}

inline void invert(const Vector& d) {
  Kokkos::parallel_for(
      "invert", Range(0, d.extent_int(0)), KOKKOS_LAMBDA(int i) { d(i) = 1 / d(i); });
}

KOKKOS_INLINE_FUNCTION unsigned scrambled(unsigned i) {
  i = (i ^ i >> 16) * 0x7feb352dU;
  i = (i ^ i >> 15) * 0x846ca68bU;
  return i ^ i >> 16;
}

/// x gets numbers between -1 and 1, and `zeros` zeros.
inline void start_at_random(const Vector& x, const Vector& zeros) {
  Kokkos::parallel_for(
      "start_at_random", Range(0, x.extent_int(0)), KOKKOS_LAMBDA(int i) {
        x(i) = scrambled(i) * 0x1p-31 - 1;
        zeros(i) = 0;
      });
}

/// A smoother's first step from zero needs no product: x = weight * scale .* b, and before = 0.
inline void first_step(double weight, const Vector& scale, const Vector& b, const Vector& x,
                       const Vector& before) {
  Kokkos::parallel_for(
      "first_step", Range(0, x.extent_int(0)), KOKKOS_LAMBDA(int i) {
        x(i) = weight * scale(i) * b(i);
        before(i) = 0;
      });
}

/// p = z + (rho / previous) * p.
inline void turn(const Vector& z, const Number& rho, const Number& previous, const Vector& p) {
  Kokkos::parallel_for(
      "turn", Range(0, p.extent_int(0)),
      KOKKOS_LAMBDA(int i) { p(i) = z(i) + rho() / previous() * p(i); });
}

/// x += alpha * p and r -= alpha * q, with alpha = rho / curvature. Returns the norm of r.
inline double advance(const Number& rho, const Number& curvature, const Vector& p, const Vector& q,
                      const Vector& x, const Vector& r) {
  double square = 0;
  Kokkos::parallel_reduce(
      "advance", Range(0, x.extent_int(0)),
      KOKKOS_LAMBDA(int i, double& sum) {
        const double alpha = rho() / curvature();
        x(i) += alpha * p(i);
        r(i) -= alpha * q(i);
        sum += r(i) * r(i);
      },
      square);
  return std::sqrt(square);
}

}  // namespace amg
