// A pattern with sorted rows, each of whose entries is the sum of some given values.
#pragma once

#include "matrix/copies.hpp"
#include "matrix/transpose.hpp"
#include "runtime/matrix_size.hpp"

namespace quintet::detail {

template <class Ordinal, class Offset>
struct SummedPattern {
  CsrPattern<Ordinal, Offset> pattern;
  const Offset* sources = nullptr;  // among the given values; null if those are in order
  Index source_count = 0;
  const Offset* starts = nullptr;  // of each entry's sources, and an end; null if each has one
};

/// Whether the columns of every row rise strictly. Waits for `exec`.
template <class Exec, class Ordinal, class Offset>
bool has_sorted_rows(const Exec& exec, const CsrPattern<Ordinal, Offset>& A);

// These wait for the instance. Any array of their results that is not the caller's is a temporary.

/// From sorted rows that may repeat a column.
template <class Exec, class Ordinal, class Offset>
SummedPattern<Ordinal, Offset> without_repeats(Context<Exec>& context,
                                               const TransposedPattern<Ordinal, Offset>& sorted);

/// Of `size.entries` triplets whose indices are in range, or negative to be skipped.
template <class Offset, class Exec, class Ordinal>
SummedPattern<Ordinal, Offset> sum_of_triplets(Context<Exec>& context, const MatrixSize& size,
                                               const Ordinal* rows, const Ordinal* columns);

/// Of two sound patterns of one shape. The sources count A's entries, and then B's.
template <class Exec, class Ordinal, class Offset>
SummedPattern<Ordinal, Offset> sum_of_patterns(Context<Exec>& context,
                                               const CsrPattern<Ordinal, Offset>& A,
                                               const CsrPattern<Ordinal, Offset>& B);

/// A copy that is valid as long as the plan, in one allocation.
template <class Exec, class Ordinal, class Offset>
SummedPattern<Ordinal, Offset> persist(Context<Exec>& context, const char* label,
                                       const SummedPattern<Ordinal, Offset>& sum) {
  const CsrPattern<Ordinal, Offset>& A = sum.pattern;
  const Index start_count = sum.starts == nullptr ? 0 : A.entries + 1;
  const auto [offsets, columns, sources, starts] =
      context.template persistent_together<Offset, Ordinal, Offset, Offset>(
          label, A.rows + 1, A.entries, sum.source_count, start_count);
  copy(context.exec, label, A.rows + 1, A.offsets, offsets);
  copy(context.exec, label, A.entries, A.columns, columns);
  copy(context.exec, label, sum.source_count, sum.sources, sources);
  copy(context.exec, label, start_count, sum.starts, starts);
  return {{A.rows, A.cols, A.entries, offsets, columns}, sources, sum.source_count, starts};
}

/// Given values: alpha times one array's, and then beta times another's.
template <class Scalar>
struct Summands {
  const Scalar* first = nullptr;
  bool conjugate = false;
  bool are_scaled = false;
  Index first_count = 0;
  const Scalar* second = nullptr;
  Scalar alpha = {};
  Scalar beta = {};

  KOKKOS_FUNCTION Scalar operator()(Index k) const {
    if (!are_scaled) return conjugate_if(conjugate, first[k]);
    return k < first_count ? alpha * first[k] : beta * second[k - first_count];
  }
};

/// Adds each entry's sources in their order.
template <class Scalar, class Ordinal, class Offset>
struct SumSources {
  SummedPattern<Ordinal, Offset> sum;
  Summands<Scalar> given;
  Ordinal* columns;  // null if they are not written
  Scalar* values;

  KOKKOS_FUNCTION void operator()(Index entry) const {
    const Index first = sum.starts == nullptr ? entry : Index{sum.starts[entry]};
    const Index end = sum.starts == nullptr ? entry + 1 : Index{sum.starts[entry + 1]};
    Scalar total = given(sum.sources[first]);
    for (Index k = first + 1; k < end; ++k) total += given(sum.sources[k]);
    values[entry] = total;
    if (columns != nullptr) columns[entry] = sum.pattern.columns[entry];
  }
};

/// `sum` has sources.
template <class Exec, class Scalar, class Ordinal, class Offset>
void write_sums(const Exec& exec, const SummedPattern<Ordinal, Offset>& sum,
                const Summands<Scalar>& given, const ResultArrays<Scalar, Ordinal>& result,
                bool writes_pattern) {
  constexpr const char* label = "quintet::core::sum_sources";
  if (writes_pattern)
    copy_offsets(exec, label, sum.pattern.rows, sum.pattern.offsets, result.offsets);
  for_each(exec, label, sum.pattern.entries,
           SumSources<Scalar, Ordinal, Offset>{
               sum, given, writes_pattern ? result.columns : nullptr, result.values});
}

/// A sound A with sorted rows and no repeats: itself, or a copy in temporaries. Waits.
template <class Exec, class Scalar, class Ordinal, class Offset>
CsrArrays<Scalar, Ordinal, Offset> with_sorted_rows(Context<Exec>& context,
                                                    const CsrArrays<Scalar, Ordinal, Offset>& A) {
  if (has_sorted_rows(context.exec, A.pattern)) return A;
  const auto sum = sum_of_patterns(context, A.pattern, {A.pattern.rows, A.pattern.cols});
  ResultArrays<Scalar, Ordinal> result;
  result.values = context.template temporary<Scalar>(sum.pattern.entries);
  write_sums(context.exec, sum, Summands<Scalar>{A.values}, result, false);
  return {sum.pattern, result.values};
}

}  // namespace quintet::detail
