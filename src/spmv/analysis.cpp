#include "spmv/analysis.hpp"

#include "instances.hpp"
#include "primitives/hash.hpp"
#include "primitives/parallel.hpp"

namespace quintet::detail::spmv {
namespace {

/// The fields of a RowStats that the row offsets give.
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
  const Index chunks = std::ssize(features.chunks);
  const Index chunk_rows = features.chunk_rows;
  auto* totals = context.template temporary<RowCounts>(chunks);
  for_each(
      context.exec, "quintet::spmv::clear_chunks", chunks,
      KOKKOS_LAMBDA(Index s) { totals[s] = {}; });
  for_each(
      context.exec, "quintet::spmv::count_rows", ceil_div(A.rows, ell_band_rows),
      KOKKOS_LAMBDA(Index band) {
        const Index first = band * ell_band_rows;
        RowCounts own{};
        for (Index row = first; row < first + ell_band_rows; row += slice_rows)
          count_slice(A, row, own);
        RowCounts& chunk = totals[first / chunk_rows];
        Kokkos::atomic_add(&chunk.entries, own.entries);
        Kokkos::atomic_fetch_max(&chunk.longest_row, own.longest_row);
        Kokkos::atomic_add(&chunk.band_widths, own.longest_row);
        Kokkos::atomic_add(&chunk.length_changes, own.length_changes);
        for (int i = 0; i < lane_choices; ++i)
          Kokkos::atomic_add(chunk.warp_rounds + i, own.warp_rounds[i]);
      });

  const std::vector<RowCounts> counted = fetch(context.exec, totals, chunks);
  for (Index s = 0; s < chunks; ++s) {
    RowStats& chunk = features.chunks[s];
    chunk.rows = min(chunk_rows, A.rows - s * chunk_rows);
    chunk.entries = counted[s].entries;
    chunk.longest_row = counted[s].longest_row;
    chunk.warp_rounds = std::to_array(counted[s].warp_rounds);
    chunk.band_widths = counted[s].band_widths;
    chunk.length_changes = counted[s].length_changes;
    chunk.slicings = {SliceTotals{chunk.warp_rounds[0]},
                      SliceTotals{max(chunk.entries / slice_rows, chunk.longest_row)}};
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

/// The slots and code bytes before each chunk.
template <class Exec, class Ordinal>
std::vector<SliceTotals> chunk_starts(Context<Exec>& context, const Slicing<Ordinal>& slicing,
                                      Index chunks, Index chunk_slices) {
  auto* starts = context.template temporary<SliceTotals>(chunks);
  for_each(
      context.exec, "quintet::spmv::chunk_starts", chunks, KOKKOS_LAMBDA(Index s) {
        starts[s] = {slicing.first_slots[s * chunk_slices],
                     slicing.first_codes[s * chunk_slices] * code_alignment};
      });
  return fetch(context.exec, starts, chunks);
}

}  // namespace

template <class Exec, class Ordinal, class Offset>
void analyse(Context<Exec>& context, const CsrPattern<Ordinal, Offset>& A, int sort_window,
             Features& features) {
  features.block = dense_block_size(context.exec, A);
  lay_out_chunks(features, sort_window);
  count_rows(context, A, features);
  probe_locality(context, A, features);
  split_for_hyb(context, A, features);
  features.is_analysed = true;
}

template <class Exec, class Ordinal, class Offset>
Slicing<Ordinal> analyse_slicing(Context<Exec>& context, const CsrPattern<Ordinal, Offset>& A,
                                 bool sorted, Features& features) {
  const Slicing<Ordinal> slicing = lay_out_slices(context, A, features.whole().longest_row,
                                                  features.block, sorted ? features.window : 1);
  const Index chunks = std::ssize(features.chunks);
  std::vector<SliceTotals> starts =
      chunk_starts(context, slicing, chunks, features.chunk_rows / slice_rows);
  starts.push_back(slicing.totals);
  for (Index s = 0; s < chunks; ++s) {
    features.chunks[s].slicings[sorted] = {starts[s + 1].slots - starts[s].slots,
                                           starts[s + 1].code_bytes - starts[s].code_bytes};
  }
  features.is_slicing_exact[sorted] = true;
  return slicing;
}

#define QUINTET_INSTANTIATE(Exec, Ordinal, Offset)                                              \
  template void analyse(Context<Exec>&, const CsrPattern<Ordinal, Offset>&, int, Features&);    \
  template Slicing<Ordinal> analyse_slicing(Context<Exec>&, const CsrPattern<Ordinal, Offset>&, \
                                            bool, Features&);
QUINTET_FOR_SPACE_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::spmv
