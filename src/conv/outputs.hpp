// The outputs that follow from a map's input. Each function waits for the instance, but leaves
// work enqueued.
#pragma once

#include <vector>

#include "conv/window.hpp"

namespace quintet::detail::conv {

/// The voxels of `finest`, rounded down to multiples of each stride, of which each divides the
/// next.
template <class Exec>
std::vector<std::shared_ptr<const VoxelSet>> coarsen(Context<Exec>& context, const VoxelSet& finest,
                                                     const std::vector<PerAxis>& strides);

/// Those of a map with a padding: all within the grid whose window holds an input.
template <class Exec>
std::shared_ptr<const VoxelSet> generate_outputs(Context<Exec>& context, const VoxelSet& input,
                                                 const MapOptions& options);

}  // namespace quintet::detail::conv
