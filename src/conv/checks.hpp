// Whether a layer's operands fit its map and one another.
#pragma once

#include "conv/map.hpp"
#include "runtime/aliasing.hpp"

namespace quintet::detail::conv {

template <class Exec, class Scalar>
void require_tensor(const Exec& exec, const char* name, const Tensor<Scalar>& tensor,
                    const VoxelSet& voxels, Index channels) {
  if (tensor.voxels == nullptr) throw StateError(name, " has no coordinates");
  if (tensor.voxels != &voxels) {
    throw StructureError(name, " is on ", tensor.voxels->size(),
                         " voxels of other coordinates than the map's, which have ", voxels.size());
  }
  if (tensor.features.rows != voxels.size() || tensor.features.cols != channels) {
    throw ShapeError(name, " has ", tensor.features.rows, " x ", tensor.features.cols,
                     " features, but the layer needs ", voxels.size(), " x ", channels);
  }
  require_on_device(exec, tensor.features, name);
}

template <class Exec, class Scalar>
void require_operands(const Exec& exec, const Map& map, const LayerFeatures& layer,
                      const Tensor<const Scalar>& input, const Tensor<Scalar>& output,
                      const EpilogueArrays<Scalar>& epilogue) {
  require_tensor(exec, "the input", input, *map.summary.input, layer.inputs);
  require_tensor(exec, "the output", output, *map.summary.output, layer.outputs);
  const DenseArray<Scalar>& y = output.features;
  const auto require_apart = [&](const char* name, const auto& array) {
    if (!overlap(footprint(y), footprint(array))) return;
    throw AliasError("the output at ", static_cast<const void*>(y.data), " shares memory with ",
                     name);
  };
  if (overlaps_itself(footprint(y))) {
    throw AliasError("the output's strides, ", y.row_stride, " and ", y.col_stride,
                     ", make its elements share memory");
  }
  require_apart("the input", input.features);
  const auto require_channels = [&](const char* name, const DenseArray<const float>& array) {
    if (array.cols == 0) return;
    if (array.rows != layer.outputs) {
      throw ShapeError(name, " has ", array.rows, " elements, but the output has ", layer.outputs,
                       " channels");
    }
    require_on_device(exec, array, name);
    require_apart(name, array);
  };
  require_channels("the scale", epilogue.scale);
  require_channels("the bias", epilogue.bias);
  if (epilogue.residual.voxels == nullptr) return;
  require_tensor(exec, "the residual", epilogue.residual, *map.summary.output, layer.outputs);
  const DenseArray<const Scalar>& added = epilogue.residual.features;
  if (added.data != y.data || added.row_stride != y.row_stride ||
      added.col_stride != y.col_stride) {
    require_apart("a residual that is not the output itself", added);
  }
}

}  // namespace quintet::detail::conv
