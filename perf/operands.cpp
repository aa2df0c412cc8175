#include "operands.hpp"

#include <limits>
#include <quintet/io.hpp>

namespace quintet::perf {
namespace {

template <class Scalar>
detail::DeviceSpan<double, Exec::memory_space> parts_of(const Kokkos::View<Scalar*>& numbers) {
  return detail::DeviceSpan<double, Exec::memory_space>(
      reinterpret_cast<double*>(numbers.data()),
      numbers.size() * (detail::is_complex<Scalar> ? 2 : 1));
}

Kokkos::View<int*> upload_indices(const std::vector<std::int64_t>& indices) {
  const auto wide = Kokkos::create_mirror_view_and_copy(
      Exec::memory_space(), detail::HostSpan<const std::int64_t>(indices.data(), indices.size()));
  const auto narrow = allocate<int>(indices.size());
  Kokkos::parallel_for(
      "narrow", Range(0, std::ssize(indices)),
      KOKKOS_LAMBDA(std::int64_t i) { narrow(i) = static_cast<int>(wide(i)); });
  Exec().fence();
  return narrow;
}

/// Twice an operation's rounding error, since a result and its check each round.
constexpr double rounding = 2 * std::numeric_limits<double>::epsilon();

/// A sum, the sum of its terms' magnitudes, and how far rounding may take it relative to those.
template <class Scalar>
struct Bounded {
  Scalar value;
  double magnitude;
  double error;
};

template <class Scalar>
using BoundedVector = Kokkos::View<Bounded<Scalar>*>;

/// The weights are between 1/2 and 3/2, and differ, so that swapped columns show.
template <class Scalar>
BoundedVector<Scalar> combine_columns(const Block<Scalar>& block) {
  constexpr int other_roundings = 8;
  const auto combined = allocate<Bounded<Scalar>>(block.rows());
  const auto x = block.view();
  const double error = (block.shape.columns + other_roundings) * rounding;
  Kokkos::parallel_for(
      "combine_columns", Range(0, block.rows()), KOKKOS_LAMBDA(std::int64_t row) {
        Bounded<Scalar> sum = {0, 0, error};
        for (int j = 0; j < x.extent_int(1); ++j) {
          const Scalar term = x(row, j) * (1 + random_number(j) / 2);
          sum.value += term;
          sum.magnitude += magnitude_of(term);
        }
        combined(row) = sum;
      });
  return combined;
}

/// y -= A * x.
template <class Scalar>
void subtract_product(const Matrix<Scalar>& A, const BoundedVector<Scalar>& x,
                      const BoundedVector<Scalar>& y, double value_error) {
  const int* offsets = A.row_offsets().data();
  const int* columns = A.columns().data();
  const Scalar* values = A.values().data();
  Kokkos::parallel_for(
      "subtract_product", Range(0, A.rows()), KOKKOS_LAMBDA(std::int64_t row) {
        Bounded<Scalar> rest = y(row);
        for (int k = offsets[row]; k < offsets[row + 1]; ++k) {
          const Bounded<Scalar> element = x(columns[k]);
          rest.value -= values[k] * element.value;
          rest.magnitude += magnitude_of(values[k]) * element.magnitude;
          if (element.error > rest.error) rest.error = element.error;
        }
        rest.error += (offsets[row + 1] - offsets[row]) * rounding + value_error;
        y(row) = rest;
      });
}

/// A * x.
template <class Scalar>
BoundedVector<Scalar> bounded_product(const Matrix<Scalar>& A, const BoundedVector<Scalar>& x,
                                      double value_error) {
  const BoundedVector<Scalar> y("product", A.rows());
  subtract_product(A, x, y, value_error);
  Kokkos::parallel_for(
      "negate", Range(0, A.rows()),
      KOKKOS_LAMBDA(std::int64_t row) { y(row).value = -y(row).value; });
  return y;
}

}  // namespace

template <class Scalar>
Matrix<Scalar> upload_matrix(const HostMatrix& A) {
  detail::require_indexable<int, int>(A.rows, A.cols, A.nnz());
  const auto values = allocate<Scalar>(A.nnz());
  const std::vector<double>& parts = A.values.parts;
  Kokkos::deep_copy(parts_of(values), detail::HostSpan<const double>(parts.data(), parts.size()));
  return {A.cols, upload_indices(A.row_offsets), upload_indices(A.columns), values};
}

template <class Scalar>
Kokkos::View<Scalar*> random_elements(std::int64_t size) {
  const auto elements = allocate<Scalar>(size);
  const auto parts = parts_of(elements);
  Kokkos::parallel_for(
      "random_elements", Range(0, static_cast<std::int64_t>(parts.size())),
      KOKKOS_LAMBDA(std::int64_t i) { parts(i) = random_number(i); });
  return elements;
}

template <class Scalar>
std::string sum_difference(const std::vector<Term<Scalar>>& terms, const Block<Scalar>& y,
                           double value_error) {
  constexpr double largest = std::numeric_limits<double>::max();
  constexpr double underflow = std::numeric_limits<double>::min();
  const BoundedVector<Scalar> rest = combine_columns(y);
  for (const Term<Scalar>& term : terms) {
    BoundedVector<Scalar> x = combine_columns(term.x);
    for (std::size_t i = term.factors.size() - 1; i > 0; --i)
      x = bounded_product(term.factors[i], x, value_error);
    subtract_product(term.factors.front(), x, rest, value_error);
  }
  std::int64_t wrong = 0;
  Kokkos::parallel_reduce(
      "first_wrong_row", Range(0, y.rows()),
      KOKKOS_LAMBDA(std::int64_t row, std::int64_t & first) {
        const double slack = rest(row).error * rest(row).magnitude + underflow;
        const bool agrees = magnitude_of(rest(row).value) <= slack && slack < largest;
        if (!agrees && row < first) first = row;
      },
      Kokkos::Min<std::int64_t>(wrong));
  if (wrong >= y.rows()) return "";
  return detail::concat("row ", wrong, ", counted from 0, is off by more than rounding explains");
}

#define QUINTET_INSTANTIATE(Scalar)                                                           \
  template Matrix<Scalar> upload_matrix(const HostMatrix&);                                   \
  template Kokkos::View<Scalar*> random_elements(std::int64_t);                               \
  template std::string sum_difference(const std::vector<Term<Scalar>>&, const Block<Scalar>&, \
                                      double);
QUINTET_INSTANTIATE(double)
QUINTET_INSTANTIATE(Kokkos::complex<double>)

}  // namespace quintet::perf
