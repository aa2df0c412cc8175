// What the model needs to price the tuned solve by bands, for each number of bands that it tries.
// No Kokkos here.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "backends/common/host_device.hpp"

namespace quintet::detail::sptrsv {

/// One level, cut into some number of bands.
struct LevelLoad {
  std::uint32_t most_lanes;  // in one band, counted once for each batch
  std::uint32_t bands;       // that have rows of it
  std::uint32_t slices;
};

/// Dependencies on the level just before, whose distances in work have one highest bit.
struct DistanceClass {
  std::uint64_t count;
  std::uint64_t sum;
};

inline constexpr int distance_classes = 48;

struct BandLoads {
  std::vector<int> bands = {};        // the numbers that were tried, in rising order
  int levels = 0;                     // that were sampled, evenly
  std::vector<LevelLoad> loads = {};  // for each number of bands, those levels
  std::array<DistanceClass, distance_classes> distances = {};
  double work = 0;  // of the whole triangle

  /// How often the longest chain of dependencies enters another band. It is taken to have
  /// dependencies of each distance in their share, from the shortest on, until they span the
  /// matrix.
  double hops(Index level_count, int band_count) const;
};

}  // namespace quintet::detail::sptrsv
