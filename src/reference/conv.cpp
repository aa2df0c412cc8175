#include "reference/conv.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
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
    std::int64_t padding = (size[axis] - 1) / 2 * dilation[axis];
    if (geometry.even_from_zero && size[axis] % 2 == 0) padding = 0;
    if (geometry.padding) padding = axes_of(*geometry.padding)[axis];
    const std::int64_t offset = (tap * dilation[axis] - padding) * stride[axis];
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
  switch (epilogue.relu ? Activation::relu : epilogue.activation) {
    case Activation::relu:
      return sum < 0 ? 0 : sum;
    case Activation::leaky_relu:
      return sum < 0 ? sum * epilogue.negative_slope : sum;
    case Activation::gelu:
      return sum * std::erfc(-sum / std::numbers::sqrt2) / 2;
    case Activation::silu:
      return sum / (1 + std::exp(-sum));
    default:
      return sum;
  }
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
                const VoxelOptions& options) {
  if (points.cols != 3) throw ShapeError("points need 3 columns, not ", points.cols);
  const std::array edges = {voxel_size.x, voxel_size.y, voxel_size.z};
  const Axes stride = axes_of(options.stride);
  const PointRange range = options.range.value_or(PointRange{});
  const auto filling = [&](int axis) {
    const double cell = edges[axis] * static_cast<double>(stride[axis]);
    return narrow(std::max(std::round((range.high[axis] - range.low[axis]) / cell), 1.0));
  };
  const PerAxis grid = options.grid ? *options.grid : PerAxis(filling(0), filling(1), filling(2));
  std::vector<Voxel> cells;
  std::vector<std::int64_t> kept;
  for (std::int64_t i = 0; i < points.rows; ++i) {
    const auto cell = [&](int axis) {
      return std::floor((points(i, axis) - range.low[axis]) / edges[axis]);
    };
    const auto counts = [&](int axis) {
      if (!options.range) return std::isfinite(points(i, axis));
      return cell(axis) >= 0 && points(i, axis) < range.high[axis] &&
             cell(axis) < static_cast<double>(axes_of(grid)[axis] * stride[axis]);
    };
    if (!counts(0) || !counts(1) || !counts(2)) continue;
    cells.push_back(
        {batch.empty() ? 0 : batch.at(i), narrow(cell(0)), narrow(cell(1)), narrow(cell(2))});
    kept.push_back(i);
  }
  Voxels found = find_voxels(cells, options.stride);
  std::vector<int> voxel_of_point(points.rows, -1);
  for (std::size_t k = 0; k < kept.size(); ++k) voxel_of_point[kept[k]] = found.voxel_of_point[k];
  found.voxel_of_point = std::move(voxel_of_point);
  if (options.grid || options.range) found.grid = grid;
  return found;
}

Rows reduce_rows(const Rows& features, const std::vector<std::vector<int>>& lists,
                 Reduction reduction) {
  Rows result = Rows::zeros(std::ssize(lists), features.cols);
  for (std::int64_t i = 0; i < result.rows; ++i) {
    for (std::int64_t col = 0; col < result.cols && !lists[i].empty(); ++col) {
      const double first = features(lists[i].front(), col);
      double sum = 0;
      double most = first;
      for (const int row : lists[i]) {
        sum += features(row, col);
        if (features(row, col) > most || std::isnan(features(row, col))) most = features(row, col);
      }
      const double mean = sum / static_cast<double>(lists[i].size());
      result(i, col) = std::array{mean, most, first, sum}.at(static_cast<std::size_t>(reduction));
    }
  }
  return result;
}

Rows voxel_features(const Voxels& voxels, const Rows& features, const VoxelOptions& options) {
  std::vector<std::vector<int>> points(voxels.size());
  for (int i = 0; i < features.rows; ++i) {
    const int row = voxels.voxel_of_point.at(i);
    if (row >= 0 && (options.max_points == 0 || std::ssize(points[row]) < options.max_points)) {
      points[row].push_back(i);
    }
  }
  return reduce_rows(features, points, options.reduction);
}

Voxels coarsen(const Voxels& input, PerAxis stride) {
  if (stride == 1) return input;
  const auto times = [](double a, double b) { return narrow(a * b); };
  Voxels coarse =
      find_voxels(input.voxels, {times(input.stride.x, stride.x), times(input.stride.y, stride.y),
                                 times(input.stride.z, stride.z)});
  if (const auto grid = input.grid) {
    coarse.grid = PerAxis((grid->x - 1) / stride.x + 1, (grid->y - 1) / stride.y + 1,
                          (grid->z - 1) / stride.z + 1);
  }
  return coarse;
}

