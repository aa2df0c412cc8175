#include "spmv/analysis.hpp"

#include "instances.hpp"
#include "primitives/hash.hpp"
#include "primitives/parallel.hpp"

namespace quintet::detail::spmv {
namespace {

/// The fields of a Strip that the row offsets give.
struct RowCounts {
  Index entries;
  Index longest_row;
  Index warp_rounds[lane_choices];
  Index band_widths;
  Index length_changes;
};

/// Adds 32 rows. Each halving of the lanes puts twice as many rows in a warp.
template <class Ordinal, class Offset>
KOKKOS_INLINE_FUNCTION void count_slice(const CsrPattern<Ordinal, Offset>& A, Index first,
                                        RowCounts& counts) {
  Offset longest[slice_rows];
  QUINTET_UNROLL
  for (int i = 0; i < slice_rows; ++i) {
    longest[i] = first + i < A.rows ? static_cast<Offset>(row_length(A, first + i)) : 0;
    counts.entries += longest[i];
    if (i > 0 && first + i < A.rows && longest[i] != longest[i - 1]) ++counts.length_changes;
  }
  QUINTET_UNROLL
  for (int bits = lane_choices - 1; bits >= 0; --bits) {
    const int warps = 1 << bits;
    QUINTET_UNROLL
    for (int w = 0; w < warps; ++w) {
      if (warps < slice_rows) longest[w] = max(longest[2 * w], longest[2 * w + 1]);
      counts.warp_rounds[bits] += (Index{longest[w]} + warps - 1) >> bits;
    }
  }
  counts.longest_row = max(counts.longest_row, Index{longest[0]});
}

template <class Exec, class Ordinal, class Offset>
void count_rows(Context<Exec>& context, const CsrPattern<Ordinal, Offset>& A, Features& features) {
  const Index strips = std::ssize(features.strips);
  const Index strip_rows = features.strip_rows;
  auto* totals = context.template temporary<RowCounts>(strips);
  for_each(
      context.exec, "quintet::spmv::clear_strips", strips,
      KOKKOS_LAMBDA(Index s) { totals[s] = {}; });
  for_each(
      context.exec, "quintet::spmv::count_rows", ceil_div(A.rows, ell_band_rows),
      KOKKOS_LAMBDA(Index band) {
        const Index first = band * ell_band_rows;
        RowCounts own{};
        for (Index row = first; row < first + ell_band_rows; row += slice_rows)
          count_slice(A, row, own);
        RowCounts& strip = totals[first / strip_rows];
        Kokkos::atomic_add(&strip.entries, own.entries);
        Kokkos::atomic_fetch_max(&strip.longest_row, own.longest_row);
        Kokkos::atomic_add(&strip.band_widths, own.longest_row);
        Kokkos::atomic_add(&strip.length_changes, own.length_changes);
        for (int i = 0; i < lane_choices; ++i)
          Kokkos::atomic_add(strip.warp_rounds + i, own.warp_rounds[i]);
      });

  const std::vector<RowCounts> counted = fetch(context.exec, totals, strips);
  for (Index s = 0; s < strips; ++s) {
    Strip& strip = features.strips[s];
    strip.rows = min(strip_rows, A.rows - s * strip_rows);
    strip.entries = counted[s].entries;
    strip.longest_row = counted[s].longest_row;
    strip.warp_rounds = std::to_array(counted[s].warp_rounds);
    strip.band_widths = counted[s].band_widths;
    strip.length_changes = counted[s].length_changes;
    strip.slicings = {SliceTotals{strip.warp_rounds[0]},
                      SliceTotals{max(strip.entries / slice_rows, strip.longest_row)}};
  }
}

/// Takes HYB's width from rows all over the matrix, and counts the entries past it.
template <class Exec, class Ordinal, class Offset>
void split_for_hyb(Context<Exec>& context, const CsrPattern<Ordinal, Offset>& A,
                   Features& features) {
  const Index count = min(A.rows, Index{2048});
  auto* lengths = context.template temporary<Index>(count);
  for_each(
      context.exec, "quintet::spmv::sample_rows", count,
      KOKKOS_LAMBDA(Index i) { lengths[i] = row_length(A, sample_position(i, count, A.rows)); });
  const Index width = features.hyb_width = hyb_width(fetch(context.exec, lengths, count));
  if (width >= features.whole().longest_row) return;
  features.hyb_overflow = reduce<Kokkos::Sum>(
      context.exec, "quintet::spmv::count_overflow", A.rows,
      KOKKOS_LAMBDA(Index row, Index & past) {
        past += max(row_length(A, row) - width, Index{0});
      });
}

/// The slots and code bytes before each strip.
template <class Exec, class Ordinal>
std::vector<SliceTotals> strip_starts(Context<Exec>& context, const Slicing<Ordinal>& slicing,
                                      Index strips, Index strip_slices) {
  auto* starts = context.template temporary<SliceTotals>(strips);
  for_each(
      context.exec, "quintet::spmv::strip_starts", strips, KOKKOS_LAMBDA(Index s) {
        starts[s] = {slicing.first_slots[s * strip_slices],
                     slicing.first_codes[s * strip_slices] * code_alignment};
      });
  return fetch(context.exec, starts, strips);
}

}  // namespace

template <class Exec, class Ordinal, class Offset>
void analyse(Context<Exec>& context, const CsrPattern<Ordinal, Offset>& A, int sort_window,
             Features& features) {
  features.block = dense_block_size(context.exec, A);
  lay_out_strips(features, sort_window);
  count_rows(context, A, features);
  probe_locality(context, A, features);
  split_for_hyb(context, A, features);
  features.is_analysed = true;
}

template <class Exec, class Ordinal, class Offset>
Slicing<Ordinal> survey(Context<Exec>& context, const CsrPattern<Ordinal, Offset>& A, bool sorted,
                        Features& features) {
  const Slicing<Ordinal> slicing = survey_slices(context, A, features.whole().longest_row,
                                                 features.block, sorted ? features.window : 1);
  const Index strips = std::ssize(features.strips);
  std::vector<SliceTotals> starts =
      strip_starts(context, slicing, strips, features.strip_rows / slice_rows);
  starts.push_back(slicing.totals);
  for (Index s = 0; s < strips; ++s) {
    features.strips[s].slicings[sorted] = {starts[s + 1].slots - starts[s].slots,
                                           starts[s + 1].code_bytes - starts[s].code_bytes};
  }
  features.is_surveyed[sorted] = true;
  return slicing;
}

#define QUINTET_INSTANTIATE(Exec, Ordinal, Offset)                                           \
  template void analyse(Context<Exec>&, const CsrPattern<Ordinal, Offset>&, int, Features&); \
  template Slicing<Ordinal> survey(Context<Exec>&, const CsrPattern<Ordinal, Offset>&, bool, \
                                   Features&);
QUINTET_FOR_SPACE_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::spmv
