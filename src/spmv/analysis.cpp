#include "spmv/analysis.hpp"

#include "core/hash.hpp"
#include "instances.hpp"

namespace quintet::detail::spmv {
namespace {

/// Wide enough to even out most rows, and narrow enough to keep y's stores and x's loads local.
constexpr int default_sort_window = 512;

template <class Exec, class Ordinal, class Offset>
Index longest_row(const Exec& exec, const CsrPattern<Ordinal, Offset>& A) {
  return reduce<Kokkos::Max>(
      exec, "quintet::spmv::longest_row", A.rows,
      KOKKOS_LAMBDA(Index row, Index & most) { most = larger(most, row_length(A, row)); });
}

/// The lengths of runs of consecutive rows from all over the matrix: every row, if there are few.
template <class Exec, class Ordinal, class Offset>
std::vector<Index> sample_row_lengths(Context<Exec>& context,
                                      const CsrPattern<Ordinal, Offset>& A) {
  constexpr Index run_rows = Features::sample_run;
  constexpr Index most_runs = 128;
  const Index count = smaller(A.rows, most_runs * run_rows);
  const Index all_runs = A.rows / run_rows;
  auto* lengths = context.template temporary<Index>(count);
  for_each(
      context.exec, "quintet::spmv::sample_rows", count, KOKKOS_LAMBDA(Index i) {
        Index row = i;
        if (count < A.rows) {
          // A scrambled pick from each stretch, as a regular one could fall into step with a grid.
          const Index stretch = i / run_rows;
          const auto jitter = static_cast<Index>(mix(0, static_cast<std::uint64_t>(stretch)) %
                                                 static_cast<std::uint64_t>(all_runs / most_runs));
          row = (stretch * all_runs / most_runs + jitter) * run_rows + i % run_rows;
        }
        lengths[i] = row_length(A, row);
      });
  return fetch(context.exec, lengths, count);
}

/// Sorting removes padding at the price of an index for each row, so it cannot beat a slicing whose
/// padding is smaller than those indices.
bool sorting_can_pay(const Features& features, const SliceTotals& unsorted) {
  const Index padding = unsorted.slots * slice_rows - features.entries;
  return padding * features.scalar_bytes > features.rows * features.ordinal_bytes;
}

}  // namespace

template <class Exec, class Ordinal, class Offset>
void analyse_rows(Context<Exec>& context, const CsrPattern<Ordinal, Offset>& A,
                  Features& features) {
  features.longest_row = longest_row(context.exec, A);
  features.sampled_lengths = sample_row_lengths(context, A);
}

template <class Exec, class Ordinal, class Offset>
std::vector<Slicing<Ordinal>> analyse_slices(Context<Exec>& context,
                                             const CsrPattern<Ordinal, Offset>& A, int sort_window,
                                             Features& features) {
  features.block = dense_block_size(context.exec, A);
  std::vector<Slicing<Ordinal>> slicings;
  const auto survey = [&](int window) {
    slicings.push_back(survey_slices(context, A, features.longest_row, *features.block, window));
    features.slicings.push_back(slicings.back().totals);
  };
  survey(larger(sort_window, 1));
  if (sort_window == 0 && sorting_can_pay(features, features.slicings.front())) {
    survey(default_sort_window);
  }
  return slicings;
}

#define QUINTET_INSTANTIATE(Exec, Ordinal, Offset)                                           \
  template void analyse_rows(Context<Exec>&, const CsrPattern<Ordinal, Offset>&, Features&); \
  template std::vector<Slicing<Ordinal>> analyse_slices(                                     \
      Context<Exec>&, const CsrPattern<Ordinal, Offset>&, int, Features&);
QUINTET_FOR_SPACE_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::spmv
