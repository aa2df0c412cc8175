// The matrices that the solves and preconditioners work on, made on the device from an input.
//
// Each function takes a matrix with sorted rows, and throws NotApplicable unless it is square. Its
// result has sorted rows with no repeats. They are compiled for double and Kokkos::complex<double>.
#pragma once

#include "operands.hpp"

namespace quintet::perf {

enum class Sides { lower, upper, both };

enum class NewDiagonal {
  kept,
  none,
  ones,
  dominant,  // one more than the magnitudes of the rest of its row
};

/// The entries on those sides of the diagonal, with that diagonal.
template <class Scalar>
Matrix<Scalar> part_of(const Matrix<Scalar>& A, Sides sides, NewDiagonal diagonal);

/// A's pattern, shared, with its values times `factor`.
template <class Scalar>
Matrix<Scalar> scaled(const Matrix<Scalar>& A, double factor);

/// A with a dominant diagonal. Throws NotApplicable if it has long rows, as a power-law graph or a
/// complete factor does, since ILU(0) takes time in the square of a row's length.
template <class Scalar>
Matrix<Scalar> factorable(const Matrix<Scalar>& A);

/// The Laplacian of A's graph with random weights, and with 1% added to its diagonal. It is
/// positive definite. Throws NotApplicable as `factorable` does, or if the pattern is not
/// symmetric.
Matrix<double> shifted_laplacian(const Matrix<double>& A);

/// Where a sorted row has that column, or -1.
KOKKOS_INLINE_FUNCTION int find_entry(const int* offsets, const int* columns, std::int64_t row,
                                      std::int64_t col) {
  int first = offsets[row];
  for (int end = offsets[row + 1]; first < end;) {
    const int middle = first + (end - first) / 2;
    if (columns[middle] == col) return middle;
    if (columns[middle] < col) {
      first = middle + 1;
    } else {
      end = middle;
    }
  }
  return -1;
}

}  // namespace quintet::perf
