// A layer's operands: whether they fit its map and one another, and allow vector loads.
#pragma once

#include <cstdint>

#include "backends/common/conv/features.hpp"
#include "conv/map.hpp"
#include "primitives/parallel.hpp"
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

inline bool is_aligned(const void* data) {
  return reinterpret_cast<std::uintptr_t>(data) % vector_bytes == 0;
}

template <class Scalar>
bool is_vectorised(const DenseArray<Scalar>& array) {
  constexpr int channels = vector_channels<Scalar>;
  return array.col_stride == 1 && array.cols % channels == 0 && array.row_stride % channels == 0 &&
         array.row_stride >= array.cols && is_aligned(array.data);
}

template <class Scalar>
bool is_vectorised(const Results<Scalar>& results) {
  const auto is_plain = [](const DenseArray<const float>& channels) {
    return channels.cols == 0 || (channels.row_stride == 1 && is_aligned(channels.data));
  };
  return is_vectorised(results.output) && is_plain(results.scale) && is_plain(results.bias) &&
         (results.residual.cols == 0 || is_vectorised(results.residual));
}

/// The size of the padded copy that `features` need, or 0 if they are aligned rows of `depth`.
template <class Scalar>
Index padded_size(const DenseArray<Scalar>& features, Index depth) {
  return features.cols == depth && is_vectorised(features) ? 0 : features.rows * depth;
}

/// The features themselves if `padded` is null, or else a padded copy there.
template <class Exec, class Scalar>
FeatureRows<Scalar> vectorised_rows(const Exec& exec, const DenseArray<const Scalar>& features,
                                    Index depth, Scalar* padded) {
  const auto vectors = static_cast<int>(depth / vector_channels<Scalar>);
  if (padded == nullptr) return {features.data, features.row_stride, vectors};
  for_each(
      exec, "quintet::conv::pad_features", features.rows * depth, KOKKOS_LAMBDA(Index i) {
        const Index channel = i % depth;
        padded[i] =
            channel < features.cols
                ? features.data[i / depth * features.row_stride + channel * features.col_stride]
                : Scalar{};
      });
  return {padded, depth, vectors};
}

}  // namespace quintet::detail::conv
