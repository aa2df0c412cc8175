// The canonical operands of convolution, free of Kokkos.
#pragma once

#include <array>
#include <quintet/conv_options.hpp>
#include <quintet/detail/arrays.hpp>

namespace quintet::detail::conv {

struct VoxelSet;
struct Map;

enum class PointType { float32, float64, int32, int64 };

/// Rows of x, y and z, and optionally the batch of each.
struct Points {
  const void* data = nullptr;
  PointType type = PointType::int32;
  Index rows = 0;
  Index cols = 0;
  Index row_stride = 0;
  Index col_stride = 0;
  DenseArray<const int> batch = {};  // no columns if there is one batch
  VoxelSize voxel_size = 1;
};

template <class Scalar>
struct Tensor {
  const VoxelSet* voxels = nullptr;
  DenseArray<Scalar> features = {};
};

/// A View of any rank up to 5, of float or of the features' type.
template <class Void>
struct AnyView {
  static constexpr int most_ranks = 5;

  Void* data = nullptr;
  bool is_float = true;
  int rank = 0;  // 0 if there is no View
  Index extents[most_ranks] = {};
  Index strides[most_ranks] = {};
};

using Weights = AnyView<const void>;

/// What `backward` writes. Each is optional.
template <class Scalar>
struct Gradients {
  Tensor<Scalar> input = {};
  AnyView<void> weights = {};
  DenseArray<float> bias = {};
};

/// The operands of the epilogue. An array with no columns is absent.
template <class Scalar>
struct EpilogueArrays {
  DenseArray<const float> scale = {};
  DenseArray<const float> bias = {};
  Tensor<const Scalar> residual = {};
  Activation activation = Activation::none;
  float negative_slope = 0;
};

}  // namespace quintet::detail::conv
