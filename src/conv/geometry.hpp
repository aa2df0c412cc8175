// Where a kernel's taps lie, and the box in which they become keys.
#pragma once

#include <quintet/conv_options.hpp>

#include "backends/common/conv/search.hpp"

namespace quintet::detail::conv {

/// The voxels of one side of a map.
struct Lattice {
  Bounds bounds;
  PerAxis stride = 1;
};

/// For bounds that hold a voxel. Throws OverflowError if the box has too many cells.
KeyFormat key_format(const Bounds& bounds);

/// Throws OverflowError unless each product fits an int.
PerAxis times(const PerAxis& a, const PerAxis& b, const char* what);

struct Geometry {
  ZGroups z_groups;
  int centre;  // the tap whose offset is zero
  /// Holds the inputs, and every tap of every output.
  KeyFormat format = {};
  KernelShifts shifts = {};
};

Geometry lay_out(const MapOptions& options, const Lattice& input, const Lattice& output);

}  // namespace quintet::detail::conv
