// What the model knows of a map and a layer, and what it chooses.
#pragma once

#include <algorithm>
#include <array>
#include <numeric>
#include <quintet/conv_options.hpp>
#include <vector>

#include "backends/common/conv/fused_shape.hpp"
#include "model/counting.hpp"

namespace quintet::detail::conv {

inline constexpr std::array tile_sizes = {1, 2, 4, 8};
inline constexpr std::array block_sizes = {64, 128, 256};

/// As reports and the keys of tunings spell it.
inline const char* name_of(Arithmetic arithmetic) {
  constexpr std::array names = {"float", "TF32", "half", "bfloat"};
  return names[static_cast<std::size_t>(arithmetic)];
}

struct MapFeatures {
  Index inputs = 0;
  Index outputs = 0;
  int z_groups = 0;
  int identity = absent;  // the tap at which every output finds its own row, if there is one
  std::vector<Index> pairs_at = {};
  Index tile_visits = 0;  // the taps at which a tile finds anything, over all tiles

  int volume() const { return static_cast<int>(pairs_at.size()); }
  bool is_identity() const { return volume() == 1 && identity == 0; }
  Index pairs() const { return std::reduce(pairs_at.begin(), pairs_at.end()); }
  double taps_per_tile() const {
    return model::real(tile_visits) / model::real(max(ceil_div(outputs, tile_rows), Index{1}));
  }
};

struct LayerFeatures {
  Arithmetic arithmetic;
  Index inputs;  // channels
  Index outputs;
  Backend backend;
  /// The most tiles that a block of the tuned fused kernel can take, or 0 if that kernel cannot
  /// run.
  int block_tiles = 0;

  /// At least one, so that no product has a depth of zero.
  Index input_vectors() const {
    return ceil_div(max(inputs, Index{1}) * scalar_bytes(arithmetic), vector_bytes);
  }
  /// Of a row of gather_scatter's products, which are float.
  Index product_vectors() const { return ceil_div(outputs, vector_channels<float>); }
  FusedShape fused() const { return fused_shape(arithmetic, input_vectors(), outputs); }
};

/// Among how many blocks of the tuned fused kernel the taps of the same outputs are shared.
inline int tap_parts(const MapFeatures& map, const FusedShape& shape, int block_rows,
                     int processors) {
  constexpr double least_steps = 6;  // which repay a part's start and its sums
  constexpr double fill = 4;         // blocks for each processor
  constexpr double most_parts = 8;
  const Index blocks = ceil_div(map.outputs, block_rows) * shape.column_blocks;
  if (blocks > most_split_blocks) return 1;
  const double taps = map.taps_per_tile();
  const double parts = std::min({fill * processors / model::real(blocks), taps,
                                 taps * shape.steps_per_tap / least_steps, most_parts});
  return std::max(static_cast<int>(parts), 1);
}

/// An algorithm and its parameters. Those of other algorithms are zero.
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

/// A parameter of a Choice, with the values that the layer and its options allow.
struct Parameter {
  using Member = int Choice::*;

  const char* name;  // in a tuning
  Member member;
  std::vector<int> values;
};

/// Coordinate descent, as in Minuet's autotuner: improves one parameter of `best` after another.
/// Returns the seconds of the result.
template <class Seconds>
double descend(Choice& best, const std::vector<Parameter>& parameters, const Seconds& seconds_of) {
  double least = seconds_of(best);
  for (const Parameter& parameter : parameters) {
    const Choice start = best;
    for (const int value : parameter.values) {
      if (value == start.*parameter.member) continue;
      Choice other = start;
      other.*parameter.member = value;
      if (const double seconds = seconds_of(other); seconds < least) {
        least = seconds;
        best = other;
      }
    }
  }
  return least;
}

}  // namespace quintet::detail::conv
