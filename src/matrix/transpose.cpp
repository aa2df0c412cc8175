#include "matrix/transpose.hpp"

#include "instances.hpp"
#include "matrix/place_in_row.hpp"
#include "primitives/counting_sort.hpp"
#include "primitives/hash.hpp"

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

/// If the pattern is symmetric and sorted, it is its own transpose, and each entry only looks for
/// its image. Returns false, after placing anything, if it is not. Waits for the instance.
template <class Exec, class Ordinal, class Offset, class Place>
bool place_images(Context<Exec>& context, const CsrPattern<Ordinal, Offset>& A, Index longest_row,
                  Offset* offsets, const Place& place) {
  constexpr const char* label = "quintet::core::find_images";
  constexpr Index fewest_entries = 1 << 12;
  constexpr Index samples = 256;
  if (A.rows != A.cols || A.entries < fewest_entries) return false;
  const auto has_no_image = KOKKOS_LAMBDA(Index i) {
    const Index k = sample_position(i, samples, A.entries);
    const auto row = static_cast<Ordinal>(segment_of(A.offsets, A.rows, k));
    return !PlaceInRow<Ordinal, Offset>(A, A.columns[k], row).is_there;
  };
  if (find_first(context.exec, label, samples, has_no_image)) return false;

  auto* has_failed = context.template temporary<int>(1);
  fill(context.exec, label, 1, has_failed, 0);
  copy(context.exec, label, A.rows + 1, A.offsets, offsets);
  for_each_entry(
      context.exec, label, A, longest_row, KOKKOS_LAMBDA(Index row, Index k) {
        const Ordinal column = A.columns[k];
        const bool rises = k == A.offsets[row] || A.columns[k - 1] < column;
        const PlaceInRow<Ordinal, Offset> image(A, column, static_cast<Ordinal>(row));
        if (!rises || !image.is_there) return Atomics{}.store(*has_failed, 1);
        place(k, column, image.entry);
      });
  return element_at(context.exec, has_failed) == 0;
}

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
                     [[maybe_unused]] Index longest_row, bool conjugate,
                     const ResultArrays<Scalar, Ordinal>& result) {
  auto* offsets = static_cast<Offset*>(result.offsets.data);
  const PlaceValue<Scalar, Ordinal> place = {A.values, conjugate, result.columns, result.values};
  // A CPU counts faster than it searches.
  if constexpr (!is_host<Exec>) {
    if (place_images(context, A.pattern, longest_row, offsets, place)) return;
  }
  counting_sort(context, TransposedItems<Ordinal, Offset>{A.pattern}, offsets, place);
}

#define QUINTET_INSTANTIATE(Exec, Ordinal, Offset)               \
  template TransposedPattern<Ordinal, Offset> transpose_pattern( \
      Context<Exec>&, const CsrPattern<Ordinal, Offset>&);
QUINTET_FOR_SPACE_ORDINAL_OFFSET(QUINTET_INSTANTIATE)
#undef QUINTET_INSTANTIATE

#define QUINTET_INSTANTIATE(Exec, Scalar, Ordinal, Offset)                                        \
  template void write_transpose(Context<Exec>&, const CsrArrays<Scalar, Ordinal, Offset>&, Index, \
                                bool, const ResultArrays<Scalar, Ordinal>&);
QUINTET_FOR_SPACE_SCALAR_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail
