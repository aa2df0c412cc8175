// Voxelisation, kernel maps and sparse convolution, in double.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <quintet/conv_options.hpp>
#include <span>
#include <vector>

namespace quintet::reference {

/// Numbers, stored row after row.
struct Rows {
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  std::vector<double> values = {};

  static Rows zeros(std::int64_t rows, std::int64_t cols) {
    return {rows, cols, std::vector<double>(rows * cols)};
  }

  double& operator()(std::int64_t row, std::int64_t col) { return values[row * cols + col]; }
  double operator()(std::int64_t row, std::int64_t col) const { return values[row * cols + col]; }

  /// Those rows, in that order.
  Rows select(std::span<const std::int64_t> which) const;

  bool operator==(const Rows&) const = default;
};

/// Seeded floats, scaled so that a layer's outputs are about as large as its inputs.
Rows random_weights(std::int64_t rows, std::int64_t cols);

/// Batch, x, y and z.
using Voxel = std::array<int, 4>;

/// What Coordinates hold.
struct Voxels {
  std::vector<Voxel> voxels = {};  // distinct and sorted
  PerAxis stride = 1;
  std::vector<int> voxel_of_point = {};
  std::optional<PerAxis> grid = std::nullopt;

  std::int64_t size() const { return std::ssize(voxels); }

  bool operator==(const Voxels&) const = default;
};

/// From cells in any order, each rounded down to a multiple of `stride`.
Voxels find_voxels(const std::vector<Voxel>& cells, PerAxis stride = 1);

/// From rows of x, y and z. `batch` is empty, or has an element for each point. One that is not
/// finite, or outside the range, is left out, and its voxel_of_point is -1.
Voxels voxelize(const Rows& points, const VoxelSize& voxel_size, const std::vector<int>& batch = {},
                const VoxelOptions& options = {});

/// The reduction of each list of rows, or zeros for an empty one.
Rows reduce_rows(const Rows& features, const std::vector<std::vector<int>>& lists,
                 Reduction reduction);

/// Of each voxel's points' features. It reads the options' `max_points` and `reduction`.
Rows voxel_features(const Voxels& voxels, const Rows& features, const VoxelOptions& options = {});

/// The output of a map with that stride and no padding, which for a stride of 1 is the input.
Voxels coarsen(const Voxels& input, PerAxis stride);

/// The output of any map that is given none. A transposed one's stride must divide the input's.
Voxels outputs_of(const Voxels& input, const MapOptions& geometry);

/// Element k * output.size() + i is the input row at offset k of output row i, or -1. Here and
/// below the stride of `geometry` is not read.
std::vector<int> neighbours(const Voxels& input, const Voxels& output, const MapOptions& geometry);

/// activation(sum * scale + bias + residual). An empty part is left out.
struct ConvEpilogue {
  std::vector<double> scale = {};
  std::vector<double> bias = {};
  Rows residual = {};  // a row for each output voxel
  bool relu = false;
  Activation activation = Activation::none;
  float negative_slope = 0.01F;
};

/// `weights` has a row for each offset and input channel, and a column for each output channel.
Rows conv(const Voxels& input, const Voxels& output, const MapOptions& geometry,
          const Rows& features, const Rows& weights, const ConvEpilogue& epilogue = {});

/// Only those rows of the output, in that order.
Rows conv_rows(std::span<const std::int64_t> which, const Voxels& input, const Voxels& output,
               const MapOptions& geometry, const Rows& features, const Rows& weights,
               const ConvEpilogue& epilogue = {});

struct ConvGradients {
  Rows input;
  Rows weights;
  Rows bias;  // one row

  bool operator==(const ConvGradients&) const = default;
};

/// From the gradient of the sums.
ConvGradients conv_gradients(const Voxels& input, const Voxels& output, const MapOptions& geometry,
                             const Rows& features, const Rows& weights, const Rows& gradient);

/// The input rows in each output's window, from the first.
std::vector<std::vector<int>> windows(const Voxels& input, const Voxels& output,
                                      const MapOptions& geometry);

/// Of the input of reduce_rows.
Rows reduction_gradient(const Rows& features, const std::vector<std::vector<int>>& lists,
                        Reduction reduction, const Rows& gradient);

/// The largest absolute difference over the largest absolute expected value, among finite values.
/// It is infinite unless the shapes are equal, and every NaN and Inf is matched in its place.
double relative_error(const Rows& actual, const Rows& expected);

}  // namespace quintet::reference
