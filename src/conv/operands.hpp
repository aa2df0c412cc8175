// A layer's operands: whether they fit its map and one another, and allow vector loads.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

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

/// Throws unless `array` lies apart from the output, which is called `name`.
template <class Output, class Array>
void require_no_overlap(const char* name, const DenseArray<Output>& output, const char* other,
                        const DenseArray<Array>& array) {
  if (!overlap(footprint(output), footprint(array))) return;
  throw AliasError(name, " at ", static_cast<const void*>(output.data), " shares memory with ",
                   other);
}

template <class Output>
void require_distinct_elements(const char* name, const DenseArray<Output>& output) {
  if (!overlaps_itself(footprint(output))) return;
  throw AliasError(name, "'s strides, ", output.row_stride, " and ", output.col_stride,
                   ", make its elements share memory");
}

/// An array with no columns is absent.
template <class Exec, class Float>
void require_channels(const Exec& exec, const char* name, const DenseArray<Float>& array,
                      Index channels) {
  if (array.cols == 0) return;
  if (array.rows != channels || array.cols > 1) {
    throw ShapeError(name, " has ", array.rows * array.cols, " elements, but the output has ",
                     channels, " channels");
  }
  require_on_device(exec, array, name);
}

/// Throws if its elements share memory, or if an operand lies within the memory that it spans.
template <class Exec, class Scalar>
void require_writable(const Exec& exec, const char* name, const AnyView<void>& view,
                      std::initializer_list<DenseArray<const Scalar>> operands) {
  std::vector<std::pair<Index, Index>> ranks;
  for (int r = 0; r < view.rank; ++r) {
    if (view.extents[r] == 0) return;
    if (view.extents[r] > 1) ranks.emplace_back(view.strides[r], view.extents[r]);
  }
  Device<Exec>::require_reachable(exec, view.data, name);
  std::ranges::sort(ranks);
  Index span = 1;
  for (const auto& [stride, extent] : ranks) {
    if (stride < span) throw AliasError(name, "'s strides make its elements share memory");
    span += stride * (extent - 1);
  }
  const Index bytes = span * static_cast<Index>(view.is_float ? sizeof(float) : sizeof(Scalar));
  const DenseArray<std::byte> spanned = {static_cast<std::byte*>(view.data), bytes, 1, 1, 0};
  for (const auto& operand : operands) require_no_overlap(name, spanned, "an operand", operand);
}

template <class Exec, class Scalar>
void require_operands(const Exec& exec, const Map& map, const LayerFeatures& layer,
                      const Tensor<const Scalar>& input, const Tensor<Scalar>& output,
                      const EpilogueArrays<Scalar>& epilogue) {
  require_tensor(exec, "the input", input, *map.summary.input, layer.inputs);
  require_tensor(exec, "the output", output, *map.summary.output, layer.outputs);
  const DenseArray<Scalar>& y = output.features;
  const auto require_apart = [&](const char* name, const auto& array) {
    require_no_overlap("the output", y, name, array);
  };
  require_distinct_elements("the output", y);
  require_apart("the input", input.features);
  require_channels(exec, "the scale", epilogue.scale, layer.outputs);
  require_apart("the scale", epilogue.scale);
  require_channels(exec, "the bias", epilogue.bias, layer.outputs);
  require_apart("the bias", epilogue.bias);
  if (epilogue.activation < Activation::none || epilogue.activation > Activation::silu) {
    throw ArgumentError("there is no Activation with the value ",
                        static_cast<int>(epilogue.activation));
  }
  if (epilogue.residual.voxels == nullptr) return;
  require_tensor(exec, "the residual", epilogue.residual, *map.summary.output, layer.outputs);
  const DenseArray<const Scalar>& added = epilogue.residual.features;
  if (added.data != y.data || added.row_stride != y.row_stride ||
      added.col_stride != y.col_stride) {
    require_apart("a residual that is not the output itself", added);
  }
}

template <class Exec, class Scalar>
void require_gradients(const Exec& exec, const Map& map, const LayerFeatures& layer,
                       const Tensor<const Scalar>& input, const Tensor<const Scalar>& gradient,
                       const Gradients<Scalar>& wanted) {
  require_tensor(exec, "the input", input, *map.summary.input, layer.inputs);
  require_tensor(exec, "the output's gradient", gradient, *map.summary.output, layer.outputs);
  const auto require_output = [&](const char* name, const auto& array) {
    require_distinct_elements(name, array);
    require_no_overlap(name, array, "the input", input.features);
    require_no_overlap(name, array, "the output's gradient", gradient.features);
  };
  const DenseArray<Scalar>& dx = wanted.input.features;
  if (wanted.input.voxels != nullptr) {
    require_tensor(exec, "the input's gradient", wanted.input, *map.summary.input, layer.inputs);
    require_output("the input's gradient", dx);
  }
  require_channels(exec, "the bias's gradient", wanted.bias, layer.outputs);
  require_output("the bias's gradient", wanted.bias);
  require_no_overlap("the bias's gradient", wanted.bias, "the input's", dx);
  if (wanted.weights.rank == 0) return;
  require_writable<Exec, Scalar>(exec, "the weights' gradient", wanted.weights,
                                 {input.features,
                                  gradient.features,
                                  {dx.data, dx.rows, dx.cols, dx.row_stride, dx.col_stride}});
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
