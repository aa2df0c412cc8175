// Sparse matrices: Quintet's own, Kokkos Kernels' and raw pointers.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <quintet/detail/canonical.hpp>
#include <quintet/error.hpp>

namespace quintet {

template <class T>
concept ExecutionSpace = Kokkos::is_execution_space<T>::value;

/// A quintet::CsrMatrix or a KokkosSparse::CrsMatrix.
template <class T>
concept SparseMatrix = detail::QuintetCsr<T> || detail::KokkosKernelsCrs<T>;

template <class T>
concept DenseView = Kokkos::is_view<T>::value;

/// Compressed sparse rows, counted from zero: three Views and a column count.
///
/// Rows may be unsorted and may repeat a column, in which case the entries add up. The columns and
/// values may go on past the last offset. Any of the three element types may be const. Copies share
/// their arrays, as Views do.
template <class Scalar, class MemorySpace, class Ordinal = int, class Offset = int>
class CsrMatrix {
 public:
  using scalar_type = Scalar;
  using ordinal_type = Ordinal;
  using offset_type = Offset;
  using memory_space = MemorySpace;
  using offset_view = Kokkos::View<Offset*, MemorySpace>;
  using column_view = Kokkos::View<Ordinal*, MemorySpace>;
  using value_view = Kokkos::View<Scalar*, MemorySpace>;

  /// A 0 x 0 matrix.
  CsrMatrix() = default;

  /// Row i holds the entries from `row_offsets(i)` up to `row_offsets(i + 1)`.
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

  std::int64_t rows() const {
    return row_offsets_.extent(0) == 0 ? 0 : static_cast<std::int64_t>(row_offsets_.extent(0)) - 1;
  }
  std::int64_t cols() const { return cols_; }
  /// The length of the columns and the values.
  std::int64_t nnz() const { return static_cast<std::int64_t>(values_.extent(0)); }

  const offset_view& row_offsets() const { return row_offsets_; }
  const column_view& columns() const { return columns_; }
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

/// A matrix over the caller's arrays, which lie in `exec`'s memory space. Nothing is copied, so
/// they must outlive the matrix and every plan built from it.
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

/// Throws StructureError, naming the first bad row, unless the row offsets rise from 0 to at most
/// the arrays' length and every column is in range. Waits for `exec`.
template <ExecutionSpace Exec, SparseMatrix Matrix>
void validate(const Exec& exec, const Matrix& A) {
  detail::validate_pattern(exec, detail::canonical_matrix<Exec>(A).pattern);
}

}  // namespace quintet
