// What quintet::Coordinates holds, and the box in which voxels become keys.
#pragma once

#include <algorithm>
#include <array>
#include <quintet/error.hpp>
#include <quintet/sparse_tensor.hpp>

#include "backends/common/conv/voxels.hpp"
#include "runtime/context.hpp"

namespace quintet::detail::conv {

struct VoxelSet {
  VoxelSummary summary;
  const Voxel* voxels = nullptr;
  Bounds bounds = {};
  int device = 0;
  Block memory = {};

  Index size() const { return summary.size; }
};

/// The voxels of `finer`, rounded down to multiples of `stride`. Waits for the instance.
template <class Exec>
std::shared_ptr<const VoxelSet> coarsen(Context<Exec>& context, const VoxelSet& finer,
                                        const PerAxis& stride);

/// Batch, x, y and z.
using Corner = std::array<Index, 4>;

inline Corner corner_of(const Voxel& voxel) { return {voxel.batch, voxel.x, voxel.y, voxel.z}; }

/// Throws OverflowError if the box has too many cells.
inline KeyFormat key_format(const Corner& low, const Corner& high) {
  const auto extent = [&](int axis) { return high[axis] - low[axis] + 1; };
  Key cells = 1;
  for (int axis = 0; axis < 4; ++axis) {
    if (cells > (key_limit - 1) / extent(axis)) {
      throw OverflowError("the voxels span ", extent(1), " x ", extent(2), " x ", extent(3),
                          " cells in each of ", extent(0),
                          " batches, but keys hold fewer than 2^62: use larger voxels, or drop "
                          "outlying points");
    }
    cells *= extent(axis);
  }
  const Key x_step = extent(2) * extent(3);
  return {low[0], low[1], low[2], low[3], extent(1) * x_step, x_step, extent(3), cells};
}

inline void require_positive(const char* name, const PerAxis& sizes) {
  if (std::min({sizes.x, sizes.y, sizes.z}) < 1) {
    throw ArgumentError(name, " is ", sizes, ", but must be at least 1 along every axis");
  }
}

}  // namespace quintet::detail::conv
