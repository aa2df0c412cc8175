// A semiring's arithmetic. Which semiring is a branch that all threads take alike, and not a
// template parameter, which would multiply the kernels.
#pragma once

#include <cmath>
#include <quintet/semiring.hpp>
#include <type_traits>

#include "backends/common/host_device.hpp"

namespace quintet::detail {

/// An entry of a matrix whose values may be null, as a graph's are.
template <class Loads = PlainLoads, class Scalar>
QUINTET_FUNCTION Scalar value_or_one(const Scalar* values, Index entry) {
  return values == nullptr ? Scalar(1) : Loads::once(values + entry);
}

/// or_and adds its true products as numbers, and `result` turns that count into 0 or 1.
struct SemiringOps {
  Semiring kind = Semiring::plus_times;
  bool conjugates = false;  // the matrix

  QUINTET_FUNCTION bool is_plain() const { return kind == Semiring::plus_times && !conjugates; }

  /// Whether its addition is a minimum or a maximum.
  QUINTET_FUNCTION bool selects() const {
    return kind == Semiring::min_plus || kind == Semiring::min_second ||
           kind == Semiring::max_times;
  }

  /// Whether a product depends on the matrix's value.
  bool reads_values() const { return kind != Semiring::min_second && kind != Semiring::plus_pair; }

  /// That of a sum is -0, which no sum of other terms than -0 comes back to.
  template <class Scalar>
  QUINTET_FUNCTION Scalar zero() const {
    return Scalar(kind == Semiring::max_times ? -HUGE_VALF : selects() ? HUGE_VALF : -0.0F);
  }

  template <class Scalar>
  QUINTET_FUNCTION Scalar multiply(Scalar entry, const Scalar& x) const {
    if (kind == Semiring::or_and) return truth(entry) * truth(x);
    if (kind == Semiring::min_second) return x;
    if (kind == Semiring::plus_pair) return Scalar(1);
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
      if (selects()) return beats(term, sum) ? term : sum;
    }
    return sum + term;
  }

  /// The same addition, to a sum that other threads add to as well.
  template <class Atomics, class Scalar>
  QUINTET_FUNCTION void add_to(const Atomics& atomics, Scalar& sum, const Scalar& term) const {
    if constexpr (std::is_floating_point_v<Scalar>) {
      if (selects()) {
        // A sum moves only one way, so a stale reading costs one more round at worst.
        for (Scalar seen = atomics.peek(sum); beats(term, seen);) {
          if (atomics.replace(sum, seen, term)) return;
        }
        return;
      }
    }
    atomics.add(sum, term);
  }

  /// Whether adding a term counts as changing a total.
  template <class Scalar>
  QUINTET_FUNCTION bool changes(const Scalar& total, const Scalar& term) const {
    if constexpr (std::is_floating_point_v<Scalar>) {
      if (selects()) return beats(term, total);
    }
    return kind != Semiring::or_and || (total == Scalar(0) && !(term == Scalar(0)));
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

  template <class Real>
  QUINTET_FUNCTION bool beats(Real a, Real b) const {
    return kind == Semiring::max_times ? comes_before(-a, -b) : comes_before(a, b);
  }

  /// With NaN first and -0 before 0, so that the order of the terms changes no minimum.
  template <class Real>
  static QUINTET_FUNCTION bool comes_before(Real a, Real b) {
    if (a == b) return std::signbit(a) && !std::signbit(b);
    return !(a > b) && !std::isnan(b);
  }
};

}  // namespace quintet::detail
