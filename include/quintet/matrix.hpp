// Sparse matrices: Quintet's own, Kokkos Kernels' and raw pointers.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <quintet/detail/canonical.hpp>
#include <quintet/error.hpp>

namespace quintet {

/// A Kokkos execution space, such as Kokkos::Cuda or Kokkos::OpenMP.
template <class T>
concept ExecutionSpace = Kokkos::is_execution_space<T>::value;

/// A quintet::CsrMatrix or a KokkosSparse::CrsMatrix.
template <class T>
concept SparseMatrix = detail::QuintetCsr<T> || detail::KokkosKernelsCrs<T>;

/// Either of those, or a quintet::CsrGraph, which has no values.
template <class T>
concept SparsePattern = SparseMatrix<T> || detail::QuintetGraph<T>;

/// A Kokkos::View.
template <class T>
concept DenseView = Kokkos::is_view<T>::value;

/// A matrix in compressed sparse row (CSR) format, with indices from 0: three Views and a column
/// count.
///
/// Rows may be unsorted and may repeat a column, in which case the entries add up. The columns and
/// values may extend past the last row offset. Copies share their arrays, as Views do.
///
/// \tparam Scalar, Ordinal, Offset the types of the values, columns and row offsets; any may be
///   const
/// \tparam MemorySpace the Kokkos memory space of the arrays
template <class Scalar, class MemorySpace, class Ordinal = int, class Offset = int>
class CsrMatrix {
 public:
  /// The type of a value.
  using scalar_type = Scalar;
  /// The type of a column index.
  using ordinal_type = Ordinal;
  /// The type of a row offset.
  using offset_type = Offset;
  /// The Kokkos memory space of the arrays.
  using memory_space = MemorySpace;
  /// The View of the row offsets.
  using offset_view = Kokkos::View<Offset*, MemorySpace>;
  /// The View of the column indices.
  using column_view = Kokkos::View<Ordinal*, MemorySpace>;
  /// The View of the values.
  using value_view = Kokkos::View<Scalar*, MemorySpace>;

  /// A 0 x 0 matrix.
  CsrMatrix() = default;

  /// Shares three contiguous Views of rank 1. Their elements are not read: `validate` checks those.
  ///
  /// \param cols the number of columns
  /// \param[in] row_offsets one more than there are rows; row i has the entries from
  ///   `row_offsets(i)` up to, but not including, `row_offsets(i + 1)`
  /// \param[in] columns the column index of each entry
  /// \param[in] values the value of each entry
  /// \throws ShapeError if `cols` is negative, a View is strided, or `columns` and `values` differ
  ///   in length
  template <DenseView Offsets, DenseView Columns, DenseView Values>
  CsrMatrix(std::int64_t cols, const Offsets& row_offsets, const Columns& columns,
            const Values& values)
      : cols_(cols) {
    // Before the assignments, where Kokkos would abort on a strided View.
    detail::require_csr_shape(detail::make_parts(row_offsets, columns, values, cols));
    row_offsets_ = row_offsets;
    columns_ = columns;
    values_ = values;
  }

  /// The number of rows.
  std::int64_t rows() const {
    return row_offsets_.extent(0) == 0 ? 0 : static_cast<std::int64_t>(row_offsets_.extent(0)) - 1;
  }
  /// The number of columns.
  std::int64_t cols() const { return cols_; }
  /// The length of `columns()` and `values()`, which may exceed the last row offset.
  std::int64_t nnz() const { return static_cast<std::int64_t>(values_.extent(0)); }

  /// Where each row starts, and where the last one ends. May be empty if there are no rows.
  const offset_view& row_offsets() const { return row_offsets_; }
  /// The column index of each entry.
  const column_view& columns() const { return columns_; }
  /// The value of each entry.
  const value_view& values() const { return values_; }

 private:
  std::int64_t cols_ = 0;
  offset_view row_offsets_;
  column_view columns_;
  value_view values_;
};

template <class Offsets, class Columns, class Values>
CsrMatrix(std::int64_t, const Offsets&, const Columns&, const Values&)
    -> CsrMatrix<typename Values::value_type, typename Values::memory_space,
                 typename Columns::value_type, typename Offsets::value_type>;

/// Makes a matrix over the caller's arrays, which must be in the memory space of the first
/// argument, an execution space instance. Nothing is copied, so they must outlive the matrix and
/// every plan built from it.
///
/// \param rows, cols the shape of the matrix
/// \param nnz the length of `columns` and `values`
/// \param[in] row_offsets `rows + 1` offsets, starting at 0
/// \param[in] columns the column index of each entry, counted from 0
/// \param[in] values the value of each entry
/// \return a matrix of unmanaged Views
/// \throws ShapeError if a size is negative
/// \throws ArgumentError if an array is null though there are rows or entries for it
template <ExecutionSpace Exec, class Offset, class Ordinal, class Scalar>
CsrMatrix<Scalar, typename Exec::memory_space, Ordinal, Offset> wrap_csr(
    const Exec& /*exec*/, std::int64_t rows, std::int64_t cols, std::int64_t nnz,
    Offset* row_offsets, Ordinal* columns, Scalar* values) {
  using Matrix = CsrMatrix<Scalar, typename Exec::memory_space, Ordinal, Offset>;
  if (rows < 0 || nnz < 0) {
    throw ShapeError("a matrix cannot have ", rows, " rows and ", nnz, " entries");
  }
  if ((rows > 0 && row_offsets == nullptr) ||
      (nnz > 0 && (columns == nullptr || values == nullptr))) {
    throw ArgumentError("a null array was given for a matrix of ", rows, " rows and ", nnz,
                        " entries");
  }
  const auto entries = static_cast<std::size_t>(nnz);
  const std::size_t offsets = row_offsets == nullptr ? 0 : static_cast<std::size_t>(rows) + 1;
  return {cols, typename Matrix::offset_view(row_offsets, offsets),
          typename Matrix::column_view(columns, entries),
          typename Matrix::value_view(values, entries)};
}

namespace detail {

template <class Exec, class Ordinal, class Offset>
void validate_pattern(const Exec& exec, const CsrPattern<Ordinal, Offset>& pattern);

}  // namespace detail

/// Checks that the row offsets start at 0, never decrease and stay within the arrays, and that
/// every column is in range.
///
/// \param exec the instance that does the work, for which it waits
/// \param[in] A the matrix, of which only the pattern is read
/// \throws StructureError naming the first bad row
template <ExecutionSpace Exec, SparseMatrix Matrix>
void validate(const Exec& exec, const Matrix& A) {
  detail::validate_pattern(exec, detail::canonical_matrix<Exec>(A).pattern);
}

}  // namespace quintet
