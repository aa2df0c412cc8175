#include "operands.hpp"

#include <limits>
#include <quintet/io.hpp>

namespace quintet::perf {
namespace {

/// Number i of SplitMix64's sequence, in [-1, 1).
KOKKOS_INLINE_FUNCTION double random_number(std::uint64_t i) {
  std::uint64_t bits = (i + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return static_cast<double>((bits ^ bits >> 31) >> 11) * 0x1p-52 - 1;
}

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

/// A sum, and the sum of its terms' magnitudes.
template <class Scalar>
struct Combination {
  Scalar value;
  double magnitude;
};

/// The weights are between 1/2 and 3/2, and differ, so that swapped columns show.
template <class Scalar>
Kokkos::View<Combination<Scalar>*> combine_columns(const Block<Scalar>& block) {
  const auto combined = allocate<Combination<Scalar>>(block.rows());
  const auto x = block.view();
  Kokkos::parallel_for(
      "combine_columns", Range(0, block.rows()), KOKKOS_LAMBDA(std::int64_t row) {
        Combination<Scalar> sum = {0, 0};
        for (int j = 0; j < x.extent_int(1); ++j) {
          const Scalar term = x(row, j) * (1 + random_number(j) / 2);
          sum.value += term;
          sum.magnitude += magnitude_of(term);
        }
        combined(row) = sum;
      });
  return combined;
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
std::string product_difference(const Matrix<Scalar>& A, const Block<Scalar>& x,
                               const Block<Scalar>& y, double value_error) {
  constexpr double epsilon = std::numeric_limits<double>::epsilon();
  constexpr double largest = std::numeric_limits<double>::max();
  constexpr double underflow = std::numeric_limits<double>::min();
  const double other_roundings = 8 + x.shape.columns;
  const auto in = combine_columns(x);
  const auto out = combine_columns(y);
  const auto offsets = A.row_offsets();
  const auto columns = A.columns();
  const auto values = A.values();
  std::int64_t wrong = 0;
  Kokkos::parallel_reduce(
      "product_difference", Range(0, A.rows()),
      KOKKOS_LAMBDA(std::int64_t row, std::int64_t & first) {
        Combination<Scalar> rest = out(row);
        for (int k = offsets(row); k < offsets(row + 1); ++k) {
          rest.value -= values(k) * in(columns(k)).value;
          rest.magnitude += magnitude_of(values(k)) * in(columns(k)).magnitude;
        }
        // The result and this check each round.
        const double roundings = 2 * (offsets(row + 1) - offsets(row) + other_roundings);
        const double slack = (roundings * epsilon + value_error) * rest.magnitude + underflow;
        const bool agrees = magnitude_of(rest.value) <= slack && slack < largest;
        if (!agrees && row < first) first = row;
      },
      Kokkos::Min<std::int64_t>(wrong));
  if (wrong >= A.rows()) return "";
  return detail::concat("row ", wrong, ", counted from 0, is off by more than rounding explains");
}

#define QUINTET_INSTANTIATE(Scalar)                                                    \
  template Matrix<Scalar> upload_matrix(const HostMatrix&);                            \
  template Kokkos::View<Scalar*> random_elements(std::int64_t);                        \
  template std::string product_difference(const Matrix<Scalar>&, const Block<Scalar>&, \
                                          const Block<Scalar>&, double);
QUINTET_INSTANTIATE(double)
QUINTET_INSTANTIATE(Kokkos::complex<double>)

}  // namespace quintet::perf
