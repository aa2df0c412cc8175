#include "reference/gauss_seidel.hpp"

#include <cmath>

namespace quintet::reference {
namespace {

/// Updates one element of a vector, and its slack.
template <class Number>
void relax(const HostMatrix& A, std::int64_t row, double omega, Number b, Number* x,
           double* slack) {
  Sum<Number> rest;
  Sum<Number> diagonal;
  double inherited = 0;
  rest.add(b);
  for (std::int64_t k = A.row_offsets[row]; k < A.row_offsets[row + 1]; ++k) {
    const std::int64_t col = A.columns[k];
    const Number value = as<Number>(A.values[k]);
    if (col == row) {
      diagonal.add(value);
    } else {
      rest.add(-value * x[col]);
      inherited += std::abs(value) * slack[col];
    }
  }
  const double size = std::abs(diagonal.value);
  const double roundings =
      rest.terms + diagonal.terms * diagonal.magnitude / size + other_roundings;
  // It may also be computed as a correction to x, from the whole row's residual.
  const double magnitude =
      std::abs(omega) * rest.magnitude / size + (1 + std::abs(omega)) * std::abs(x[row]);
  slack[row] =
      roundings * magnitude + std::abs(omega) * inherited / size + std::abs(1 - omega) * slack[row];
  x[row] = (1 - omega) * x[row] + omega * (rest.value / diagonal.value);
}

template <class Number>
Expected sweep_in(const HostMatrix& A, Sweep sweep, double omega, const HostArray& b,
                  const HostArray& x) {
  std::vector<Number> elements(x.values.size());
  for (std::size_t i = 0; i < elements.size(); ++i) elements[i] = as<Number>(x.values[i]);
  Expected expected = {{x.rows, x.cols, {std::is_same_v<Number, Complex>, {}}}, {}};
  // x is rounded when it is converted to the tested type.
  for (const Number element : elements) expected.slack.push_back(std::abs(element));
  for (std::int64_t vector = 0; vector < x.cols; ++vector) {
    const auto relax_row = [&](std::int64_t row) {
      relax(A, row, omega, as<Number>(b.values[vector * b.rows + row]),
            elements.data() + vector * x.rows, expected.slack.data() + vector * x.rows);
    };
    for (std::int64_t row = 0; row < A.rows && sweep != Sweep::backward; ++row) relax_row(row);
    for (std::int64_t row = A.rows - 1; row >= 0 && sweep != Sweep::forward; --row) relax_row(row);
  }
  for (const Number element : elements) expected.y.values.push_back(element);
  return expected;
}

}  // namespace

Expected gauss_seidel(const HostMatrix& A, Sweep sweep, double omega, const HostArray& b,
                      const HostArray& x) {
  if (A.values.is_complex || b.values.is_complex || x.values.is_complex)
    return sweep_in<Complex>(A, sweep, omega, b, x);
  return sweep_in<double>(A, sweep, omega, b, x);
}

}  // namespace quintet::reference
