// From block CSR to CSR. A row of blocks covers the same range of values in both.
#include <quintet/block_matrix.hpp>
#include <quintet/detail/sparse_arrays.hpp>

#include "instances.hpp"
#include "matrix/plan_checks.hpp"
#include "matrix/summed_pattern.hpp"
#include "primitives/load_balance.hpp"

namespace quintet::detail {

template <class Exec, class Ordinal, class Offset>
std::pair<Index, bool> inspect_blocks(const Exec& exec, const CsrPattern<Ordinal, Offset>& blocks) {
  return public_call("quintet::blocks::inspect", [&] {
    const auto sound =
        KnownPattern()
            .learn(exec, GraphArrays<Ordinal, Offset>{blocks}, "the pattern of blocks")
            .pattern;
    return std::pair(sound.entries, has_sorted_rows(exec, sound));
  });
}

template <class Scalar, class Ordinal, class Offset>
struct ExpandValue {
  BlockArrays<Scalar, Ordinal, Offset> A;
  ResultArrays<Scalar, Ordinal> result;

  KOKKOS_FUNCTION void operator()(Index k, SegmentCursor& cursor) const {
    const int size = A.size;
    const Index block = k / (size * size);
    const auto within = static_cast<int>(k - block * size * size);
    const Index row = cursor.advance(A.pattern.offsets, A.pattern.rows, block);
    const Index before = block - A.pattern.offsets[row];
    const Index position = row_start(row, within / size) + before * size + within % size;
    if (position < 0 || position >= result.entries) return;
    result.columns[position] =
        static_cast<Ordinal>(Index{A.pattern.columns[block]} * size + within % size);
    result.values[position] = A.values[k];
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

template <class Exec, class Scalar, class Ordinal, class Offset>
void expand_blocks(const Exec& exec, const BlockArrays<Scalar, Ordinal, Offset>& A,
                   const ResultArrays<Scalar, Ordinal>& result) {
  constexpr const char* label = "quintet::blocks::expand";
  public_call(label, [&] {
    const MatrixSize size = {A.pattern.rows * A.size, A.pattern.cols * A.size,
                             A.pattern.entries * A.size * A.size};
    if (size.rows != result.rows || size.cols != result.cols || size.entries < result.entries) {
      refuse_size(size_of(result), size, "the block matrix");
    }
    require_on_device(exec, CsrArrays<Scalar, Ordinal, Offset>(A));
    const ExpandValue<Scalar, Ordinal, Offset> expansion = {A, result};
    for_each(exec, label, result.rows + 1, expansion);
    for_each_rising(exec, label, result.entries, expansion);
  });
}

#define QUINTET_INSTANTIATE(Exec, Ordinal, Offset) \
  template std::pair<Index, bool> inspect_blocks(const Exec&, const CsrPattern<Ordinal, Offset>&);
QUINTET_FOR_SPACE_ORDINAL_OFFSET(QUINTET_INSTANTIATE)
#undef QUINTET_INSTANTIATE

#define QUINTET_INSTANTIATE(Exec, Scalar, Ordinal, Offset)                              \
  template void expand_blocks(const Exec&, const BlockArrays<Scalar, Ordinal, Offset>&, \
                              const ResultArrays<Scalar, Ordinal>&);
QUINTET_FOR_SPACE_SCALAR_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail
