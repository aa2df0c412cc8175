// A semiring's arithmetic. Which semiring is a branch that all threads take alike, and not a
// template parameter, which would triple the kernels.
#pragma once

#include <cmath>
#include <quintet/semiring.hpp>
#include <type_traits>

#include "backends/common/host_device.hpp"

namespace quintet::detail::spmspv {

/// or_and adds its true products as numbers, and `result` turns that count into 0 or 1.
struct SemiringOps {
  Semiring kind = Semiring::plus_times;
  bool conjugates = false;  // the matrix

  QUINTET_FUNCTION bool is_plain() const { return kind == Semiring::plus_times && !conjugates; }

  template <class Scalar>
  QUINTET_FUNCTION Scalar zero() const {
    return kind == Semiring::min_plus ? Scalar(HUGE_VALF) : Scalar(0);
  }

  template <class Scalar>
  QUINTET_FUNCTION Scalar multiply(Scalar entry, const Scalar& x) const {
    if (kind == Semiring::or_and) return truth(entry) * truth(x);
    if constexpr (std::is_floating_point_v<Scalar>) {
      if (kind == Semiring::min_plus) return entry + x;
    } else {
      if (conjugates) entry = Scalar(entry.real(), -entry.imag());
    }
    return entry * x;
  }

  template <class Scalar>
  QUINTET_FUNCTION Scalar operator()(const Scalar& sum, const Scalar& term) const {
    if constexpr (std::is_floating_point_v<Scalar>) {
      if (kind == Semiring::min_plus) return comes_before(term, sum) ? term : sum;
    }
    return sum + term;
  }

  /// The same addition, to a sum that other threads add to as well.
  template <class Atomics, class Scalar>
  QUINTET_FUNCTION void add_to(const Atomics& atomics, Scalar& sum, const Scalar& term) const {
    if constexpr (std::is_floating_point_v<Scalar>) {
      if (kind == Semiring::min_plus) {
        // A sum only ever falls, so a stale reading costs one more round at worst.
        for (Scalar seen = atomics.peek(sum); comes_before(term, seen);) {
          if (atomics.replace(sum, seen, term)) return;
        }
        return;
      }
    }
    atomics.add(sum, term);
  }

  /// What a sum, or an entry of x, stands for.
  template <class Scalar>
  QUINTET_FUNCTION Scalar result(const Scalar& sum) const {
    return kind == Semiring::or_and ? truth(sum) : sum;
  }

 private:
  template <class Scalar>
  static QUINTET_FUNCTION Scalar truth(const Scalar& value) {
    return value == Scalar(0) ? Scalar(0) : Scalar(1);
  }

  /// With NaN first and -0 before 0, so that the order of the terms changes no minimum.
  template <class Real>
  static QUINTET_FUNCTION bool comes_before(Real a, Real b) {
    if (a == b) return std::signbit(a) && !std::signbit(b);
    return !(a > b) && !std::isnan(b);
  }
};

}  // namespace quintet::detail::spmspv
