#include "matrix/transpose.hpp"

#include "instances.hpp"
#include "primitives/counting_sort.hpp"

namespace quintet::detail {

/// A's entries, each of which goes to the row that its column names.
template <class Ordinal, class Offset>
struct TransposedItems {
  static constexpr bool has_rising_columns = true;

  CsrPattern<Ordinal, Offset> A;
  Index count = A.entries;
  Index rows = A.cols;
  Index cols = A.rows;

  KOKKOS_FUNCTION Index row(Index k) const { return A.columns[k]; }
  KOKKOS_FUNCTION Index column(Index k, SegmentCursor& cursor) const {
    return cursor.advance(A.offsets, A.rows, k);
  }
};

template <class Exec, class Ordinal, class Offset>
TransposedPattern<Ordinal, Offset> transpose_pattern(Context<Exec>& context,
                                                     const CsrPattern<Ordinal, Offset>& A) {
  auto* offsets =
      context.template persistent<Offset>("quintet::core::transposed_offsets", A.cols + 1);
  auto* columns =
      context.template persistent<Ordinal>("quintet::core::transposed_columns", A.entries);
  auto* sources =
      context.template persistent<Offset>("quintet::core::transposed_sources", A.entries);
  counting_sort(context, TransposedItems<Ordinal, Offset>{A}, offsets,
                PlaceSource<Ordinal, Offset>{columns, sources});
  return {{A.cols, A.rows, A.entries, offsets, columns}, sources};
}

template <class Scalar, class Ordinal>
struct PlaceValue {
  const Scalar* from;
  bool conjugate;
  Ordinal* columns;
  Scalar* values;

  KOKKOS_FUNCTION void operator()(Index position, Index column, Index k) const {
    columns[position] = static_cast<Ordinal>(column);
    values[position] = conjugate_if(conjugate, from[k]);
  }
};

template <class Exec, class Scalar, class Ordinal, class Offset>
void write_transpose(Context<Exec>& context, const CsrArrays<Scalar, Ordinal, Offset>& A,
                     bool conjugate, const ResultArrays<Scalar, Ordinal>& result) {
  counting_sort(context, TransposedItems<Ordinal, Offset>{A.pattern},
                static_cast<Offset*>(result.offsets.data),
                PlaceValue<Scalar, Ordinal>{A.values, conjugate, result.columns, result.values});
}

#define QUINTET_INSTANTIATE(Exec, Ordinal, Offset)               \
  template TransposedPattern<Ordinal, Offset> transpose_pattern( \
      Context<Exec>&, const CsrPattern<Ordinal, Offset>&);
QUINTET_FOR_SPACE_ORDINAL_OFFSET(QUINTET_INSTANTIATE)
#undef QUINTET_INSTANTIATE

#define QUINTET_INSTANTIATE(Exec, Scalar, Ordinal, Offset)                                       \
  template void write_transpose(Context<Exec>&, const CsrArrays<Scalar, Ordinal, Offset>&, bool, \
                                const ResultArrays<Scalar, Ordinal>&);
QUINTET_FOR_SPACE_SCALAR_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail
