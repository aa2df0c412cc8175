#pragma once

#include <array>
#include <quintet/detail/arrays.hpp>

namespace quintet::detail {

/// Tiles are 16, 32 or 64 wide.
inline constexpr int least_tile_shift = 4;
inline constexpr int most_tile_shift = 6;

/// How a matrix would fall into tiles.
struct TileEstimate {
  struct Width {
    double tiles = 0;    // that are dense enough to keep
    double entries = 0;  // in those
  };

  std::array<Width, most_tile_shift - least_tile_shift + 1> widths = {};
  /// All the 32-wide tiles for each entry: near 1 where entries lie far apart.
  double scatter = 1;
  Index longest_row = 0;

  const Width& at(int shift) const { return widths.at(shift - least_tile_shift); }
};

}  // namespace quintet::detail
