// Matrices of dense square blocks, in block CSR (BSR): Quintet's own and Kokkos Kernels'.
#pragma once

#include <quintet/entrywise.hpp>

namespace quintet {

/// A matrix in block CSR: a CSR pattern of blocks, with indices from 0, and each block's values row
/// by row. Copies share their arrays, as Views do.
///
/// \tparam Scalar, Ordinal, Offset the types of the values, block columns and block row offsets;
///   any may be const
/// \tparam MemorySpace the Kokkos memory space of the arrays
template <class Scalar, class MemorySpace, class Ordinal = int, class Offset = int>
class BsrMatrix {
 public:
  /// A 0 x 0 matrix.
  BsrMatrix() = default;

  /// Shares three contiguous Views of rank 1. Their elements are not read.
  ///
  /// \param block_size the rows of a block, and its columns
  /// \param block_cols the number of columns of blocks
  /// \param[in] block_offsets where each row of blocks starts, and where the last one ends
  /// \param[in] block_columns the column of each block, counted in blocks
  /// \param[in] values `block_size * block_size` for each block
  /// \throws ShapeError if a size is out of range, a View is strided, or the lengths do not agree
  template <DenseView Offsets, DenseView Columns, DenseView Values>
  BsrMatrix(int block_size, std::int64_t block_cols, const Offsets& block_offsets,
            const Columns& block_columns, const Values& values)
      : block_size_(block_size), block_cols_(block_cols) {
    detail::require_csr_shape(detail::make_parts(block_offsets, block_columns, values, block_cols),
                              block_size);
    block_offsets_ = block_offsets;
    block_columns_ = block_columns;
    values_ = values;
  }

  /// The rows of a block, and its columns.
  int block_size() const { return block_size_; }
  /// The number of columns of blocks.
  std::int64_t block_cols() const { return block_cols_; }
  /// Where each row of blocks starts, and where the last one ends.
  const Kokkos::View<Offset*, MemorySpace>& block_offsets() const { return block_offsets_; }
  /// The column of each block, counted in blocks.
  const Kokkos::View<Ordinal*, MemorySpace>& block_columns() const { return block_columns_; }
  /// Block after block, each row by row.
  const Kokkos::View<Scalar*, MemorySpace>& values() const { return values_; }

 private:
  int block_size_ = 1;
  std::int64_t block_cols_ = 0;
  Kokkos::View<Offset*, MemorySpace> block_offsets_;
  Kokkos::View<Ordinal*, MemorySpace> block_columns_;
  Kokkos::View<Scalar*, MemorySpace> values_;
};

template <class Offsets, class Columns, class Values>
BsrMatrix(int, std::int64_t, const Offsets&, const Columns&, const Values&)
    -> BsrMatrix<typename Values::value_type, typename Values::memory_space,
                 typename Columns::value_type, typename Offsets::value_type>;

/// A quintet::BsrMatrix or a KokkosSparse::BsrMatrix.
template <class T>
concept BlockMatrix = detail::AnyBsr<T>;

namespace detail {

/// Checks A, writes it in CSR, and returns whether its rows are sorted.
template <class Exec, class Scalar, class Ordinal, class Offset>
bool expand_blocks(const Exec& exec, const BlockArrays<Scalar, Ordinal, Offset>& A,
                   const ResultFor<Scalar, Ordinal>& result_for);

template <class Exec, class Matrix>
using ExpandedOf =
    CsrMatrix<ScalarOf<Matrix>, typename Exec::memory_space, OrdinalOf<Matrix>, OffsetOf<Matrix>>;

}  // namespace detail

/// A block matrix in CSR, with sorted rows. Repeated blocks add up, and zeros within blocks stay.
/// Checks the structure, for which it waits for `exec`.
///
/// \param exec the instance that does the work
/// \param[in] A the matrix
/// \param options where temporaries come from
/// \return a new CsrMatrix with A's types
template <ExecutionSpace Exec, BlockMatrix Matrix>
detail::ExpandedOf<Exec, Matrix> to_csr(const Exec& exec, const Matrix& A,
                                        const MatrixOptions& options = {}) {
  const auto blocks = detail::canonical_blocks<Exec>(A);
  bool is_sorted = false;
  auto result = detail::new_matrix<detail::ExpandedOf<Exec, Matrix>>(
      exec, "quintet::blocks::result", blocks.pattern.rows * blocks.size,
      blocks.pattern.cols * blocks.size,
      [&](const auto& result_for) { is_sorted = detail::expand_blocks(exec, blocks, result_for); });
  if (is_sorted) return result;
  return filter(exec, result,
                FilterOptions{.backend = options.backend, .workspace = options.workspace});
}

}  // namespace quintet
