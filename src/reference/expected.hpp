// A result, and how far rounding may take an implementation from it.
#pragma once

#include <complex>
#include <limits>
#include <quintet/host_io.hpp>
#include <string>
#include <type_traits>
#include <vector>

namespace quintet::reference {

/// The slack of an element whose sum can overflow in one order and not in another.
inline constexpr double any_value = -1;

struct Expected {
  HostArray y;
  /// How far each element may be off in any order of summation, in units of epsilon.
  std::vector<double> slack;

  /// Describes the first element of `actual` that rounding cannot explain; empty if there is none.
  std::string first_difference(const HostArray& actual,
                               double epsilon = std::numeric_limits<double>::epsilon()) const;
};

using Complex = std::complex<double>;

bool agrees(Complex actual, Complex expected, double tolerance, bool is_complex);

/// The inputs' conversion to the tested type, the products and the scaling each round too.
inline constexpr double other_roundings = 8;

/// Real data is worked on as real, since Inf times a zero imaginary part would make a NaN.
template <class Number>
Number as(Complex value) {
  if constexpr (std::is_same_v<Number, Complex>) {
    return value;
  } else {
    return value.real();
  }
}

template <class Number>
struct Sum {
  Number value = 0;
  double magnitude = 0;
  double terms = 0;

  void add(Number term) {
    value += term;
    magnitude += std::abs(term);
    ++terms;
  }
};

}  // namespace quintet::reference
