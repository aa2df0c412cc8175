// The generic kernels for a CPU: implicit GEMM for fused, and plain GEMM for gather_scatter. Each
// multiplies a row at a time by a panel of columns, whose sums fill the SIMD registers. A panel of
// one offset's weights stays in cache for all the rows of a tile.
#pragma once

#include <algorithm>
#include <array>

#include "backends/common/conv/features.hpp"
#include "backends/common/conv/map_entries.hpp"

namespace quintet::detail::conv::generic {

inline constexpr int panel_width = PaddedWeights<float>::output_multiple;
using PanelSums = std::array<float, panel_width>;

/// `weights` points at the panel's first column.
inline PanelSums multiply_panel(const FeatureRows<float>& input, Index row, const float* weights,
                                Index pitch) {
  const float* x = input.row(row);
  PanelSums sums = {};
  for (int i = 0; i < input.vectors * vector_channels<float>; ++i, weights += pitch) {
    for (int c = 0; c < panel_width; ++c) sums[c] += x[i] * weights[c];
  }
  return sums;
}

/// For a map whose outputs are in their own order.
struct FusedPanels {
  TiledEntries map;
  FeatureRows<float> input;
  PaddedWeights<float> weights;
  Results<float> results;

  Index across() const { return ceil_div(results.output.cols, panel_width); }
  Index count() const { return map.tiles() * across(); }

  void operator()(Index item) const {
    const ZGroups& z_groups = map.entries.z_groups;
    const Index tile = item / across();
    const Index first = tile * tile_rows;
    const Index rows = min(Index{tile_rows}, map.entries.rows - first);
    const Index column = item % across() * panel_width;
    std::array<PanelSums, tile_rows> sums = {};
    for (int z_group = 0; z_group < z_groups.count(); ++z_group) {
      const MapEntry* entries = &map.entries.at(z_group, first);
      for (MapEntry hits = map.hits_of(z_group, tile); hits != 0; hits &= hits - 1) {
        const int step = countr_zero(hits);
        const float* panel =
            weights.of(z_groups.offset_of(z_groups.first_tap(z_group) + step)) + column;
        std::uint64_t hit_rows = 0;  // spares a branch for each row
        for (Index r = 0; r < rows; ++r) hit_rows |= std::uint64_t{entries[r] >> step & 1} << r;
        for (; hit_rows != 0; hit_rows &= hit_rows - 1) {
          const int r = countr_zero_64(hit_rows);
          const PanelSums terms =
              multiply_panel(input, input_row(entries[r], step), panel, weights.outputs);
          for (int c = 0; c < panel_width; ++c) sums[r][c] += terms[c];
        }
      }
    }
    for (Index r = 0; r < rows; ++r) {
      for (int c = 0; c < panel_width; c += vector_channels<float>) {
        results.store<vector_channels<float>>(first + r, column + c, &sums[r][c]);
      }
    }
  }
};

struct DensePanels {
  DenseProduct<float> job;

  Index across() const { return ceil_div(job.product_pitch, panel_width); }
  Index count() const { return ceil_div(job.rows, tile_rows) * across(); }

  void operator()(Index item) const {
    const Index first = item / across() * tile_rows;
    const Index column = item % across() * panel_width;
    for (Index row = first; row < min(first + tile_rows, job.rows); ++row) {
      const PanelSums sums = multiply_panel(job.input, row, job.weights + column, job.weight_pitch);
      std::copy_n(sums.begin(), min(Index{panel_width}, job.product_pitch - column),
                  job.products + row * job.product_pitch + column);
    }
  }
};

}  // namespace quintet::detail::conv::generic
