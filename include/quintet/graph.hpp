// Matrices with no values, for the graph operations.
#pragma once

#include <quintet/matrix.hpp>

namespace quintet {

/// The pattern of a CsrMatrix, with the same rules. Where a value is needed, each entry is 1.
///
/// \tparam MemorySpace the Kokkos memory space of the arrays
/// \tparam Ordinal, Offset the types of the columns and row offsets; either may be const
template <class MemorySpace, class Ordinal = int, class Offset = int>
class CsrGraph {
 public:
  /// The View of the row offsets.
  using offset_view = Kokkos::View<Offset*, MemorySpace>;
  /// The View of the column indices.
  using column_view = Kokkos::View<Ordinal*, MemorySpace>;

  /// A 0 x 0 graph.
  CsrGraph() = default;

  /// Shares two contiguous Views of rank 1.
  ///
  /// \param cols the number of columns
  /// \param[in] row_offsets one more than there are rows
  /// \param[in] columns the column index of each entry
  /// \throws ShapeError if `cols` is negative or a View is strided
  template <DenseView Offsets, DenseView Columns>
  CsrGraph(std::int64_t cols, const Offsets& row_offsets, const Columns& columns) : cols_(cols) {
    detail::require_csr_shape(detail::make_parts(row_offsets, columns, columns, cols));
    row_offsets_ = row_offsets;
    columns_ = columns;
  }

  /// The number of rows.
  std::int64_t rows() const {
    return row_offsets_.extent(0) == 0 ? 0 : static_cast<std::int64_t>(row_offsets_.extent(0)) - 1;
  }
  /// The number of columns.
  std::int64_t cols() const { return cols_; }
  /// Where each row starts, and where the last one ends.
  const offset_view& row_offsets() const { return row_offsets_; }
  /// The column index of each entry.
  const column_view& columns() const { return columns_; }

 private:
  std::int64_t cols_ = 0;
  offset_view row_offsets_;
  column_view columns_;
};

template <class Offsets, class Columns>
CsrGraph(std::int64_t, const Offsets&, const Columns&)
    -> CsrGraph<typename Columns::memory_space, typename Columns::value_type,
                typename Offsets::value_type>;

}  // namespace quintet