Voxels outputs_of(const Voxels& input, const MapOptions& geometry) {
  if (!geometry.padding) return coarsen(input, geometry.stride);
  Axes stride = axes_of(input.stride);
  Axes grid = axes_of(input.grid.value_or(1));
  for (int axis = 0; axis < 3; ++axis) {
    const std::int64_t factor = axes_of(geometry.stride)[axis];
    const std::int64_t window =
        (axes_of(geometry.kernel_size)[axis] - 1) * axes_of(geometry.dilation)[axis] + 1;
    const std::int64_t padding = 2 * axes_of(*geometry.padding)[axis];
    stride[axis] = geometry.transposed ? stride[axis] / factor : stride[axis] * factor;
    grid[axis] = geometry.transposed ? (grid[axis] - 1) * factor + window - padding +
                                           axes_of(geometry.output_padding)[axis]
                                     : (grid[axis] + padding - window) / factor + 1;
  }
  const auto per_axis = [](const Axes& axes) {
    const auto at = [&](int axis) { return narrow(static_cast<double>(axes[axis])); };
    return PerAxis(at(0), at(1), at(2));
  };
  Voxels output = {.stride = per_axis(stride)};
  for (const Axes& offset : offsets_of(input, output, geometry)) {
    for (Voxel voxel : input.voxels) {
      bool exists = true;
      for (int axis = 0; axis < 3; ++axis) {
        const std::int64_t place = voxel[axis + 1] - offset[axis];
        exists = exists && place % stride[axis] == 0 &&
                 (!input.grid || (place >= 0 && place / stride[axis] < grid[axis]));
        voxel[axis + 1] = static_cast<int>(place);
      }
      if (exists) output.voxels.push_back(voxel);
    }
  }
  output.voxels = find_voxels(output.voxels).voxels;
  if (input.grid) output.grid = per_axis(grid);
  return output;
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

ConvGradients conv_gradients(const Voxels& input, const Voxels& output, const MapOptions& geometry,
                             const Rows& features, const Rows& weights, const Rows& gradient) {
  ConvGradients found = {Rows::zeros(features.rows, features.cols),
                         Rows::zeros(weights.rows, weights.cols), Rows::zeros(1, weights.cols)};
  const std::vector<Axes> offsets = offsets_of(input, output, geometry);
  for (std::int64_t i = 0; i < output.size(); ++i) {
    for (std::int64_t out = 0; out < weights.cols; ++out) found.bias(0, out) += gradient(i, out);
    for (std::int64_t k = 0; k < std::ssize(offsets); ++k) {
      const int source = neighbour(input, output.voxels[i], offsets[k]);
      for (std::int64_t in = 0; in < features.cols && source >= 0; ++in) {
        for (std::int64_t out = 0; out < weights.cols; ++out) {
          found.input(source, in) += gradient(i, out) * weights(k * features.cols + in, out);
          found.weights(k * features.cols + in, out) += gradient(i, out) * features(source, in);
        }
      }
    }
  }
  return found;
}

std::vector<std::vector<int>> windows(const Voxels& input, const Voxels& output,
                                      const MapOptions& geometry) {
  std::vector<std::vector<int>> lists(output.size());
  const std::vector<int> table = neighbours(input, output, geometry);
  for (std::size_t i = 0; i < table.size(); ++i) {
    if (table[i] >= 0) lists[i % lists.size()].push_back(table[i]);
  }
  for (std::vector<int>& list : lists) std::ranges::sort(list);
  return lists;
}

Rows reduction_gradient(const Rows& features, const std::vector<std::vector<int>>& lists,
                        Reduction reduction, const Rows& gradient) {
  const Rows reduced = reduce_rows(features, lists, reduction);
  Rows result = Rows::zeros(features.rows, features.cols);
  for (std::int64_t i = 0; i < reduced.rows; ++i) {
    for (const int row : lists[i]) {
      for (std::int64_t col = 0; col < result.cols; ++col) {
        const std::array shares = {1 / static_cast<double>(lists[i].size()),
                                   features(row, col) == reduced(i, col) ? 1.0 : 0,
                                   row == lists[i].front() ? 1.0 : 0, 1.0};
        result(row, col) += shares.at(static_cast<std::size_t>(reduction)) * gradient(i, col);
      }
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
