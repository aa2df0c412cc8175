// Seeded clouds and features on the host, and a dense convolution to compare with.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "reference/conv.hpp"

namespace quintet::test {

using reference::Rows;
using reference::Voxel;
using reference::Voxels;

using Cells = std::vector<Voxel>;

/// Values in [-1, 1).
Rows random_rows(std::int64_t rows, std::int64_t cols, std::uint64_t seed);

/// Drawn from the box that starts at `corner`, in any order. Some may repeat.
Cells random_cells(int count, PerAxis sides, Voxel corner = {}, std::uint64_t seed = 1);

/// Every cell of the box that starts at `corner`.
Cells all_cells(PerAxis sides, Voxel corner = {});

Cells joined(const std::vector<Cells>& parts);

/// At most `count` voxels around the origin, which fill about a third of a cube of their lattice.
Voxels random_voxels(int count, PerAxis stride = 1, std::uint64_t seed = 1);

/// The arguments of a KernelMap.
struct MapProblem {
  // Not an aggregate, since GCC 12 then warns wrongly that the workspace is not initialised.
  MapProblem(Voxels from, MapOptions options = {}, std::optional<Voxels> to = std::nullopt);

  Voxels input;
  MapOptions geometry;
  std::optional<Voxels> given_output;

  Voxels output() const;
  int volume() const;
  /// What KernelMap::transposed stands for.
  MapProblem transposed() const;
};

/// Convolves a whole grid that has zeros between the voxels, with no search and no table, and reads
/// the outputs from it. The voxels are of batch 0, and each coordinate is from -10 to 9.
Rows dense_conv(const MapProblem& map, const Rows& features, const Rows& weights);

/// One of each kind of map, small enough for dense_conv.
std::vector<MapProblem> maps_on_a_small_grid();

}  // namespace quintet::test
