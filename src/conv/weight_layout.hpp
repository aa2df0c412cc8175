// Where a View in each library's layout has each weight.
#pragma once

#include <array>
#include <optional>

#include "conv/map.hpp"

namespace quintet::detail::conv {

/// Indexed by the number of an offset in the layout's own order, and by input and output channel.
template <class Void>
struct WeightArray {
  Void* data;
  bool is_float;
  Index offsets;
  Index inputs;
  Index outputs;
  Index input_stride;
  Index output_stride;
  // An offset's number has up to three digits, from the fastest.
  Index digits[2] = {max_kernel_volume, 1};
  Index offset_strides[3] = {};
  /// Whether the elements of (output, input) are to be read in their order, but as (input, output).
  bool is_reshaped = false;

  QUINTET_FUNCTION Index site(int offset, Index input, Index output) const {
    if (is_reshaped) {
      const Index element = input * outputs + output;
      return element % inputs * input_stride + element / inputs * output_stride;
    }
    const auto fastest = static_cast<int>(digits[0]);
    const auto middle = static_cast<int>(digits[1]);
    return offset % fastest * offset_strides[0] + offset / fastest % middle * offset_strides[1] +
           offset / fastest / middle * offset_strides[2] + input * input_stride +
           output * output_stride;
  }

  std::array<Index, 3> shape() const { return {offsets, inputs, outputs}; }
};

/// Throws ShapeError for a rank that the layout does not have.
template <class Void>
WeightArray<Void> weight_array(const AnyView<Void>& view, WeightLayout layout) {
  if (layout < WeightLayout::quintet || layout > WeightLayout::minkowski) {
    throw ArgumentError("there is no WeightLayout with the value ", static_cast<int>(layout));
  }
  const Index* extents = view.extents;
  const Index* strides = view.strides;
  const int last = view.rank - 1;
  if (layout != WeightLayout::spconv) {
    if (view.rank != 2 && view.rank != 3) {
      throw ShapeError("the weights have rank ", view.rank,
                       ", but need 3: offset, input and output channel",
                       view.rank == 5 ? ". If they are spconv's, give its layout" : "");
    }
    WeightArray<Void> array = {view.data,         view.is_float, view.rank == 3 ? extents[0] : 1,
                               extents[last - 1], extents[last], strides[last - 1],
                               strides[last]};
    array.offset_strides[0] = strides[0];
    return array;
  }
  if (view.rank != 5 && view.rank != 3) {
    throw ShapeError("the weights have rank ", view.rank,
                     ", but spconv's have 5: output channel, z, y, x and input channel");
  }
  WeightArray<Void> array = {view.data,  view.is_float, 1,         extents[last],
                             extents[0], strides[last], strides[0]};
  for (int rank = 1; rank < last; ++rank) {
    array.offsets *= extents[last - rank];
    array.offset_strides[rank - 1] = strides[last - rank];
    if (rank < 3 && view.rank == 5) array.digits[rank - 1] = extents[last - rank];
  }
  array.is_reshaped = array.offsets == 1;
  return array;
}

/// What a layer knows of its kernel before it meets a map.
struct KernelLayout {
  WeightLayout layout;
  std::optional<PerAxis> size;

  template <class Void>
  KernelLayout(const AnyView<Void>& weights, WeightLayout given) : layout(given) {
    const Index* extents = weights.extents;
    if (weights.rank == 5) size = narrowed({extents[3], extents[2], extents[1]}, "the kernel");
  }

  /// For a map with the right number of offsets. Throws if the weights are not meant for it.
  OffsetOrder order_for(const Map& map) const {
    const Window window = map.window.is_reversed ? map.window.reversed() : map.window;
    const PerAxis& kernel = window.size;
    if (size && *size != kernel) {
      throw ShapeError("the weights are of a kernel of ", *size, ", but the map's is ", kernel,
                       ". spconv lists sizes as z, y, x, and Quintet as x, y, z");
    }
    const bool is_strided =
        map.summary.input->summary.stride != map.summary.output->summary.stride ||
        window.input_scale != window.output_scale;
    if (layout == WeightLayout::spconv && window.volume() == 1 && is_strided) {
      throw ArgumentError(
          "spconv orders the weights of a 1x1x1 kernel otherwise when it has a stride: transpose "
          "them to (input, output), and give the default layout");
    }
    for (int axis = 0; axis < 3 && layout == WeightLayout::minkowski; ++axis) {
      if (axes_of(kernel)[axis] % 2 == 1 || window.before[axis] == 0) continue;
      throw ArgumentError("MinkowskiEngine's even kernels, such as ", kernel,
                          ", start at 0: build the map with even_from_zero");
    }
    const bool has_z_fastest = layout == WeightLayout::quintet ||
                               (layout == WeightLayout::torchsparse && window.volume() % 2 == 0);
    return has_z_fastest ? OffsetOrder() : OffsetOrder{kernel.x, kernel.y, kernel.z};
  }
};

}  // namespace quintet::detail::conv
