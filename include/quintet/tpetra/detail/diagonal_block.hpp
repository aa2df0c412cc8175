// The entries of a rank's rows whose columns are its own rows too.
#pragma once

#include <Teuchos_OrdinalTraits.hpp>
#include <quintet/detail/transfer.hpp>
#include <quintet/matrix.hpp>

namespace quintet::detail::tpetra {

/// As a scan it finds the block's row offsets, and as a loop it then copies the entries.
template <class Local, class LocalMap, class Block>
struct BlockRows {
  using Ordinal = typename Block::ordinal_type;
  using Offset = typename Block::offset_type;
  using value_type = Offset;

  Local A;
  LocalMap rows;
  LocalMap columns;
  Ordinal absent;  // what a map gives for an index that it lacks
  typename Block::offset_view offsets;
  typename Block::column_view block_columns = {};
  typename Block::value_view values = {};

  KOKKOS_FUNCTION Ordinal column_of(Offset k) const {
    return rows.getLocalElement(columns.getGlobalElement(A.graph.entries(k)));
  }

  KOKKOS_FUNCTION void operator()(Ordinal row, Offset& next, bool is_final) const {
    if (is_final) offsets(row) = next;
    if (row == A.numRows()) return;
    for (Offset k = A.graph.row_map(row); k < A.graph.row_map(row + 1); ++k) {
      if (column_of(k) != absent) ++next;
    }
  }

  KOKKOS_FUNCTION void operator()(Ordinal row) const {
    Offset next = offsets(row);
    for (Offset k = A.graph.row_map(row); k < A.graph.row_map(row + 1); ++k) {
      const Ordinal column = column_of(k);
      if (column == absent) continue;
      block_columns(next) = column;
      values(next++) = A.values(k);
    }
  }
};

/// Of a Tpetra::CrsMatrix, as a CsrMatrix of type Block. Its columns are numbered as its rows are,
/// which the column map need not do.
template <class Block, class Matrix>
Block diagonal_block(const Matrix& A) {
  using Exec = typename Matrix::execution_space;
  using Ordinal = typename Block::ordinal_type;
  using Rows = BlockRows<typename Matrix::local_matrix_device_type,
                         typename Matrix::map_type::local_map_type, Block>;
  using Range = Kokkos::RangePolicy<Exec, Kokkos::IndexType<Ordinal>>;
  const Exec exec;
  const char* label = "quintet::tpetra::diagonal_block";
  const auto local = A.getLocalMatrixDevice();
  const Ordinal size = local.numRows();
  Rows rows = {local, A.getRowMap()->getLocalMap(), A.getColMap()->getLocalMap(),
               Teuchos::OrdinalTraits<Ordinal>::invalid(),
               allocate_view<typename Block::offset_view>(exec, label, size + 1)};
  typename Block::offset_type entries = 0;
  Kokkos::parallel_scan(label, Range(exec, 0, size + 1), rows, entries);
  rows.block_columns = allocate_view<typename Block::column_view>(exec, label, entries);
  rows.values = allocate_view<typename Block::value_view>(exec, label, entries);
  Kokkos::parallel_for(label, Range(exec, 0, size), rows);
  return {size, rows.offsets, rows.block_columns, rows.values};
}

}  // namespace quintet::detail::tpetra
