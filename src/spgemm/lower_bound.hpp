// A lower bound on C's entries, which refuses a hopeless product before its symbolic phase. That
// phase takes half a minute to count the square of a star graph with 200,000 vertices.
#pragma once

#include "matrix/transpose.hpp"
#include "spgemm/model.hpp"

namespace quintet::detail::spgemm {

/// The distinct columns in each row of B, in a temporary. Repeats are neighbours in its transpose.
template <class Exec, class Ordinal, class Offset>
const Offset* count_distinct_columns(Context<Exec>& context, const CsrPattern<Ordinal, Offset>& B) {
  constexpr const char* label = "quintet::spgemm::distinct_columns";
  const auto T = transpose_pattern(context, B).pattern;
  auto* counts = context.template temporary<Offset>(B.rows);
  fill(context.exec, label, B.rows, counts, Offset{0});
  for_each(
      context.exec, label, T.entries, KOKKOS_LAMBDA(Index k) {
        const bool repeats = k > 0 && T.columns[k] == T.columns[k - 1] &&
                             T.offsets[segment_of(T.offsets, T.rows, k)] != k;
        if (!repeats) Kokkos::atomic_add(counts + T.columns[k], Offset{1});
      });
  return counts;
}

/// A row of C has at least the columns of the longest row of B that goes into it. Without
/// `distinct`, B's rows count as long as they are.
template <class Exec, class Ordinal, class Offset>
Index sum_longest_rows(const Exec& exec, const Factors<NoValue, Ordinal, Offset>& factors,
                       const Offset* distinct) {
  constexpr Index most_tried = 1024;  // so that a long row of A holds up no thread
  const CsrPattern<Ordinal, Offset> A = factors.A.pattern;
  const CsrPattern<Ordinal, Offset> B = factors.B.pattern;
  return reduce<Kokkos::Sum>(
      exec, "quintet::spgemm::lower_bound", A.rows, KOKKOS_LAMBDA(Index row, Index & sum) {
        // Under a workspace limit, the later rows of A have not been checked yet.
        const Index begin = max<Index>(A.offsets[row], 0);
        const Index end = min<Index>(min<Index>(A.offsets[row + 1], A.entries), begin + most_tried);
        Index longest = 0;
        for (Index k = begin; k < end; ++k) {
          const Index inner = A.columns[k];
          if (inner < 0 || inner >= B.rows) continue;
          longest =
              max(longest, distinct != nullptr ? Index{distinct[inner]} : row_length(B, inner));
        }
        sum += longest;
      });
}

/// Throws if C is sure to outgrow its row offsets, or all the memory there is. `products` is an
/// upper bound on the number of products. An ordinary product costs nothing here.
template <class Exec, class Ordinal, class Offset>
void refuse_hopeless_result(Context<Exec>& context, const Problem& problem,
                            const Factors<NoValue, Ordinal, Offset>& factors, Index products) {
  constexpr Index harmless = largest<std::int32_t>;
  if (products <= harmless || problem.longest_b_row <= harmless / problem.A.rows) return;
  const Index memory_bytes = Device<Exec>::total_memory_bytes(context.exec);
  const Index most = min(problem.most_entries, memory_bytes / problem.types.scalar);
  Index bound = sum_longest_rows<Exec, Ordinal, Offset>(context.exec, factors, nullptr);
  if (bound > most && !problem.is_sorted) {
    // A workspace limit leaves no room for B's transpose.
    if (problem.workspace_limit) return;
    bound =
        sum_longest_rows(context.exec, factors, count_distinct_columns(context, factors.B.pattern));
  }
  if (bound > problem.most_entries) {
    throw OverflowError("the product has at least ", bound, " entries, past the ",
                        problem.most_entries,
                        " that its offset type can count: use std::int64_t row offsets");
  }
  if (bound > most) {
    throw OutOfMemoryError("the product has at least ", bound,
                           " entries, whose values alone "
                           "outgrow all ",
                           memory_bytes, " bytes of memory");
  }
}

}  // namespace quintet::detail::spgemm
