#include "reference/conv.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <quintet/error.hpp>
#include <utility>

#include "primitives/hash.hpp"
#include "runtime/host_memory.hpp"

namespace quintet::reference {
namespace {

using Axes = std::array<std::int64_t, 3>;

Axes axes_of(PerAxis sizes) { return {sizes.x, sizes.y, sizes.z}; }

int narrow(double value) {
  using Limits = std::numeric_limits<int>;
  if (std::isnan(value) || value < Limits::min() || value > Limits::max()) {
    throw OverflowError("the coordinate or stride ", value, " is not an int");
  }
  return static_cast<int>(value);
}

int round_down(std::int64_t value, std::int64_t step) {
  return narrow(static_cast<double>(value - (value % step + step) % step));
}

int row_of(const std::vector<Voxel>& sorted, const Voxel& voxel) {
  const auto found = std::lower_bound(sorted.begin(), sorted.end(), voxel);
  return found != sorted.end() && *found == voxel ? static_cast<int>(found - sorted.begin()) : -1;
}

/// From an output voxel to its input, for each offset.
std::vector<Axes> offsets_of(const Voxels& input, const Voxels& output,
                             const MapOptions& geometry) {
  const Axes size = axes_of(geometry.kernel_size);
  const Axes dilation = axes_of(geometry.dilation);
  const Axes stride = axes_of(geometry.transposed ? output.stride : input.stride);
  const auto along = [&](int axis, std::int64_t tap) {
    const std::int64_t offset = (tap - (size[axis] - 1) / 2) * dilation[axis] * stride[axis];
    return geometry.transposed ? -offset : offset;
  };
  std::vector<Axes> offsets;
  for (std::int64_t x = 0; x < size[0]; ++x) {
    for (std::int64_t y = 0; y < size[1]; ++y) {
      for (std::int64_t z = 0; z < size[2]; ++z) {
        offsets.push_back({along(0, x), along(1, y), along(2, z)});
      }
    }
  }
  return offsets;
}

int neighbour(const Voxels& input, Voxel voxel, const Axes& offset) {
  for (int axis = 0; axis < 3; ++axis) {
    const std::int64_t moved = voxel[axis + 1] + offset[axis];
    if (!std::in_range<int>(moved)) return -1;
    voxel[axis + 1] = static_cast<int>(moved);
  }
  return row_of(input.voxels, voxel);
}

double finish(double sum, const ConvEpilogue& epilogue, std::int64_t row, std::int64_t channel) {
  if (!epilogue.scale.empty()) sum *= epilogue.scale.at(channel);
  if (!epilogue.bias.empty()) sum += epilogue.bias.at(channel);
  if (!epilogue.residual.values.empty()) sum += epilogue.residual(row, channel);
  return epilogue.relu && sum < 0 ? 0 : sum;
}

}  // namespace

Rows Rows::select(std::span<const std::int64_t> which) const {
  Rows chosen = zeros(std::ssize(which), cols);
  for (std::int64_t i = 0; i < chosen.rows; ++i) {
    for (std::int64_t col = 0; col < cols; ++col) chosen(i, col) = (*this)(which[i], col);
  }
  return chosen;
}

Voxels find_voxels(const std::vector<Voxel>& cells, PerAxis stride) {
  const auto rounded = [&](const Voxel& cell) {
    return Voxel{cell[0], round_down(cell[1], stride.x), round_down(cell[2], stride.y),
                 round_down(cell[3], stride.z)};
  };
  Voxels found = {.stride = stride};
  for (const Voxel& cell : cells) found.voxels.push_back(rounded(cell));
  std::sort(found.voxels.begin(), found.voxels.end());
  found.voxels.erase(std::unique(found.voxels.begin(), found.voxels.end()), found.voxels.end());
  for (const Voxel& cell : cells) {
    found.voxel_of_point.push_back(row_of(found.voxels, rounded(cell)));
  }
  return found;
}

Voxels voxelize(const Rows& points, const VoxelSize& voxel_size, const std::vector<int>& batch,
                PerAxis stride) {
  if (points.cols != 3) throw ShapeError("points need 3 columns, not ", points.cols);
  std::vector<Voxel> cells;
  std::vector<std::int64_t> kept;
  for (std::int64_t i = 0; i < points.rows; ++i) {
    const auto is_finite = [&](int axis) { return std::isfinite(points(i, axis)); };
    const auto cell = [&](int axis, double edge) {
      return narrow(std::floor(points(i, axis) / edge));
    };
    if (!is_finite(0) || !is_finite(1) || !is_finite(2)) continue;
    cells.push_back({batch.empty() ? 0 : batch.at(i), cell(0, voxel_size.x), cell(1, voxel_size.y),
                     cell(2, voxel_size.z)});
    kept.push_back(i);
  }
  Voxels found = find_voxels(cells, stride);
  std::vector<int> voxel_of_point(points.rows, -1);
  for (std::size_t k = 0; k < kept.size(); ++k) voxel_of_point[kept[k]] = found.voxel_of_point[k];
  found.voxel_of_point = std::move(voxel_of_point);
  return found;
}

Rows voxel_means(const Voxels& voxels, const Rows& features) {
  Rows means = Rows::zeros(voxels.size(), features.cols);
  std::vector<double> counts(voxels.size());
  for (std::int64_t i = 0; i < features.rows; ++i) {
    const int row = voxels.voxel_of_point.at(i);
    if (row < 0) continue;
    ++counts[row];
    for (std::int64_t col = 0; col < means.cols; ++col) means(row, col) += features(i, col);
  }
  for (std::int64_t row = 0; row < means.rows; ++row) {
    for (std::int64_t col = 0; col < means.cols; ++col) means(row, col) /= counts[row];
  }
  return means;
}

Voxels coarsen(const Voxels& input, PerAxis stride) {
  if (stride == 1) return input;
  const auto times = [](double a, double b) { return narrow(a * b); };
  return find_voxels(input.voxels,
                     {times(input.stride.x, stride.x), times(input.stride.y, stride.y),
                      times(input.stride.z, stride.z)});
}

std::vector<int> neighbours(const Voxels& input, const Voxels& output, const MapOptions& geometry) {
  std::vector<int> table;
  for (const Axes& offset : offsets_of(input, output, geometry)) {
    for (const Voxel& voxel : output.voxels) table.push_back(neighbour(input, voxel, offset));
  }
  return table;
}

Rows conv(const Voxels& input, const Voxels& output, const MapOptions& geometry,
          const Rows& features, const Rows& weights, const ConvEpilogue& epilogue) {
  std::vector<std::int64_t> all(output.size());
  std::iota(all.begin(), all.end(), 0);
  return conv_rows(all, input, output, geometry, features, weights, epilogue);
}

Rows conv_rows(std::span<const std::int64_t> which, const Voxels& input, const Voxels& output,
               const MapOptions& geometry, const Rows& features, const Rows& weights,
               const ConvEpilogue& epilogue) {
  const std::vector<Axes> offsets = offsets_of(input, output, geometry);
  if (features.rows != input.size() || weights.rows != std::ssize(offsets) * features.cols) {
    throw ShapeError("the ", features.rows, " x ", features.cols, " features and ", weights.rows,
                     " rows of weights do not fit ", input.size(), " voxels and ", offsets.size(),
                     " offsets");
  }
  Rows result = Rows::zeros(std::ssize(which), weights.cols);
  for (std::int64_t i = 0; i < result.rows; ++i) {
    for (std::int64_t k = 0; k < std::ssize(offsets); ++k) {
      const int source = neighbour(input, output.voxels.at(which[i]), offsets[k]);
      if (source < 0) continue;
      for (std::int64_t in = 0; in < features.cols; ++in) {
        const double feature = features(source, in);
        for (std::int64_t out = 0; out < result.cols; ++out) {
          result(i, out) += feature * weights(k * features.cols + in, out);
        }
      }
    }
    for (std::int64_t out = 0; out < result.cols; ++out) {
      result(i, out) = finish(result(i, out), epilogue, which[i], out);
    }
  }
  return result;
}

double relative_error(const Rows& actual, const Rows& expected) {
  constexpr double mismatch = std::numeric_limits<double>::infinity();
  if (actual.rows != expected.rows || actual.cols != expected.cols) return mismatch;
  double difference = 0;
  double largest = 0;
  for (std::size_t i = 0; i < expected.values.size(); ++i) {
    const double got = actual.values.at(i);
    const double wanted = expected.values[i];
    if (std::isfinite(got) && std::isfinite(wanted)) {
      difference = std::max(difference, std::abs(got - wanted));
      largest = std::max(largest, std::abs(wanted));
    } else if (got != wanted && !(std::isnan(got) && std::isnan(wanted))) {
      return mismatch;
    }
  }
  if (difference == 0) return 0;
  return largest == 0 ? mismatch : difference / largest;
}

Rows random_weights(std::int64_t rows, std::int64_t cols) {
  Rows weights =
      detail::naming_memory_errors("the weights", [&] { return Rows::zeros(rows, cols); });
  const double bound = std::sqrt(3 / static_cast<double>(rows));
  for (std::size_t i = 0; i < weights.values.size(); ++i) {
    const double uniform = static_cast<double>(detail::mix(0, i) >> 11) * 0x1p-52 - 1;
    weights.values[i] = static_cast<float>(bound * uniform);
  }
  return weights;
}

}  // namespace quintet::reference
