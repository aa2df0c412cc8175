#include "reference/spmv.hpp"

#include <cmath>
#include <iomanip>
#include <quintet/error.hpp>

namespace quintet::reference {
namespace {

using Complex = std::complex<double>;

/// Real data is multiplied as real, since Inf times a zero imaginary part would make a NaN.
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

template <class Number>
std::vector<Sum<Number>> product(Op op, const HostMatrix& A, const HostArray& x,
                                 std::int64_t vector) {
  std::vector<Sum<Number>> sums(op == Op::none ? A.rows : A.cols);
  for (std::int64_t row = 0; row < A.rows; ++row) {
    for (std::int64_t k = A.row_offsets[row]; k < A.row_offsets[row + 1]; ++k) {
      const std::int64_t to = op == Op::none ? row : A.columns[k];
      const std::int64_t from = op == Op::none ? A.columns[k] : row;
      const Complex entry = op == Op::conjugate_transpose ? std::conj(A.values[k]) : A.values[k];
      sums[to].add(as<Number>(entry) * as<Number>(x.values[vector * x.rows + from]));
    }
  }
  return sums;
}

template <class Number>
Expected spmv_in(Op op, Number alpha, const HostMatrix& A, const HostArray& x, Number beta,
                 const HostArray& y) {
  // The inputs' conversion to the tested type, the product and the scaling each round too.
  constexpr double other_roundings = 8;
  const std::int64_t rows = op == Op::none ? A.rows : A.cols;
  Expected expected{{rows, x.cols, {std::is_same_v<Number, Complex>, {}}}, {}};
  for (std::int64_t vector = 0; vector < x.cols; ++vector) {
    const auto sums =
        alpha == 0.0 ? std::vector<Sum<Number>>(rows) : product<Number>(op, A, x, vector);
    for (std::int64_t row = 0; row < rows; ++row) {
      const Sum<Number>& sum = sums[row];
      const Number kept =
          beta == 0.0 ? Number(0) : beta * as<Number>(y.values[vector * rows + row]);
      expected.y.values.push_back(alpha * sum.value + kept);
      expected.slack.push_back((sum.terms + other_roundings) *
                               (std::abs(alpha) * sum.magnitude + std::abs(kept)));
    }
  }
  return expected;
}

bool is_finite(Complex value) { return std::isfinite(value.real()) && std::isfinite(value.imag()); }

bool agrees(Complex actual, Complex expected, double tolerance, bool is_complex) {
  if (is_finite(expected)) return is_finite(actual) && std::abs(actual - expected) <= tolerance;
  // Libraries differ in whether a complex product makes an Inf or a NaN.
  if (is_complex) return !is_finite(actual);
  return std::isnan(expected.real()) ? std::isnan(actual.real()) : actual == expected;
}

}  // namespace

std::string Expected::first_difference(const HostArray& actual, double epsilon) const {
  using detail::concat;
  if (actual.rows != y.rows || actual.cols != y.cols) {
    return concat("the result is ", actual.rows, " x ", actual.cols, ", not ", y.rows, " x ",
                  y.cols);
  }
  for (std::int64_t i = 0; i < y.rows * y.cols; ++i) {
    if (!agrees(actual.values[i], y.values[i], slack[i] * epsilon, y.values.is_complex)) {
      return concat(std::setprecision(17), "row ", i % y.rows + 1, " of vector ", i / y.rows + 1,
                    " is ", actual.values[i], ", not ", y.values[i]);
    }
  }
  return {};
}

Expected spmv(Op op, Complex alpha, const HostMatrix& A, const HostArray& x, Complex beta,
              const HostArray& y) {
  if (A.values.is_complex || x.values.is_complex || y.values.is_complex || alpha.imag() != 0 ||
      beta.imag() != 0) {
    return spmv_in(op, alpha, A, x, beta, y);
  }
  return spmv_in(op, alpha.real(), A, x, beta.real(), y);
}

}  // namespace quintet::reference
