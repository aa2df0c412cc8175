// Matrices and blocks of vectors on the device. They are made and checked there, by plain kernels
// that share no code with Quintet, as the host would take far longer than the benchmarks.
#pragma once

#include <quintet/host_io.hpp>
#include <quintet/matrix.hpp>
#include <vector>

#include "harness.hpp"

namespace quintet::perf {

using Range = Kokkos::RangePolicy<Exec, Kokkos::IndexType<std::int64_t>>;
using Vector = Kokkos::View<double*>;

template <class Scalar>
using Matrix = CsrMatrix<Scalar, Exec::memory_space>;

template <class Scalar>
std::size_t bytes_of(const Matrix<Scalar>& A) {
  return A.nnz() * sizeof(Scalar) + (A.nnz() + A.rows() + 1) * sizeof(int);
}

template <class T>
Kokkos::View<T*> allocate(std::size_t size) {
  return Kokkos::View<T*>(Kokkos::view_alloc(Kokkos::WithoutInitializing, "perf"), size);
}

KOKKOS_INLINE_FUNCTION double magnitude_of(double x) { return x < 0 ? -x : x; }
KOKKOS_INLINE_FUNCTION double magnitude_of(Kokkos::complex<double> x) { return Kokkos::abs(x); }

/// Number i of SplitMix64's sequence, in [-1, 1).
KOKKOS_INLINE_FUNCTION double random_number(std::uint64_t i) {
  std::uint64_t bits = (i + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return static_cast<double>((bits ^ bits >> 31) >> 11) * 0x1p-52 - 1;
}

/// How many vectors there are, and how they lie in one array.
struct BlockShape {
  int columns = 1;
  bool is_row_major = false;

  /// Follows an operation's name, as in spmm_8_right.
  std::string suffix() const {
    return detail::concat('_', columns, is_row_major ? "_right" : "_left");
  }
};

/// Vectors in one array, with no padding.
template <class Scalar>
struct Block {
  Kokkos::View<Scalar*> elements;
  BlockShape shape = {};

  std::int64_t rows() const { return static_cast<std::int64_t>(elements.size()) / shape.columns; }

  /// With the strides of LayoutRight or LayoutLeft, which are all that Quintet looks at.
  Kokkos::View<Scalar**, Kokkos::LayoutStride> view() const {
    const Kokkos::LayoutStride layout(rows(), shape.is_row_major ? shape.columns : 1, shape.columns,
                                      shape.is_row_major ? 1 : rows());
    return Kokkos::View<Scalar**, Kokkos::LayoutStride>(elements.data(), layout);
  }

  /// Of a block that is not row-major.
  Kokkos::View<Scalar*> column(int j) const {
    return Kokkos::subview(elements, Kokkos::make_pair(j * rows(), (j + 1) * rows()));
  }
};

/// The product of some matrices and a block.
template <class Scalar>
struct Term {
  std::vector<Matrix<Scalar>> factors;
  Block<Scalar> x;
};

// These are compiled for double and Kokkos::complex<double>.

/// As to_device, but quicker, as it takes A to be valid and converts it on the device.
template <class Scalar>
Matrix<Scalar> upload_matrix(const HostMatrix& A);

/// Seeded numbers whose parts are in [-1, 1).
template <class Scalar>
Kokkos::View<Scalar*> random_elements(std::int64_t size);

/// Describes the first row in which y and the sum of `terms` differ by more than rounding explains;
/// empty if none does. A block is checked through a random combination of all its columns.
/// `value_error` is the relative error allowed in each of a matrix's values, as when they are
/// stored in float.
template <class Scalar>
std::string sum_difference(const std::vector<Term<Scalar>>& terms, const Block<Scalar>& y,
                           double value_error = 0);

/// The same for y = A * x. So it checks a solve too, by its residual.
template <class Scalar>
std::string product_difference(const Matrix<Scalar>& A, const Block<Scalar>& x,
                               const Block<Scalar>& y, double value_error = 0) {
  return sum_difference<Scalar>({Term<Scalar>{{A}, x}}, y, value_error);
}

}  // namespace quintet::perf
