// The generic kernels for a CPU: implicit GEMM for fused, and plain GEMM for gather_scatter. Each
// multiplies a few rows at a time by a panel of columns, whose sums fill the SIMD registers. A
// panel of one offset's weights stays in cache for all the rows of a tile.
#pragma once

#include <algorithm>
#include <array>

#include "backends/common/conv/features.hpp"
#include "backends/common/conv/map_entries.hpp"

namespace quintet::detail::conv::generic {

inline constexpr int panel_width = PaddedWeights<float>::output_multiple;
using PanelSums = std::array<float, panel_width>;

/// The rows whose sums fit the vector registers together, and so share each load of weights.
#if defined(__AVX512F__) || defined(__aarch64__)
inline constexpr int panel_rows = 4;
#elif defined(__AVX__)
inline constexpr int panel_rows = 3;
#else
inline constexpr int panel_rows = 1;
#endif

/// Adds the product of each row to its sums. `weights` points at the panel's first column.
template <int Rows>
void add_panel(const float* const* rows, PanelSums* const* sums, int depth, const float* weights,
               Index pitch) {
  float own[Rows][panel_width] = {};
  for (int i = 0; i < depth; ++i, weights += pitch) {
    for (int r = 0; r < Rows; ++r) {
      const float x = rows[r][i];
      for (int c = 0; c < panel_width; ++c) own[r][c] += x * weights[c];
    }
  }
  for (int r = 0; r < Rows; ++r) {
    for (int c = 0; c < panel_width; ++c) (*sums[r])[c] += own[r][c];
  }
}

/// The same for any number of rows.
inline void add_panels(int count, const float* const* rows, PanelSums* const* sums,
                       const FeatureRows<float>& input, const float* weights, Index pitch) {
  const int depth = input.vectors * vector_channels<float>;
  int r = 0;
  for (; r + panel_rows <= count; r += panel_rows) {
    add_panel<panel_rows>(rows + r, sums + r, depth, weights, pitch);
  }
  for (; r < count; ++r) add_panel<1>(rows + r, sums + r, depth, weights, pitch);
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
      for (MapEntry hits = map.taps_hit(z_group, tile); hits != 0; hits &= hits - 1) {
        const int step = countr_zero(hits);
        std::uint64_t hit_rows = 0;  // spares a branch for each row
        for (Index r = 0; r < rows; ++r) {
          hit_rows |= std::uint64_t{map.entries.entry(z_group, first + r) >> step & 1} << r;
        }
        const float* inputs[tile_rows];
        PanelSums* targets[tile_rows];
        int count = 0;
        for (; hit_rows != 0; hit_rows &= hit_rows - 1, ++count) {
          const int r = countr_zero_64(hit_rows);
          inputs[count] = input.row(input_row(map.entries.entry(z_group, first + r), step));
          targets[count] = &sums[r];
        }
        add_panels(count, inputs, targets, input,
                   weights.of(z_groups.offset_of(z_groups.first_tap(z_group) + step)) + column,
                   weights.outputs);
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
    const auto count = static_cast<int>(min(Index{tile_rows}, job.rows - first));
    std::array<PanelSums, tile_rows> sums = {};
    const float* inputs[tile_rows];
    PanelSums* targets[tile_rows];
    for (int r = 0; r < count; ++r) {
      inputs[r] = job.input.row(first + r);
      targets[r] = &sums[r];
    }
    add_panels(count, inputs, targets, job.input, job.weights + column, job.weight_pitch);
    for (int r = 0; r < count; ++r) {
      std::copy_n(sums[r].begin(), min(Index{panel_width}, job.product_pitch - column),
                  job.products + (first + r) * job.product_pitch + column);
    }
  }
};

}  // namespace quintet::detail::conv::generic
