#include "matrix/summed_pattern.hpp"

#include <limits>

#include "instances.hpp"
#include "primitives/counting_sort.hpp"
#include "primitives/selection.hpp"

namespace quintet::detail {

inline constexpr const char* summed_label = "quintet::core::sum_pattern";

template <class Ordinal>
struct TripletItems {
  static constexpr bool has_rising_columns = false;

  Index count;
  Index rows;
  Index cols;
  const Ordinal* i;
  const Ordinal* j;

  KOKKOS_FUNCTION Index row(Index k) const { return j[k] < 0 ? -1 : i[k]; }
  KOKKOS_FUNCTION Index column(Index k, SegmentCursor& /*cursor*/) const { return j[k]; }
};

/// If the triplets are sorted already and none is skipped, places them as they come. Waits.
template <class Exec, class Ordinal, class Offset>
bool place_in_order(const Exec& exec, const TripletItems<Ordinal>& items, Offset* offsets,
                    const PlaceSource<Ordinal, Offset>& place) {
  const Ordinal* i = items.i;
  const Ordinal* j = items.j;
  const auto is_out_of_order = KOKKOS_LAMBDA(Index k) {
    return i[k] < 0 || j[k] < 0 ||
           (k > 0 && (i[k] < i[k - 1] || (i[k] == i[k - 1] && j[k] < j[k - 1])));
  };
  constexpr Index first_few = 1 << 12;
  const Index count = items.count;
  // These spare a host the whole pass. A GPU's wait takes longer than the pass.
  if (is_host<Exec> && find_first(exec, summed_label, min(count, first_few), is_out_of_order))
    return false;
  if (find_first(exec, summed_label, count, is_out_of_order)) return false;
  const Index rows = items.rows;
  for_each(
      exec, summed_label, max(count, rows + 1), KOKKOS_LAMBDA(Index k) {
        if (k < count) place(k, j[k], k);
        if (k > rows) return;
        const auto is_earlier = [&](Index any) { return i[any] < k; };
        offsets[k] = static_cast<Offset>(partition_point(0, count, is_earlier));
      });
  return true;
}

template <class Exec, class Ordinal, class Offset>
bool has_sorted_rows(const Exec& exec, const CsrPattern<Ordinal, Offset>& A) {
  // The columns must rise everywhere but where a row starts. An iteration takes entries far apart,
  // so that their loads overlap, unless a CPU runs it.
  constexpr int streams = is_host<Exec> ? 1 : 8;
  const Index iterations = ceil_div(max(A.rows, A.entries), streams);
  const Index falls_within_rows = reduce<Kokkos::Sum>(
      exec, "quintet::core::check_order", A.entries > 1 ? iterations : 0,
      KOKKOS_LAMBDA(Index i, Index & falls) {
        const auto falls_at = [&](Index k) {
          const Index within = max(min(k, A.entries - 1), Index{1});
          return static_cast<int>(k == within) &
                 static_cast<int>(A.columns[within] <= A.columns[within - 1]);
        };
        int count = 0;
        QUINTET_UNROLL
        for (int s = 0; s < streams; ++s) count += falls_at(i + s * iterations);
        for (Index row = i; row < A.rows; row += iterations) {
          count -= row_length(A, row) > 0 ? falls_at(A.offsets[row]) : 0;
        }
        falls += count;
      });
  return falls_within_rows == 0;
}

template <class Exec, class Ordinal, class Offset>
SummedPattern<Ordinal, Offset> without_repeats(Context<Exec>& context,
                                               const TransposedPattern<Ordinal, Offset>& sorted) {
  const CsrPattern<Ordinal, Offset> A = sorted.pattern;
  if (has_sorted_rows(context.exec, A)) return {A, sorted.sources, A.entries};
  const Selection heads = select_items(
      context, summed_label, A.entries, KOKKOS_LAMBDA(Index k, SegmentCursor & cursor) {
        return k == 0 || A.columns[k] != A.columns[k - 1] ||
               A.offsets[cursor.advance(A.offsets, A.rows, k)] == k;
      });
  auto* starts = context.template temporary<Offset>(heads.count + 1);
  auto* offsets = context.template temporary<Offset>(A.rows + 1);
  auto* columns = context.template temporary<Ordinal>(heads.count);
  for_each(
      context.exec, summed_label, max(A.entries, A.rows) + 1, KOKKOS_LAMBDA(Index i) {
        if (i <= A.rows) offsets[i] = static_cast<Offset>(heads.before(A.offsets[i]));
        if (i == A.entries) starts[heads.count] = static_cast<Offset>(i);
        if (i >= A.entries || !heads.has(i)) return;
        starts[heads.before(i)] = static_cast<Offset>(i);
        columns[heads.before(i)] = A.columns[i];
      });
  return {{A.rows, A.cols, heads.count, offsets, columns}, sorted.sources, A.entries, starts};
}

template <class Offset, class Exec, class Ordinal>
SummedPattern<Ordinal, Offset> sum_of_triplets(Context<Exec>& context, const MatrixSize& size,
                                               const Ordinal* rows, const Ordinal* columns) {
  if (size.entries > std::numeric_limits<Offset>::max()) {
    throw OverflowError("there are ", size.entries, " terms to sort, past what the offset type ",
                        "can count: use std::int64_t row offsets");
  }
  auto* offsets = context.template temporary<Offset>(size.rows + 1);
  const PlaceSource<Ordinal, Offset> sorted = {context.template temporary<Ordinal>(size.entries),
                                               context.template temporary<Offset>(size.entries)};
  const TripletItems<Ordinal> items = {size.entries, size.rows, size.cols, rows, columns};
  const Index kept = place_in_order(context.exec, items, offsets, sorted)
                         ? size.entries
                         : counting_sort(context, items, offsets, sorted);
  return without_repeats(
      context, TransposedPattern<Ordinal, Offset>{
                   {size.rows, size.cols, kept, offsets, sorted.columns}, sorted.sources});
}

template <class Exec, class Ordinal, class Offset>
SummedPattern<Ordinal, Offset> sum_of_patterns(Context<Exec>& context,
                                               const CsrPattern<Ordinal, Offset>& A,
                                               const CsrPattern<Ordinal, Offset>& B) {
  const Index count = A.entries + B.entries;
  auto* rows = context.template temporary<Ordinal>(count);
  auto* columns = context.template temporary<Ordinal>(count);
  Index first = 0;
  for (const CsrPattern<Ordinal, Offset> term : {A, B}) {
    for_each_entry(
        context.exec, summed_label, term, term.entries, KOKKOS_LAMBDA(Index row, Index k) {
          rows[first + k] = static_cast<Ordinal>(row);
          columns[first + k] = term.columns[k];
        });
    first += term.entries;
  }
  return sum_of_triplets<Offset>(context, {A.rows, A.cols, count}, rows, columns);
}

#define QUINTET_INSTANTIATE(Exec, Ordinal, Offset)                                \
  template bool has_sorted_rows(const Exec&, const CsrPattern<Ordinal, Offset>&); \
  template SummedPattern<Ordinal, Offset> without_repeats(                        \
      Context<Exec>&, const TransposedPattern<Ordinal, Offset>&);                 \
  template SummedPattern<Ordinal, Offset> sum_of_triplets<Offset>(                \
      Context<Exec>&, const MatrixSize&, const Ordinal*, const Ordinal*);         \
  template SummedPattern<Ordinal, Offset> sum_of_patterns(                        \
      Context<Exec>&, const CsrPattern<Ordinal, Offset>&, const CsrPattern<Ordinal, Offset>&);
QUINTET_FOR_SPACE_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail
