// Where a kernel's taps lie, and the options that say so.
#pragma once

#include "backends/common/conv/search.hpp"
#include "conv/voxel_set.hpp"

namespace quintet::detail::conv {

/// Along each axis, tap t of the output at q is at q - before + t * step.
///
/// A transposed map may generate outputs that are finer than its input's unit. The window then
/// counts in the finer unit, to which the scales take each side's voxels.
struct Window {
  PerAxis size = 1;
  Axes step = {1, 1, 1};
  Axes before = {};
  bool is_reversed = false;
  Axes input_scale = {1, 1, 1};
  Axes output_scale = {1, 1, 1};

  int volume() const { return size.x * size.y * size.z; }
  Index after(int axis) const { return (axes_of(size)[axis] - 1) * step[axis] - before[axis]; }

  /// That of the transposed map.
  Window reversed() const {
    return {size,         step,         per_axis([&](int axis) { return after(axis); }),
            !is_reversed, output_scale, input_scale};
  }

  /// The tap at the output's own place, or `absent`.
  int centre() const;
  ZGroups z_groups(const VoxelSet& input) const;
};

void require_geometry(const MapOptions& options, bool has_output);

/// That of the output which follows from these options.
PerAxis output_stride(const MapOptions& options, const PerAxis& input_stride);

/// `output_stride` is that of the given output, if there is one.
Window window_of(const MapOptions& options, const PerAxis& input_stride,
                 const PerAxis& output_stride);

/// Keys in a box that holds the inputs, the outputs and all their taps.
struct WindowKeys {
  KeyFormat input;
  KeyFormat output;
  KernelShifts shifts;
};

/// For some outputs. Throws OverflowError if the box is too large.
WindowKeys keys_of(const Window& window, const VoxelSet& input, const VoxelSet& output);

}  // namespace quintet::detail::conv
