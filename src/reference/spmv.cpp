#include "reference/spmv.hpp"

#include <cmath>

namespace quintet::reference {
namespace {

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

}  // namespace

Expected spmv(Op op, Complex alpha, const HostMatrix& A, const HostArray& x, Complex beta,
              const HostArray& y) {
  if (A.values.is_complex || x.values.is_complex || y.values.is_complex || alpha.imag() != 0 ||
      beta.imag() != 0) {
    return spmv_in(op, alpha, A, x, beta, y);
  }
  return spmv_in(op, alpha.real(), A, x, beta.real(), y);
}

Expected relax(const HostMatrix& A, const HostArray& b, const HostArray& scale, const HostArray& x,
               const HostArray& previous, Complex weight, Complex momentum) {
  const Expected residual = spmv(Op::none, -1, A, x, 1, b);
  Expected expected{{x.rows, x.cols, {residual.y.values.is_complex, {}}}, {}};
  for (std::size_t i = 0; i < x.values.size(); ++i) {
    const Complex factor = weight * scale.values[i % x.rows];
    const Complex step = factor * residual.y.values[i];
    const Complex before = momentum == 0.0 ? 0.0 : previous.values[i];
    const double own = std::abs(x.values[i]);
    expected.y.values.push_back(x.values[i] + step + momentum * (x.values[i] - before));
    expected.slack.push_back(
        std::abs(factor) * residual.slack[i] +
        other_roundings * (own + std::abs(step) + std::abs(momentum) * (own + std::abs(before))));
  }
  return expected;
}

Expected dot(const HostArray& x, const HostArray& y) {
  Sum<Complex> sum;
  for (std::size_t i = 0; i < x.values.size(); ++i) sum.add(std::conj(x.values[i]) * y.values[i]);
  Expected expected{{1, 1, {y.values.is_complex, {}}},
                    {(sum.terms + other_roundings) * sum.magnitude}};
  expected.y.values.push_back(sum.value);
  return expected;
}

HostMatrix rounded_to_float(HostMatrix A) {
  const std::vector<float> rounded(A.values.parts.begin(), A.values.parts.end());
  A.values.parts.assign(rounded.begin(), rounded.end());
  return A;
}

}  // namespace quintet::reference
