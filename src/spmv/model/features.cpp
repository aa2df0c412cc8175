#include "spmv/model/features.hpp"

#include <algorithm>
#include <numeric>

#include "backends/common/spmv/sliced_layout.hpp"

namespace quintet::detail::spmv {

Strip& Strip::operator+=(const Strip& other) {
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

Strip Features::rows_between(Index first_row, Index end_row) const {
  Strip sum;
  for (Index s = first_row / strip_rows; s < ceil_div(end_row, strip_rows); ++s) sum += strips[s];
  return sum;
}

Features assumed_features(Index rows, Index cols, Index entries, const TypeBytes& bytes) {
  const double half = static_cast<double>(entries) / 2;
  Strip all = {.rows = rows,
               .entries = entries,
               .longest_row = entries,
               .locality = {.row_lines = half, .slot_lines = half}};
  const Index strip_rows = std::max(rows, Index{1});
  for (int i = 0; i < lane_choices; ++i) {
    const Index lanes = 1 << i;
    all.warp_rounds[i] =
        ceil_div(rows * lanes, max_lanes_per_row) * ceil_div(entries, strip_rows * lanes);
  }
  return {.rows = rows,
          .cols = cols,
          .entries = entries,
          .bytes = bytes,
          .strip_rows = strip_rows,
          .strips = {all}};
}

void lay_out_strips(Features& features, int sort_window) {
  // Wide enough to even out most rows, and narrow enough to keep y's stores and x's loads local.
  constexpr int default_sort_window = 512;
  // The search for partitions takes time with the square of the strips, so small matrices get few.
  constexpr Index strip_entries = 1 << 16;
  constexpr Index fewest_strips = 8;
  constexpr Index most_strips = 64;

  const Index window = round_up(sort_window == 0 ? default_sort_window : sort_window,
                                Index{slice_rows} * features.block);
  const Index strips = std::clamp(features.entries / strip_entries, fewest_strips, most_strips);
  features.window = static_cast<int>(window);
  features.strip_rows = round_up(ceil_div(features.rows, strips), std::lcm(window, ell_band_rows));
  features.strips.assign(ceil_div(features.rows, features.strip_rows), {});
}

// ELL is about three times as fast as COO for an entry, so a slot pays while at least a third of
// the rows fill it.
Index hyb_width(std::vector<Index> lengths) {
  const auto cut = lengths.begin() + std::ssize(lengths) * 2 / 3;
  std::nth_element(lengths.begin(), cut, lengths.end());
  return *cut;
}

}  // namespace quintet::detail::spmv
