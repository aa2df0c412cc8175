#include "solve_matrices.hpp"

#include <quintet/detail/transfer.hpp>

namespace quintet::perf {
namespace {

/// Counts the entries of a row of part_of's result, and writes them if it has the arrays.
template <class Scalar>
struct RowOfPart {
  const int* offsets;
  const int* columns;
  const Scalar* values;
  Sides sides;
  NewDiagonal diagonal;
  int* new_columns;
  Scalar* new_values;

  /// Appends the row's entries from `first` that are below `end_col`. Returns where it stopped.
  KOKKOS_FUNCTION int copy(std::int64_t row, int first, std::int64_t end_col, bool keeps,
                           bool writes, int& next, double& weight) const {
    int k = first;
    while (k < offsets[row + 1] && columns[k] < end_col) {
      const int col = columns[k];
      Scalar sum = 0;
      for (; k < offsets[row + 1] && columns[k] == col; ++k) sum += values[k];
      if (!keeps) continue;
      weight += magnitude_of(sum);
      if (writes) new_columns[next] = col;
      if (writes) new_values[next] = sum;
      ++next;
    }
    return k;
  }

  KOKKOS_FUNCTION void append(std::int64_t row, std::int64_t cols, bool writes, int& next) const {
    double weight = 1;
    int k = copy(row, offsets[row], row, sides != Sides::upper, writes, next, weight);
    k = copy(row, k, row + 1, diagonal == NewDiagonal::kept, writes, next, weight);
    const bool is_replaced = diagonal == NewDiagonal::ones || diagonal == NewDiagonal::dominant;
    const int place = is_replaced ? next++ : -1;
    if (sides != Sides::lower) copy(row, k, cols, true, writes, next, weight);
    if (!is_replaced || !writes) return;
    new_columns[place] = static_cast<int>(row);
    new_values[place] = diagonal == NewDiagonal::ones ? 1 : weight;
  }
};

int longest_row_of(const Kokkos::View<int*>& offsets) {
  int longest = 0;
  Kokkos::parallel_reduce(
      "longest_row", Range(0, offsets.extent_int(0) - 1),
      KOKKOS_LAMBDA(std::int64_t row, int& most) {
        if (offsets(row + 1) - offsets(row) > most) most = offsets(row + 1) - offsets(row);
      },
      Kokkos::Max<int>(longest));
  return longest;
}

}  // namespace

template <class Scalar>
Matrix<Scalar> part_of(const Matrix<Scalar>& A, Sides sides, NewDiagonal diagonal) {
  if (A.rows() != A.cols()) throw NotApplicable("the matrix is not square");
  const std::int64_t rows = A.rows();
  detail::require_indexable<int, int>(rows, rows, A.nnz() + rows);
  const auto offsets = allocate<int>(rows + 1);
  RowOfPart<Scalar> part = {A.row_offsets().data(),
                            A.columns().data(),
                            A.values().data(),
                            sides,
                            diagonal,
                            nullptr,
                            nullptr};
  int entries = 0;
  Kokkos::parallel_scan(
      "count_part", Range(0, rows + 1),
      KOKKOS_LAMBDA(std::int64_t row, int& next, bool is_final) {
        if (is_final) offsets(row) = next;
        if (row < rows) part.append(row, rows, false, next);
      },
      entries);
  const Matrix<Scalar> result(rows, offsets, allocate<int>(entries), allocate<Scalar>(entries));
  part.new_columns = result.columns().data();
  part.new_values = result.values().data();
  Kokkos::parallel_for(
      "fill_part", Range(0, rows), KOKKOS_LAMBDA(std::int64_t row) {
        int next = offsets(row);
        part.append(row, rows, true, next);
      });
  return result;
}

template <class Scalar>
Matrix<Scalar> scaled(const Matrix<Scalar>& A, double factor) {
  const Scalar* from = A.values().data();
  const auto to = allocate<Scalar>(A.nnz());
  Kokkos::parallel_for(
      "scale", Range(0, A.nnz()), KOKKOS_LAMBDA(std::int64_t k) { to(k) = factor * from[k]; });
  return {A.cols(), A.row_offsets(), A.columns(), to};
}

template <class Scalar>
Matrix<Scalar> factorable(const Matrix<Scalar>& A) {
  constexpr int most_entries = 400;
  if (const int longest = longest_row_of(A.row_offsets()); longest > most_entries)
    throw NotApplicable(detail::concat("it has a row of ", longest, " entries"));
  return part_of(A, Sides::both, NewDiagonal::dominant);
}

Matrix<double> shifted_laplacian(const Matrix<double>& A) {
  constexpr double shift = 0.01;
  const Matrix<double> result = factorable(A);
  const int* offsets = result.row_offsets().data();
  const int* columns = result.columns().data();
  double* values = result.values().data();
  int unmatched = 0;
  Kokkos::parallel_reduce(
      "laplacian", Range(0, A.rows()),
      KOKKOS_LAMBDA(std::int64_t row, int& count) {
        double degree = 0;
        for (int k = offsets[row]; k < offsets[row + 1]; ++k) {
          const std::int64_t col = columns[k];
          if (col == row) continue;
          if (find_entry(offsets, columns, col, row) < 0) ++count;
          const double weight =
              1 + random_number(col < row ? col << 32 | row : row << 32 | col) / 2;
          values[k] = -weight;
          degree += weight;
        }
        values[find_entry(offsets, columns, row, row)] = degree > 0 ? (1 + shift) * degree : 1;
      },
      unmatched);
  if (unmatched > 0) throw NotApplicable("the pattern is not symmetric");
  return result;
}

#define QUINTET_INSTANTIATE(Scalar)                                           \
  template Matrix<Scalar> part_of(const Matrix<Scalar>&, Sides, NewDiagonal); \
  template Matrix<Scalar> scaled(const Matrix<Scalar>&, double);              \
  template Matrix<Scalar> factorable(const Matrix<Scalar>&);
QUINTET_INSTANTIATE(double)
QUINTET_INSTANTIATE(Kokkos::complex<double>)

}  // namespace quintet::perf
