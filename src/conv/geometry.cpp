#include "conv/geometry.hpp"

#include <algorithm>
#include <array>
#include <quintet/error.hpp>

namespace quintet::detail::conv {
namespace {

using Corner = std::array<Index, 4>;

Corner corner_of(const Voxel& voxel) { return {voxel.batch, voxel.x, voxel.y, voxel.z}; }

KeyFormat format_between(const Corner& low, const Corner& high) {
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

}  // namespace

KeyFormat key_format(const Bounds& bounds) {
  return format_between(corner_of(bounds.low), corner_of(bounds.high));
}

PerAxis times(const PerAxis& a, const PerAxis& b, const char* what) {
  if (std::max({Index{a.x} * b.x, Index{a.y} * b.y, Index{a.z} * b.z}) > INT_MAX) {
    throw OverflowError(what, ", ", a, " times ", b, ", does not fit an int");
  }
  return {a.x * b.x, a.y * b.y, a.z * b.z};
}

Geometry lay_out(const MapOptions& options, const Lattice& input, const Lattice& output) {
  const PerAxis size = options.kernel_size;
  const PerAxis step = times(options.dilation, options.transposed ? output.stride : input.stride,
                             "the distance between offsets");
  const auto below = [&](int taps) { return options.transposed ? taps / 2 : (taps - 1) / 2; };
  const PerAxis under = {below(size.x), below(size.y), below(size.z)};
  const PerAxis over = {size.x - 1 - under.x, size.y - 1 - under.y, size.z - 1 - under.z};
  const PerAxis down = times(under, step, "the kernel's reach");
  const PerAxis up = times(over, step, "the kernel's reach");

  // A z-group's inputs are consecutive only if no others can lie between its taps.
  const int z_group_length = input.stride.z % step.z == 0 ? z_group_taps : 1;
  Geometry geometry = {{size.x * size.y * size.z, size.z, z_group_length, options.transposed},
                       (under.x * size.y + under.y) * size.z + under.z};
  if (output.bounds.is_empty()) return geometry;

  Corner low = corner_of(output.bounds.low);
  Corner high = corner_of(output.bounds.high);
  const Corner lower = {0, down.x, down.y, down.z};
  const Corner higher = {0, up.x, up.y, up.z};
  for (int axis = 0; axis < 4; ++axis) {
    low[axis] = std::min(low[axis] - lower[axis], corner_of(input.bounds.low)[axis]);
    high[axis] = std::max(high[axis] + higher[axis], corner_of(input.bounds.high)[axis]);
  }
  const KeyFormat format = format_between(low, high);
  geometry.format = format;
  // An axis with one tap takes no step, which need not then fit a key.
  geometry.shifts =
      KernelShifts{.kernel_y = size.y,
                   .first = -(down.x * format.x_step + down.y * format.y_step + down.z),
                   .x = size.x > 1 ? step.x * format.x_step : 0,
                   .y = size.y > 1 ? step.y * format.y_step : 0,
                   .z = step.z};
  return geometry;
}

}  // namespace quintet::detail::conv
