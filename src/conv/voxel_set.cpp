// Voxelisation: quantise the points, radix-sort them by voxel key, and keep each distinct voxel.
#include "conv/voxel_set.hpp"

#include <cmath>
#include <ostream>

#include "conv/distinct_voxels.hpp"
#include "conv/reduce_rows.hpp"
#include "conv/types.hpp"
#include "model/counting.hpp"
#include "runtime/public_call.hpp"

namespace quintet {

std::ostream& operator<<(std::ostream& out, const PerAxis& sizes) {
  return out << sizes.x << 'x' << sizes.y << 'x' << sizes.z;
}

std::ostream& operator<<(std::ostream& out, const VoxelSize& size) {
  if (size.x == size.y && size.y == size.z) return out << size.x;
  return out << size.x << 'x' << size.y << 'x' << size.z;
}

}  // namespace quintet

namespace quintet::detail::conv {
namespace {

void require_valid(const VoxelOptions& options) {
  to_string(options.backend);  // refuses a value that is no Backend
  require_reduction(options.reduction);
  require_at_least(1, "stride", options.stride);
  if (options.grid) require_at_least(1, "grid", *options.grid);
  if (options.max_points < 0) {
    throw ArgumentError("max_points is ", options.max_points, ", but must be 0 or more");
  }
  for (int axis = 0; options.range && axis < 3; ++axis) {
    const double low = options.range->low[axis];
    const double high = options.range->high[axis];
    if (low < high && std::isfinite(high - low)) continue;
    throw ArgumentError("the range along ", "xyz"[axis], " is from ", low, " to ", high,
                        ", but must be finite and not empty");
  }
}

template <class Exec>
void require_points(const Exec& exec, const Points& points) {
  if (points.cols != 3) {
    throw ShapeError("the points have ", points.cols, " columns, but need 3: x, y and z");
  }
  if (points.rows > max_cloud_size) {
    throw OverflowError("there are ", points.rows, " points, but a cloud has at most ",
                        max_cloud_size);
  }
  if (points.batch.cols > 0 && points.batch.rows != points.rows) {
    throw ShapeError("there are ", points.rows, " points, but batches for ", points.batch.rows);
  }
  for (const double edge : {points.voxel_size.x, points.voxel_size.y, points.voxel_size.z}) {
    if (!(edge > 0) || std::isinf(edge)) {
      throw ArgumentError("voxel_size is ", points.voxel_size, ", but must be positive and finite");
    }
  }
  if (points.rows > 0) Device<Exec>::require_reachable(exec, points.data, "the points");
  require_on_device(exec, points.batch, "the batches");
}

[[noreturn]] void refuse_point(const Bounds& bounds, const VoxelSize& voxel_size,
                               const std::optional<PerAxis>& grid) {
  const std::string point = concat("point ", bounds.faulty_point, ", counted from 0, ");
  if (bounds.fault == Fault::not_finite) {
    throw ArgumentError(point.c_str(), "is not finite; skip_non_finite leaves such points out");
  }
  if (bounds.fault == Fault::negative_batch)
    throw ArgumentError(point.c_str(), "has a negative batch");
  if (bounds.fault == Fault::off_grid && grid) {
    throw ArgumentError(point.c_str(), "is outside the grid of ", *grid,
                        " cells along x, y and z; a range leaves such points out");
  }
  throw OverflowError(point.c_str(), "is so far out that, with a voxel size of ", voxel_size,
                      ", its voxel does not fit an int");
}

/// Skipped points get a key past every cell, so they come last, beyond the count of the result.
template <class Exec>
SortedPoints sort_by_voxel(Context<Exec>& context, const Voxel* voxels, Index count,
                           const Bounds& bounds) {
  const KeyFormat format = key_format(corner_of(bounds.low), corner_of(bounds.high));
  return sort_points(
      context, count, format.cells + (bounds.skipped_points > 0 ? 1 : 0),
      {{}, count - bounds.skipped_points, voxels, static_cast<int>(count), false},
      KOKKOS_LAMBDA(Index point) {
        const Voxel voxel = voxels[point];
        return voxel.batch == skipped_batch ? format.cells : format.key(voxel);
      });
}

template <class Exec>
void clear_voxel_of_point(const Exec& exec, int* voxel_of_point, Index count) {
  for_each(
      exec, "quintet::conv::skip_points", count,
      KOKKOS_LAMBDA(Index point) { voxel_of_point[point] = -1; });
}

std::array<double, 3> edges_of(const VoxelSize& size) { return {size.x, size.y, size.z}; }

/// The given one, or the one that fills the range.
std::optional<PerAxis> grid_for(const VoxelOptions& options, const VoxelSize& voxel_size) {
  if (options.grid || !options.range) return options.grid;
  const Axes cells = per_axis([&](int axis) {
    const double cell = edges_of(voxel_size)[axis] * model::real(axes_of(options.stride)[axis]);
    const double length = options.range->high[axis] - options.range->low[axis];
    return static_cast<Index>(std::clamp(std::round(length / cell), 1.0, 0x1p62));
  });
  return narrowed(cells, "the grid of the range");
}

Quantiser quantiser_for(const Points& points, const VoxelOptions& options,
                        const std::optional<PerAxis>& grid, Voxel* voxels) {
  Quantiser quantiser = {points, {}, options.skip_non_finite, voxels};
  for (int axis = 0; axis < 3; ++axis) {
    AxisCells& cells = quantiser.axes[axis];
    cells.edge = edges_of(points.voxel_size)[axis];
    cells.stride = static_cast<int>(axes_of(options.stride)[axis]);
    if (grid) cells.grid_end = model::real(axes_of(*grid)[axis] * cells.stride);
    if (!options.range) continue;
    cells.has_range = true;
    cells.low = options.range->low[axis];
    cells.high = options.range->high[axis];
  }
  return quantiser;
}

struct Voxelised {
  std::shared_ptr<VoxelSet> set;
  RowSegments points = {};  // of each voxel, in temporaries
};

template <class Exec>
Voxelised voxelise(Context<Exec>& context, const Points& points, const VoxelOptions& options) {
  const Index count = points.rows;
  const auto set = std::make_shared<VoxelSet>();
  VoxelSummary& summary = set->summary;
  set->device = Device<Exec>::id(context.exec);
  summary.points = count;
  summary.stride = options.stride;
  summary.grid = grid_for(options, points.voxel_size);
  summary.batches = points.batch.cols == 0 ? 1 : 0;
  if (count == 0) return {set};
  auto* unsorted = context.template temporary<Voxel>(count);
  const Quantiser quantiser = quantiser_for(points, options, summary.grid, unsorted);
  with_map_kernels(context, [&](const auto& kernels) {
    for (const Bounds& part : kernels.quantise(quantiser)) set->bounds.add(part);
  });
  if (set->bounds.fault != Fault::none) refuse_point(set->bounds, points.voxel_size, summary.grid);

  const auto [voxels, voxel_of_point] = context.template borrowed<Voxel, int>(
      "quintet::conv::coordinates", set->memory, count, count);
  set->voxels = voxels;
  summary.voxels = &voxels->batch;
  summary.voxel_of_point = voxel_of_point;
  summary.skipped_points = set->bounds.skipped_points;
  if (summary.skipped_points > 0) clear_voxel_of_point(context.exec, voxel_of_point, count);
  if (summary.skipped_points == count) {
    fence(context.exec, "quintet::conv::skip_points");
    return {set};
  }

  summary.batches = Index{set->bounds.high.batch} + 1;
  const SortedPoints sorted = sort_by_voxel(context, unsorted, count, set->bounds);
  const DistinctVoxels found = number_voxels(context, sorted, voxels, voxel_of_point);
  summary.size = found.part_starts.back();
  const auto longest = static_cast<int>(sorted.count - summary.size + 1);
  return {set,
          {summary.size, found.numbering.starts, sorted.count, sorted.points,
           options.max_points > 0 ? min(options.max_points, longest) : longest}};
}

}  // namespace

VoxelSummary summarise(const VoxelSet* set) {
  return set == nullptr ? VoxelSummary() : set->summary;
}

template <class Exec>
std::shared_ptr<const VoxelSet> find_voxels(const Exec& exec, const Points& points,
                                            const VoxelOptions& options) {
  return public_call("quintet::conv::coordinates", [&] {
    require_valid(options);
    require_points(exec, points);
    Context<Exec> context(exec, resolve_backend<Exec>(Family::conv, options.backend),
                          options.workspace, nullptr);
    return voxelise(context, points, options).set;
  });
}

template <class Exec, class Scalar>
void reduce_voxels(
    const Exec& exec, const Points& points, const DenseArray<const Scalar>& features,
    const VoxelOptions& options,
    const std::function<DenseArray<Scalar>(std::shared_ptr<const VoxelSet>)>& allocate) {
  public_call("quintet::conv::voxelize", [&] {
    require_valid(options);
    require_points(exec, points);
    if (features.rows != points.rows) {
      throw ShapeError("there are ", points.rows, " points, but features for ", features.rows);
    }
    require_on_device(exec, features, "the features");
    Context<Exec> context(exec, resolve_backend<Exec>(Family::conv, options.backend),
                          options.workspace, nullptr);
    const Voxelised found = voxelise(context, points, options);
    reduce_rows(context, "quintet::conv::reduce_points", found.points, features, options.reduction,
                allocate(found.set));
    fence(exec, "quintet::conv::voxelize");
  });
}

#define QUINTET_INSTANTIATE(Exec)                                                  \
  template std::shared_ptr<const VoxelSet> find_voxels(const Exec&, const Points&, \
                                                       const VoxelOptions&);
QUINTET_FOR_SPACE(QUINTET_INSTANTIATE)
#undef QUINTET_INSTANTIATE

#define QUINTET_INSTANTIATE(Exec, Scalar)                                               \
  template void reduce_voxels(                                                          \
      const Exec&, const Points&, const DenseArray<const Scalar>&, const VoxelOptions&, \
      const std::function<DenseArray<Scalar>(std::shared_ptr<const VoxelSet>)>&);
QUINTET_FOR_SPACE_FEATURE(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::conv
