// The generic kernels for a CPU: implicit GEMM for fused, and plain GEMM for gather_scatter. Each
// multiplies a few rows at a time by a panel of columns, whose sums fill the SIMD registers. A
// panel of one offset's weights stays in cache for the rows of several tiles.
#pragma once

#include <algorithm>
#include <array>
#include <cstring>

#include "backends/common/conv/features.hpp"
#include "backends/common/conv/map_entries.hpp"
#include "primitives/simd.hpp"

namespace quintet::detail::conv::generic {

inline constexpr int panel_width = PaddedWeights<float>::output_multiple;
using PanelSums = std::array<float, panel_width>;

/// The rows whose sums fit the vector registers together, and so share each load of weights.
#if defined(__AVX512F__)
inline constexpr int panel_rows = 8;
#elif defined(__AVX__) || defined(__aarch64__)
inline constexpr int panel_rows = 3;
#else
inline constexpr int panel_rows = 1;
#endif

/// Adds the product of each row to its sums. `weights` points at the panel's first column.
template <int Rows>
void add_panel(const float* const* rows, PanelSums* const* sums, int depth, const float* weights,
               Index pitch) {
  using Vector = SimdVector<float>;
  constexpr int lanes = simd_lanes<float>;
  constexpr int vectors = panel_width / lanes;
  Vector own[Rows][vectors] = {};
  for (int i = 0; i < depth; ++i, weights += pitch) {
    for (int c = 0; c < vectors; ++c) {
      const Vector factors = load_vector(weights + c * lanes);
      for (int r = 0; r < Rows; ++r) own[r][c] += rows[r][i] * factors;
    }
  }
  for (int r = 0; r < Rows; ++r) {
    for (int c = 0; c < vectors; ++c) {
      float* to = sums[r]->data() + c * lanes;
      const Vector sum = load_vector(to) + own[r][c];
      std::memcpy(to, &sum, sizeof sum);
    }
  }
}

/// The same for any number of rows, `Rows` at a time and then fewer.
template <int Rows = panel_rows>
void add_panels(int count, const float* const* rows, PanelSums* const* sums,
                const FeatureRows<float>& input, const float* weights, Index pitch) {
  const int depth = input.vectors * vector_channels<float>;
  int r = 0;
  for (; r + Rows <= count; r += Rows) add_panel<Rows>(rows + r, sums + r, depth, weights, pitch);
  if constexpr (Rows > 1)
    add_panels<(Rows + 1) / 2>(count - r, rows + r, sums + r, input, weights, pitch);
}

/// For a map whose outputs are in their own order.
struct FusedPanels {
  TiledEntries map;
  FeatureRows<float> input;
  PaddedWeights<float> weights;
  Results<float> results;

  static constexpr int block_tiles = 4;
  static constexpr int block_rows = block_tiles * tile_rows;

  Index across() const { return ceil_div(results.output.cols, panel_width); }
  Index count() const { return ceil_div(map.tiles(), block_tiles) * across(); }

  void operator()(Index item) const {
    const ZGroups& z_groups = map.entries.z_groups;
    const Index first = item / across() * block_rows;
    const Index rows = min(Index{block_rows}, map.entries.rows - first);
    const Index column = item % across() * panel_width;
    alignas(SimdVector<float>) std::array<PanelSums, block_rows> sums = {};
    const float* inputs[block_rows] = {};
    PanelSums* targets[block_rows] = {};
    for (int tap = 0; tap < z_groups.volume; ++tap) {
      const int z_group = z_groups.z_group_of(tap);
      const int step = z_groups.step_of(tap);
      int count = 0;
      for (Index start = 0; start < rows; start += tile_rows) {
        if ((map.taps_hit(z_group, (first + start) / tile_rows) >> step & 1) == 0) continue;
        std::uint64_t hit_rows = 0;  // spares a branch for each row
        for (Index r = 0; r < min(Index{tile_rows}, rows - start); ++r) {
          hit_rows |= std::uint64_t{map.entries.entry(z_group, first + start + r) >> step & 1} << r;
        }
        for (; hit_rows != 0; hit_rows &= hit_rows - 1, ++count) {
          const Index r = start + countr_zero_64(hit_rows);
          inputs[count] = input.row(input_row(map.entries.entry(z_group, first + r), step));
          targets[count] = &sums[r];
        }
      }
      add_panels(count, inputs, targets, input, weights.of(z_groups.offset_of(tap)) + column,
                 weights.outputs);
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
    const float* inputs[tile_rows] = {};
    PanelSums* targets[tile_rows] = {};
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
