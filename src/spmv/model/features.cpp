#include "spmv/model/features.hpp"

#include <algorithm>
#include <numeric>

#include "backends/common/spmv/sliced_layout.hpp"

namespace quintet::detail::spmv {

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

Features assumed_features(Index rows, Index cols, Index entries, const TypeBytes& bytes) {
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

// ELL is about three times as fast as COO for an entry, so a slot pays while at least a third of
// the rows fill it.
Index hyb_width(std::vector<Index> lengths) {
  const auto cut = lengths.begin() + std::ssize(lengths) * 2 / 3;
  std::nth_element(lengths.begin(), cut, lengths.end());
  return *cut;
}

}  // namespace quintet::detail::spmv
