#include "conv/window.hpp"

#include <numeric>

namespace quintet::detail::conv {
namespace {

/// Of the unit, for a transposed map whose stride does not divide its input's.
Axes refinement(const MapOptions& options, const PerAxis& input_stride) {
  return per_axis([&](int axis) {
    const Index stride = options.transposed ? axes_of(options.stride)[axis] : 1;
    return stride / std::gcd(stride, axes_of(input_stride)[axis]);
  });
}

}  // namespace

int Window::centre() const {
  Index tap = 0;
  for (int axis = 0; axis < 3; ++axis) {
    if (before[axis] < 0 || after(axis) < 0 || before[axis] % step[axis] != 0) return absent;
    tap = tap * axes_of(size)[axis] + before[axis] / step[axis];
  }
  return static_cast<int>(tap);
}

ZGroups Window::z_groups(const VoxelSet& input) const {
  // A z-group's inputs are consecutive only if no others can lie between its taps.
  const bool are_consecutive = input.summary.stride.z * input_scale[2] % step[2] == 0;
  return {volume(), size.z, are_consecutive ? z_group_taps : 1, is_reversed};
}

void require_geometry(const MapOptions& options, bool has_output) {
  to_string(options.backend);
  require_at_least(1, "kernel_size", options.kernel_size);
  require_at_least(1, "stride", options.stride);
  require_at_least(1, "dilation", options.dilation);
  require_at_least(0, "padding", options.padding.value_or(0));
  require_at_least(0, "output_padding", options.output_padding);
  const auto [x, y, z] = options.kernel_size;
  if (static_cast<double>(x) * y * z > max_kernel_volume) {
    throw ArgumentError("kernel_size is ", options.kernel_size, ", but a kernel has at most ",
                        max_kernel_volume, " offsets");
  }
  if (has_output && options.stride != 1) {
    throw ArgumentError("stride is ", options.stride,
                        ", but must be 1 where the output's coordinates are given");
  }
  if (options.transposed && !has_output && !options.padding) {
    throw ArgumentError(
        "a transposed map needs the coordinates of its output, or a padding to generate them");
  }
  if (options.output_padding != 0 && (has_output || !options.transposed)) {
    throw ArgumentError("output_padding is only for a transposed map that generates its output");
  }
  if (options.even_from_zero && options.padding) {
    throw ArgumentError("padding and even_from_zero both say where the kernel starts: give one");
  }
}

PerAxis output_stride(const MapOptions& options, const PerAxis& input_stride) {
  const Axes finer = refinement(options, input_stride);
  return narrowed(per_axis([&](int axis) {
                    const Index given = axes_of(input_stride)[axis];
                    const Index factor = axes_of(options.stride)[axis];
                    return options.transposed ? given * finer[axis] / factor : given * factor;
                  }),
                  "the output's stride");
}

Window window_of(const MapOptions& options, const PerAxis& input_stride,
                 const PerAxis& output_stride) {
  const Axes cell = axes_of(options.transposed ? output_stride : input_stride);
  const Axes step =
      per_axis([&](int axis) { return axes_of(options.dilation)[axis] * cell[axis]; });
  narrowed(step, "the distance between offsets");
  Window window = {options.kernel_size, step, per_axis([&](int axis) {
                     if (options.padding) return axes_of(*options.padding)[axis] * cell[axis];
                     const Index taps = axes_of(options.kernel_size)[axis];
                     const bool starts_at_zero = options.even_from_zero && taps % 2 == 0;
                     return starts_at_zero ? 0 : (taps - 1) / 2 * step[axis];
                   })};
  narrowed(window.before, "the kernel's reach");
  narrowed(window.reversed().before, "the kernel's reach");
  if (options.transposed) window = window.reversed();
  window.input_scale = refinement(options, input_stride);
  return window;
}

WindowKeys keys_of(const Window& window, const VoxelSet& input, const VoxelSet& output) {
  Corner low = corner_of(output.bounds.low);
  Corner high = corner_of(output.bounds.high);
  for (int axis = 0; axis < 3; ++axis) {
    const Index scale = window.output_scale[axis];
    low[axis + 1] = low[axis + 1] * scale - max(window.before[axis], Index{0});
    high[axis + 1] = high[axis + 1] * scale + max(window.after(axis), Index{0});
  }
  for (int rank = 0; rank < 4 && !input.bounds.is_empty(); ++rank) {
    const Index scale = rank == 0 ? 1 : window.input_scale[rank - 1];
    low[rank] = min(low[rank], corner_of(input.bounds.low)[rank] * scale);
    high[rank] = max(high[rank], corner_of(input.bounds.high)[rank] * scale);
  }
  const KeyFormat format = key_format(low, high);
  const Axes& before = window.before;
  // An axis with one tap takes no step, which need not then fit a key.
  WindowKeys keys = {
      format, format,
      KernelShifts{.kernel_y = window.size.y,
                   .first = -(before[0] * format.x_step + before[1] * format.y_step + before[2]),
                   .x = window.size.x > 1 ? window.step[0] * format.x_step : 0,
                   .y = window.size.y > 1 ? window.step[1] * format.y_step : 0,
                   .z = window.step[2]}};
  std::ranges::copy(window.input_scale, keys.input.scales);
  std::ranges::copy(window.output_scale, keys.output.scales);
  return keys;
}

}  // namespace quintet::detail::conv
