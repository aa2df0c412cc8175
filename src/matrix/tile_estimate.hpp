#pragma once

#include <array>
#include <quintet/detail/arrays.hpp>

namespace quintet::detail {

/// Tiles are 16, 32 or 64 wide.
inline constexpr int least_tile_shift = 4;
inline constexpr int most_tile_shift = 6;

/// For a matrix that has not been sampled. Stencils have about 0.03, and random graphs 1.
inline constexpr double typical_scatter = 0.1;

/// How a matrix would fall into tiles.
struct TileEstimate {
  struct Width {
    double tiles = 0;    // that are dense enough to keep
    double entries = 0;  // in those
  };

  std::array<Width, most_tile_shift - least_tile_shift + 1> widths = {};
  /// Non-empty 32-wide tiles per entry: near 1 where entries lie far apart.
  double scatter = typical_scatter;

  const Width& at(int shift) const { return widths.at(shift - least_tile_shift); }
};

}  // namespace quintet::detail
