// What quintet::Coordinates holds.
#pragma once

#include <quintet/sparse_tensor.hpp>

#include "conv/geometry.hpp"
#include "runtime/context.hpp"

namespace quintet::detail::conv {

struct VoxelSet {
  VoxelSummary summary;
  const Voxel* voxels = nullptr;
  Bounds bounds = {};
  int device = 0;
  Block memory = {};

  Index size() const { return summary.size; }
  Lattice lattice() const { return {bounds, summary.stride}; }
};

/// The voxels of `finer`, rounded down to multiples of `stride`. Waits for the instance.
template <class Exec>
std::shared_ptr<const VoxelSet> coarsen(Context<Exec>& context, const VoxelSet& finer,
                                        const PerAxis& stride);

}  // namespace quintet::detail::conv
