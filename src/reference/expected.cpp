#include "reference/expected.hpp"

#include <cmath>
#include <iomanip>
#include <quintet/error.hpp>

namespace quintet::reference {
namespace {

bool is_finite(Complex value) { return std::isfinite(value.real()) && std::isfinite(value.imag()); }

}  // namespace

bool agrees(Complex actual, Complex expected, double tolerance, bool is_complex) {
  if (is_finite(expected)) {
    const Complex error = actual - expected;
    // A complex abs is slow, and the benchmarks compare long real vectors.
    return is_finite(actual) &&
           (error.imag() == 0 ? std::abs(error.real()) : std::abs(error)) <= tolerance;
  }
  // Libraries differ in whether a complex product makes an Inf or a NaN.
  if (is_complex) return !is_finite(actual);
  return std::isnan(expected.real()) ? std::isnan(actual.real()) : actual == expected;
}

std::string Expected::first_difference(const HostArray& actual, double epsilon) const {
  using detail::concat;
  if (actual.rows != y.rows || actual.cols != y.cols) {
    return concat("the result is ", actual.rows, " x ", actual.cols, ", not ", y.rows, " x ",
                  y.cols);
  }
  for (std::int64_t i = 0; i < y.rows * y.cols; ++i) {
    if (slack[i] == any_value) continue;
    if (!agrees(actual.values[i], y.values[i], slack[i] * epsilon, y.values.is_complex)) {
      return concat(std::setprecision(17), "row ", i % y.rows + 1, " of vector ", i / y.rows + 1,
                    " is ", actual.values[i], ", not ", y.values[i]);
    }
  }
  return {};
}

}  // namespace quintet::reference
