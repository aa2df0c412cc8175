// What the model knows of a map and a layer, and what it chooses.
#pragma once

#include <numeric>
#include <quintet/conv_options.hpp>
#include <vector>

#include "backends/common/conv/fused_shape.hpp"

namespace quintet::detail::conv {

struct MapFeatures {
  Index inputs = 0;
  Index outputs = 0;
  int z_groups = 0;
  int identity = absent;  // the tap at which every output finds its own row, if there is one
  std::vector<Index> pairs_at = {};
  Index tile_visits = 0;  // the taps at which a tile finds anything, over all tiles

  int volume() const { return static_cast<int>(pairs_at.size()); }
  Index pairs() const { return std::reduce(pairs_at.begin(), pairs_at.end()); }
};

struct LayerFeatures {
  Arithmetic arithmetic;
  Index inputs;  // channels
  Index outputs;
  Backend backend;
  /// The most that a block of the tuned fused kernel can take, or 0 if that kernel cannot run.
  int block_tiles = 0;

  /// At least one, so that no product has a depth of zero.
  Index input_vectors() const {
    return ceil_div(max(inputs, Index{1}) * scalar_bytes(arithmetic), vector_bytes);
  }
  /// Of a row of gather_scatter's products, which are float.
  Index product_vectors() const { return ceil_div(outputs, vector_channels<float>); }
  FusedShape fused() const { return fused_shape(arithmetic, input_vectors(), outputs); }
};

/// What an algorithm has no use for is zero.
struct Choice {
  ConvAlgorithm algorithm;
  int gather_tile = 0;
  int scatter_tile = 0;
  int padding_percent = 0;
  int block_rows = 0;
};

struct Problem {
  const MapFeatures& map;
  const LayerFeatures& layer;
  const DeviceProfile& profile;
};

}  // namespace quintet::detail::conv
