#include "sptrsv/factor_pattern.hpp"

#include <limits>

#include "instances.hpp"
#include "matrix/transpose.hpp"
#include "primitives/parallel.hpp"

namespace quintet::detail::sptrsv {
namespace {

constexpr const char* pattern_label = "quintet::sptrsv::factor_pattern";

/// With sorted rows, which may repeat a column. Null sources stand for the entries themselves.
template <class Ordinal, class Offset>
using SortedPattern = TransposedPattern<Ordinal, Offset>;

/// A row's columns below `column`.
template <class Ordinal, class Offset>
KOKKOS_INLINE_FUNCTION Index entries_left_of(const CsrPattern<Ordinal, Offset>& A, Index row,
                                             Index column) {
  const Index first = A.offsets[row];
  return partition_point(first, A.offsets[row + 1],
                         [&](Index k) { return A.columns[k] < column; }) -
         first;
}

template <class Exec, class Ordinal, class Offset>
SortedPattern<Ordinal, Offset> transposed_back(Context<Exec>& context,
                                               const SortedPattern<Ordinal, Offset>& transposed) {
  const auto back = transpose_pattern(context, transposed.pattern);
  auto* sources = context.template temporary<Offset>(back.pattern.entries);
  for_each(
      context.exec, pattern_label, back.pattern.entries,
      KOKKOS_LAMBDA(Index k) { sources[k] = transposed.sources[back.sources[k]]; });
  return {back.pattern, sources};
}

/// Each row has the entries of `left` below the column row + split, and those of `right` from
/// there.
template <class Exec, class Ordinal, class Offset>
SortedPattern<Ordinal, Offset> spliced(Context<Exec>& context,
                                       const SortedPattern<Ordinal, Offset>& left,
                                       const SortedPattern<Ordinal, Offset>& right, int split) {
  const Index rows = left.pattern.rows;
  auto* offsets = context.template temporary<Offset>(rows + 1);
  const Index entries = scan(
      context.exec, pattern_label, rows,
      KOKKOS_LAMBDA(Index row) {
        return entries_left_of(left.pattern, row, row + split) + row_length(right.pattern, row) -
               entries_left_of(right.pattern, row, row + split);
      },
      KOKKOS_LAMBDA(Index row, Index offset) { offsets[row] = static_cast<Offset>(offset); });
  if (entries > std::numeric_limits<Offset>::max()) {
    throw OverflowError("the factors have ", entries,
                        " entries, past what the offset type can count: use std::int64_t offsets");
  }
  auto* columns = context.template temporary<Ordinal>(entries);
  auto* sources = context.template temporary<Offset>(entries);
  for_each(
      context.exec, pattern_label, entries, KOKKOS_LAMBDA(Index k) {
        const Index row = segment_of(offsets, rows, k);
        const Index in_left = left.pattern.offsets[row] + (k - offsets[row]);
        const bool is_left =
            in_left < left.pattern.offsets[row + 1] && left.pattern.columns[in_left] < row + split;
        const auto& side = is_left ? left : right;
        const Index from =
            is_left ? in_left : right.pattern.offsets[row + 1] - (offsets[row + 1] - k);
        columns[k] = side.pattern.columns[from];
        sources[k] = side.sources == nullptr ? static_cast<Offset>(from) : side.sources[from];
      });
  return {{rows, rows, entries, offsets, columns}, sources};
}

}  // namespace

template <class Exec, class Ordinal, class Offset>
SummedPattern<Ordinal, Offset> factor_pattern(Context<Exec>& context,
                                              const CsrPattern<Ordinal, Offset>& A, Mirror mirror) {
  const bool is_sorted = has_sorted_rows(context.exec, A);
  if (A.entries == 0 || (is_sorted && mirror == Mirror::none)) return {A};
  return context.temporarily([&] {
    const SortedPattern<Ordinal, Offset> transposed = transpose_pattern(context, A);
    const auto own =
        is_sorted ? SortedPattern<Ordinal, Offset>{A} : transposed_back(context, transposed);
    if (mirror == Mirror::none) return without_repeats(context, own);
    return without_repeats(context, mirror == Mirror::upper ? spliced(context, own, transposed, 1)
                                                            : spliced(context, transposed, own, 0));
  });
}

#define QUINTET_INSTANTIATE(Exec, Ordinal, Offset)        \
  template SummedPattern<Ordinal, Offset> factor_pattern( \
      Context<Exec>&, const CsrPattern<Ordinal, Offset>&, Mirror);
QUINTET_FOR_SPACE_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::sptrsv
