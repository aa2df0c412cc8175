// The analysis and the encoding of sliced ELL's pattern, which no scalar type affects.
#pragma once

#include "backends/common/spmv/sliced_layout.hpp"
#include "runtime/context.hpp"
#include "spmv/model/features.hpp"

namespace quintet::detail::spmv {

/// One way to slice a matrix. Its arrays are temporaries.
template <class Ordinal>
struct Slicing {
  int window;  // of the sort by length; 1 keeps the rows' order
  SliceTotals totals;
  SlicedPattern<Ordinal> pattern;  // with no codes yet
  const Ordinal* guides;           // each slice's longest row
  // As in the slices, but never cut to 32 bits.
  const Index* first_slots;
  const Index* first_codes;
};

/// The largest size, up to 8, of aligned dense square blocks that make up the matrix; otherwise 1.
template <class Exec, class Ordinal, class Offset>
int dense_block_size(const Exec& exec, const CsrPattern<Ordinal, Offset>& A);

/// Sorts the rows in windows of whole slices and blocks, and finds each slice's width and column
/// code.
template <class Exec, class Ordinal, class Offset>
Slicing<Ordinal> lay_out_slices(Context<Exec>& context, const CsrPattern<Ordinal, Offset>& A,
                                Index longest_row, int block, int window);

/// Writes the column codes. The result lasts as long as the plan.
template <class Exec, class Ordinal, class Offset>
SlicedPattern<Ordinal> encode_slices(Context<Exec>& context, const CsrPattern<Ordinal, Offset>& A,
                                     const Slicing<Ordinal>& slicing);

/// One row's columns.
template <class Ordinal>
struct RowColumns {
  const Ordinal* columns;
  Index length;
  Ordinal diagonal;

  template <class Offset>
  KOKKOS_INLINE_FUNCTION RowColumns(const CsrPattern<Ordinal, Offset>& A, Index row, int block)
      : columns(A.columns + A.offsets[row]),
        length(row_length(A, row)),
        diagonal(block_start<Ordinal>(row, block)) {}

  /// Whether entry k exists and lies `offset` from the diagonal.
  KOKKOS_INLINE_FUNCTION bool has_offset(Index k, Ordinal offset) const {
    return k < length && offset_at(k) == offset;
  }

  KOKKOS_INLINE_FUNCTION Ordinal offset_at(Index k) const { return columns[k] - diagonal; }
};

}  // namespace quintet::detail::spmv
