// Row analysis: exact counts from the offsets, chunk by chunk, and an estimate of the locality in x
// from a sample of the entries, each compared with those before it.
#include "spmv/analysis.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "instances.hpp"
#include "model/predict.hpp"
#include "primitives/hash.hpp"
#include "primitives/parallel.hpp"

namespace quintet::detail::spmv {
namespace {

/// Sets `window` and `chunk_rows`, given `block`, and empties the chunks.
void lay_out_chunks(Features& features, int sort_window) {
  // Wide enough to even out most rows, and narrow enough to keep y's stores and x's loads local.
  constexpr int default_sort_window = 512;
  // The search for partitions takes time with the square of the chunks, so small matrices get few.
  constexpr Index chunk_entries = 1 << 16;
  constexpr Index fewest_chunks = 8;
  constexpr Index most_chunks = 64;

  const Index window = round_up(sort_window == 0 ? default_sort_window : sort_window,
                                Index{slice_rows} * features.block);
  const Index chunks = std::clamp(features.entries / chunk_entries, fewest_chunks, most_chunks);
  features.window = static_cast<int>(window);
  features.chunk_rows = round_up(ceil_div(features.rows, chunks), std::lcm(window, ell_band_rows));
  features.chunks.assign(ceil_div(features.rows, features.chunk_rows), {});
}

/// Bell and Garland's cut-off for HYB, from a sample of the rows' lengths. ELL is about three times
/// as fast as COO for an entry, so a slot pays while at least a third of the rows fill it.
Index hyb_width(std::vector<Index> lengths) {
  const auto cut = lengths.begin() + std::ssize(lengths) * 2 / 3;
  std::nth_element(lengths.begin(), cut, lengths.end());
  return *cut;
}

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

/// About the entries that one processor has in flight together.
constexpr Index recent_entries = 1024;

/// With no padding, whose bytes would be copied to the host unset.
struct Probe {
  std::uint16_t opens_row_line;
  std::uint16_t opens_slot_line;
  float nearest_bytes;  // in x, to the closest recent entry; zero if that has read the same sector
};
static_assert(sizeof(Probe) == 2 * sizeof(std::uint16_t) + sizeof(float));

/// Two columns share a sector or a line if their XOR is below the elements in one.
template <class Ordinal, class Offset>
KOKKOS_INLINE_FUNCTION Probe probe_entry(const CsrPattern<Ordinal, Offset>& A, Index k,
                                         int scalar_bytes) {
  const Ordinal col = A.columns[k];
  const int line = model::line_bytes / scalar_bytes;
  Probe probe = {1, 1, static_cast<float>(scalar_bytes)};
  for (Index j = k - k % max_lanes_per_row; j < k; ++j) {
    if ((A.columns[j] ^ col) < line) probe.opens_row_line = 0;
  }
  const Index row = segment_of(A.offsets, A.rows, k);
  const Index slot = k - A.offsets[row];
  for (Index r = row - row % slice_rows; r < row; ++r) {
    if (slot < row_length(A, r) && (A.columns[A.offsets[r] + slot] ^ col) < line) {
      probe.opens_slot_line = 0;
    }
  }
  if (k == 0) return probe;
  Ordinal least_xor = A.columns[k - 1] ^ col;
  auto nearest = static_cast<Ordinal>(A.cols);
  constexpr int in_flight = 32;
  for (Index first = max(k - recent_entries, Index{0}); first < k; first += in_flight) {
    Ordinal others[in_flight];
    QUINTET_UNROLL
    for (int u = 0; u < in_flight; ++u) others[u] = A.columns[min(first + u, k - 1)];
    QUINTET_UNROLL
    for (const Ordinal other : others) {
      least_xor = min<Ordinal>(least_xor, other ^ col);
      nearest = min<Ordinal>(nearest, max(other, col) - min(other, col));
    }
  }
  const bool opens_sector = least_xor >= model::sector_bytes / scalar_bytes;
  probe.nearest_bytes *= opens_sector ? static_cast<float>(nearest) : 0;
  return probe;
}

/// Adds a probe that stands for `entries`.
void add_probe(Locality& sum, const Probe& probe, double entries) {
  // Of n points spread evenly at random over a span, the nearest to any one lies span / 2n away on
  // average, and in the geometric mean closer by the factor e^0.577.
  constexpr double span_per_nearest = 2 * recent_entries * 1.781;
  if (probe.opens_row_line != 0) sum.row_lines += entries;
  if (probe.opens_slot_line != 0) sum.slot_lines += entries;
  if (probe.nearest_bytes == 0) return;
  if (probe.nearest_bytes <= model::line_bytes) {
    sum.near_sectors += entries;
  } else {
    sum.far_sectors += entries;
    sum.far_log_span += entries * std::log2(span_per_nearest * probe.nearest_bytes);
  }
}

template <class Exec, class Ordinal, class Offset>
std::vector<Probe> take_probes(Context<Exec>& context, const CsrPattern<Ordinal, Offset>& A,
                               const Features& features, Index each_chunk) {
  const Index chunk_rows = features.chunk_rows;
  const Index count = std::ssize(features.chunks) * each_chunk;
  const int scalar_bytes = features.bytes.scalar;
  auto* probes = context.template temporary<Probe>(count);
  for_each(
      context.exec, "quintet::spmv::probe_locality", count, KOKKOS_LAMBDA(Index i) {
        const Index first_row = i / each_chunk * chunk_rows;
        const Index first = A.offsets[first_row];
        const Index entries = A.offsets[min(first_row + chunk_rows, A.rows)] - first;
        const Index taken = min(each_chunk, entries);
        const Index nth = i % each_chunk;
        probes[i] = nth < taken
                        ? probe_entry(A, first + sample_position(nth, taken, entries), scalar_bytes)
                        : Probe{};
      });
  return fetch(context.exec, probes, count);
}

template <class Exec, class Ordinal, class Offset>
void probe_locality(Context<Exec>& context, const CsrPattern<Ordinal, Offset>& A,
                    Features& features) {
  // Together the probes read about twice as many columns as a product does.
  constexpr Index fewest = 64;
  constexpr Index most = 128;
  const Index chunks = std::ssize(features.chunks);
  const Index each_chunk = std::clamp(2 * A.entries / recent_entries / chunks, fewest, most);
  const std::vector<Probe> probes = take_probes(context, A, features, each_chunk);
  for (Index s = 0; s < chunks; ++s) {
    RowStats& chunk = features.chunks[s];
    const Index taken = min(each_chunk, chunk.entries);
    for (Index i = 0; i < taken; ++i) {
      add_probe(chunk.locality, probes[s * each_chunk + i],
                static_cast<double>(chunk.entries) / static_cast<double>(taken));
    }
  }
}

}  // namespace

RowStats& RowStats::operator+=(const RowStats& other) {
  rows += other.rows;
  entries += other.entries;
  longest_row = std::max(longest_row, other.longest_row);
  for (int i = 0; i < lane_choices; ++i) warp_rounds[i] += other.warp_rounds[i];
  band_widths += other.band_widths;
  length_changes += other.length_changes;
  locality.row_lines += other.locality.row_lines;
  locality.slot_lines += other.locality.slot_lines;
  locality.near_sectors += other.locality.near_sectors;
  locality.far_sectors += other.locality.far_sectors;
  locality.far_log_span += other.locality.far_log_span;
  for (std::size_t i = 0; i < slicings.size(); ++i) {
    slicings[i].slots += other.slicings[i].slots;
    slicings[i].code_bytes += other.slicings[i].code_bytes;
  }
  return *this;
}

RowStats Features::rows_between(Index first_row, Index end_row) const {
  RowStats sum;
  for (Index s = first_row / chunk_rows; s < ceil_div(end_row, chunk_rows); ++s) sum += chunks[s];
  return sum;
}

double Features::scattered_span() const {
  constexpr double least_share = 0.25;
  const Locality reads = whole().locality;
  if (reads.far_sectors <= least_share * static_cast<double>(entries)) return 0;
  return std::min(reads.far_span(), static_cast<double>(cols) * bytes.scalar);
}

Features assumed_features(Index rows, Index cols, Index entries, const ElementBytes& bytes) {
  const double half = static_cast<double>(entries) / 2;
  RowStats all = {.rows = rows,
                  .entries = entries,
                  .longest_row = entries,
                  .locality = {.row_lines = half, .slot_lines = half}};
  const Index chunk_rows = std::max(rows, Index{1});
  for (int i = 0; i < lane_choices; ++i) {
    const Index lanes = 1 << i;
    all.warp_rounds[i] =
        ceil_div(rows * lanes, max_lanes_per_row) * ceil_div(entries, chunk_rows * lanes);
  }
  return {.rows = rows,
          .cols = cols,
          .entries = entries,
          .bytes = bytes,
          .chunk_rows = chunk_rows,
          .chunks = {all}};
}

template <class Exec, class Ordinal, class Offset>
void analyse(Context<Exec>& context, const CsrPattern<Ordinal, Offset>& A, int sort_window,
             Features& features) {
  features.block = dense_block_size(context.exec, A);
  lay_out_chunks(features, sort_window);
  count_rows(context, A, features);
  probe_locality(context, A, features);
  split_for_hyb(context, A, features);
  features.knows_longest_row = features.is_analysed = true;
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
