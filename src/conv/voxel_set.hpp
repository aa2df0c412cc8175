// What quintet::Coordinates holds, and the box in which voxels become keys.
#pragma once

#include <algorithm>
#include <array>
#include <quintet/error.hpp>
#include <quintet/sparse_tensor.hpp>
#include <utility>

#include "backends/common/conv/voxels.hpp"
#include "runtime/context.hpp"

namespace quintet::detail::conv {

struct VoxelSet {
  VoxelSummary summary;
  const Voxel* voxels = nullptr;
  Bounds bounds = {};  // which may be wider than the voxels
  int device = 0;
  Block memory = {};

  Index size() const { return summary.size; }
};

/// Along x, y and z.
using Axes = std::array<Index, 3>;

inline Axes axes_of(const PerAxis& sizes) { return {sizes.x, sizes.y, sizes.z}; }

/// Throws OverflowError unless each fits an int.
inline PerAxis narrowed(const Axes& sizes, const char* what) {
  if (!std::ranges::all_of(sizes, [](Index size) { return std::in_range<int>(size); })) {
    throw OverflowError(what, ", ", sizes[0], 'x', sizes[1], 'x', sizes[2],
                        ", does not fit an int");
  }
  return {static_cast<int>(sizes[0]), static_cast<int>(sizes[1]), static_cast<int>(sizes[2])};
}

/// f(axis) for each.
template <class F>
Axes per_axis(const F& f) {
  return {f(0), f(1), f(2)};
}

template <class Exec>
void require_voxels(const Exec& exec, const VoxelSet* set, const char* side) {
  if (set == nullptr) {
    throw StateError("the ", side,
                     "'s coordinates are empty: they were never built, or were moved from");
  }
  if (set->device != Device<Exec>::id(exec)) {
    throw DeviceError("the ", side, "'s coordinates are on device ", set->device,
                      ", but the instance is on device ", Device<Exec>::id(exec));
  }
}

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

inline void require_at_least(int least, const char* name, const PerAxis& sizes) {
  if (std::min({sizes.x, sizes.y, sizes.z}) < least) {
    throw ArgumentError(name, " is ", sizes, ", but must be at least ", least, " along every axis");
  }
}

}  // namespace quintet::detail::conv
