// The indices sorted by band, level and shape. An index into them is a position.
#pragma once

#include "backends/common/sptrsv/slice_layout.hpp"
#include "primitives/sort.hpp"
#include "sptrsv/model/features.hpp"

namespace quintet::detail::sptrsv {

/// Consecutive rows of a step that have as many lanes each.
struct Run {
  Index first;
  Index end;
  int lane_bits;

  KOKKOS_FUNCTION int slice_rows() const { return group_lanes >> lane_bits; }
  KOKKOS_FUNCTION Index slices() const { return ceil_div(end - first, slice_rows()); }
};

KOKKOS_INLINE_FUNCTION Index width_for(Index length, int lane_bits) {
  return ceil_div(length, Index{1} << lane_bits);
}

struct RowOrder {
  static constexpr int widths = 8;
  static_assert(widths >= batch_slots<float> && (most_lane_bits + 1) * widths <= row_shapes);

  SortKeys format;
  Index level_count;
  const std::uint64_t* keys = nullptr;

  /// The longest rows come first, so that they start first and a slice's first row is its widest.
  KOKKOS_FUNCTION std::uint64_t key_of(Index index, Index band, Index level, Index length,
                                       int batch) const {
    const int lane_bits = lane_bits_for(length, batch);
    const Index width = max(min(width_for(length, lane_bits), Index{widths}), Index{1});
    const Index shape = (most_lane_bits - lane_bits) * widths + widths - width;
    return format.pack((band * level_count + level) * row_shapes + shape, index);
  }

  KOKKOS_FUNCTION Index index(Index position) const { return format.index(keys[position]); }

  /// Rises with the step, but may skip numbers.
  KOKKOS_FUNCTION Index step_key(Index position) const {
    return format.rank(keys[position]) / row_shapes;
  }

  KOKKOS_FUNCTION bool is_before_band(Index position, Index band) const {
    return step_key(position) < band * level_count;
  }

  KOKKOS_FUNCTION Index band_start(Index position) const {
    const Index band = step_key(position) / level_count;
    return partition_point(0, position, [&](Index p) { return is_before_band(p, band); });
  }

  /// The run that starts at `first`, in a step that ends at `end`.
  KOKKOS_FUNCTION Run run_from(Index first, Index end) const {
    const int bits = lane_bits(first);
    const auto belongs = [&](Index position) { return lane_bits(position) == bits; };
    return {first, belongs(end - 1) ? end : partition_point(first, end, belongs), bits};
  }

  KOKKOS_FUNCTION int lane_bits(Index position) const {
    return most_lane_bits - static_cast<int>(format.rank(keys[position]) % row_shapes / widths);
  }
};

}  // namespace quintet::detail::sptrsv
