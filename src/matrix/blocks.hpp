// From block CSR to CSR. A row of blocks covers the same range of entries in both.
#pragma once

#include "primitives/load_balance.hpp"
#include "runtime/matrix_size.hpp"

namespace quintet::detail {

inline constexpr const char* expand_label = "quintet::blocks::expand";

template <class Scalar, class Ordinal, class Offset>
struct ExpandBlocks {
  BlockArrays<Scalar, Ordinal, Offset> A;
  ResultArrays<Scalar, Ordinal> result;

  KOKKOS_FUNCTION void operator()(Index k, SegmentCursor& cursor) const {
    const int size = A.size;
    const Index block = k / (Index{size} * size);
    const auto within = static_cast<int>(k - block * size * size);
    const Index row = cursor.advance(A.pattern.offsets, A.pattern.rows, block);
    const Index before = block - A.pattern.offsets[row];
    const Index position = row_start(row, within / size) + before * size + within % size;
    if (position < 0 || position >= result.entries) return;
    if (result.columns != nullptr) {
      result.columns[position] =
          static_cast<Ordinal>(Index{A.pattern.columns[block]} * size + within % size);
    }
    if (result.values != nullptr) result.values[position] = A.values[k];
  }

  KOKKOS_FUNCTION void operator()(Index row) const {
    const auto within = static_cast<int>(row % A.size);
    set_offset(result.offsets, row, result.rows == 0 ? 0 : row_start(row / A.size, within));
  }

  KOKKOS_FUNCTION Index row_start(Index block_row, int within) const {
    const Index first = Index{A.pattern.offsets[block_row]} * A.size;
    return (within == 0 ? first : first + within * row_length(A.pattern, block_row)) * A.size;
  }
};

/// Writes those of the result's arrays that are not null, with each row in the order of its blocks.
/// Any structure keeps it within bounds.
template <class Exec, class Scalar, class Ordinal, class Offset>
void expand(const Exec& exec, const BlockArrays<Scalar, Ordinal, Offset>& A,
            const ResultArrays<Scalar, Ordinal>& result) {
  const ExpandBlocks<Scalar, Ordinal, Offset> expansion = {A, result};
  if (result.offsets.data != nullptr) for_each(exec, expand_label, result.rows + 1, expansion);
  for_each_rising(exec, expand_label, result.entries, expansion);
}

/// The pattern of the single entries of `blocks`, in the arrays that are given for it.
template <class Exec, class Ordinal, class Offset>
CsrPattern<Ordinal, Offset> expand_pattern(const Exec& exec,
                                           const CsrPattern<Ordinal, Offset>& blocks, int size,
                                           Offset* offsets, Ordinal* columns) {
  const auto [rows, cols, entries] = expanded_size(blocks, size);
  expand(exec, BlockArrays<char, Ordinal, Offset>{{blocks}, size},
         ResultArrays<char, Ordinal>{rows, cols, entries, {offsets, sizeof(Offset) == 8}, columns});
  return {rows, cols, entries, offsets, columns};
}

}  // namespace quintet::detail
