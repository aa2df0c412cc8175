// The products in a processor's form: one row at a time, by a strip of columns whose sums fill the
// vector registers. A strip of one offset's weights stays in cache for all the rows of a tile.
#pragma once

#include <algorithm>
#include <array>

#include "backends/common/conv/features.hpp"
#include "backends/common/conv/links.hpp"

namespace quintet::detail::conv::generic {

inline constexpr int strip_width = PaddedWeights<float>::output_multiple;
using StripSums = std::array<float, strip_width>;

/// `weights` points at the strip's first column.
inline StripSums multiply_strip(const FeatureRows<float>& input, Index row, const float* weights,
                                Index pitch) {
  const float* x = input.row(row);
  StripSums sums = {};
  for (int i = 0; i < input.pieces * piece_channels<float>; ++i, weights += pitch) {
    for (int c = 0; c < strip_width; ++c) sums[c] += x[i] * weights[c];
  }
  return sums;
}

/// For a map whose outputs are in their own order.
struct FusedStrips {
  TiledLinks map;
  FeatureRows<float> input;
  PaddedWeights<float> weights;
  Results<float> results;

  Index across() const { return ceil_div(results.output.cols, strip_width); }
  Index count() const { return map.tiles() * across(); }

  void operator()(Index item) const {
    const Runs& runs = map.links.runs;
    const Index tile = item / across();
    const Index first = tile * tile_rows;
    const Index rows = min(Index{tile_rows}, map.links.rows - first);
    const Index column = item % across() * strip_width;
    std::array<StripSums, tile_rows> sums = {};
    for (int run = 0; run < runs.count(); ++run) {
      const Link* links = &map.links.at(run, first);
      for (Link hits = map.hits_of(run, tile); hits != 0; hits &= hits - 1) {
        const int step = countr_zero(hits);
        const float* strip = weights.of(runs.offset_of(runs.first_place(run) + step)) + column;
        std::uint64_t finders = 0;  // spares a branch for each row
        for (Index r = 0; r < rows; ++r) finders |= std::uint64_t{links[r] >> step & 1} << r;
        for (; finders != 0; finders &= finders - 1) {
          const int r = countr_zero_64(finders);
          const StripSums terms =
              multiply_strip(input, linked_row(links[r], step), strip, weights.outputs);
          for (int c = 0; c < strip_width; ++c) sums[r][c] += terms[c];
        }
      }
    }
    for (Index r = 0; r < rows; ++r) {
      for (int c = 0; c < strip_width; c += piece_channels<float>) {
        results.store<piece_channels<float>>(first + r, column + c, &sums[r][c]);
      }
    }
  }
};

struct DenseStrips {
  DenseProduct<float> job;

  Index across() const { return ceil_div(job.product_pitch, strip_width); }
  Index count() const { return ceil_div(job.rows, tile_rows) * across(); }

  void operator()(Index item) const {
    const Index first = item / across() * tile_rows;
    const Index column = item % across() * strip_width;
    for (Index row = first; row < min(first + tile_rows, job.rows); ++row) {
      const StripSums sums = multiply_strip(job.input, row, job.weights + column, job.weight_pitch);
      std::copy_n(sums.begin(), min(Index{strip_width}, job.product_pitch - column),
                  job.products + row * job.product_pitch + column);
    }
  }
};

}  // namespace quintet::detail::conv::generic
