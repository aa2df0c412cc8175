// Voxelisation: quantise the points, radix-sort them by voxel key, and keep each distinct voxel.
#include "conv/voxel_set.hpp"

#include <cmath>
#include <ostream>

#include "conv/map_kernels.hpp"
#include "conv/types.hpp"
#include "primitives/sort.hpp"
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
  require_positive("stride", options.stride);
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

[[noreturn]] void refuse_point(const Bounds& bounds, const VoxelSize& voxel_size) {
  const std::string point = concat("point ", bounds.faulty_point, ", counted from 0, ");
  if (bounds.fault == Fault::not_finite) {
    throw ArgumentError(point.c_str(), "is not finite; skip_non_finite leaves such points out");
  }
  if (bounds.fault == Fault::negative_batch)
    throw ArgumentError(point.c_str(), "has a negative batch");
  throw OverflowError(point.c_str(), "is so far out that, with a voxel size of ", voxel_size,
                      ", its voxel does not fit an int");
}

/// A key that leaves no room for the point's index is sorted in parts, from its lowest bits.
/// Skipped points get a key past every cell, so they come last, beyond the count of the result.
template <class Exec>
SortedPoints sort_points(Context<Exec>& context, const Voxel* voxels, Index count,
                         const Bounds& bounds) {
  const KeyFormat format = key_format(corner_of(bounds.low), corner_of(bounds.high));
  const int key_bits = bits_for(format.cells + (bounds.skipped_points > 0 ? 1 : 0));
  const int part_bits = min(key_bits, 64 - SortKeys(1, count).index_bits());
  const Index part_range = Index{1} << part_bits;
  const SortKeys packing(part_range, count);
  SortedIndices sorted = {nullptr, packing.index_bits()};
  for (int shift = 0; shift == 0 || shift < key_bits; shift += max(part_bits, 1)) {
    auto* keys = context.template temporary<std::uint64_t>(count);
    for_each(
        context.exec, "quintet::conv::pack_keys", count, KOKKOS_LAMBDA(Index i) {
          const Index point = sorted.words == nullptr ? i : sorted.at(i);
          const Voxel voxel = voxels[point];
          const Key key = voxel.batch == skipped_batch ? format.cells : format.key(voxel);
          keys[i] = packing.pack(key >> shift & (part_range - 1), point);
        });
    sorted.words = radix_sort(context, packing, keys, count);
  }
  return {sorted, count - bounds.skipped_points, voxels, format, part_bits == key_bits};
}

template <class Exec>
void clear_voxel_of_point(const Exec& exec, int* voxel_of_point, Index count) {
  for_each(
      exec, "quintet::conv::skip_points", count,
      KOKKOS_LAMBDA(Index point) { voxel_of_point[point] = -1; });
}

struct Voxelised {
  std::shared_ptr<VoxelSet> set;
  std::optional<SortedPoints> sorted = std::nullopt;  // in temporaries, if there are voxels
  const int* starts = nullptr;                        // of each voxel's points among those
};

template <class Exec>
Voxelised voxelise(Context<Exec>& context, const Points& points, const PerAxis& stride,
                   bool skips_non_finite) {
  const Index count = points.rows;
  const auto set = std::make_shared<VoxelSet>(VoxelSet{
      .summary = {.points = count, .stride = stride}, .device = Device<Exec>::id(context.exec)});
  if (count == 0) return {set};
  auto* unsorted = context.template temporary<Voxel>(count);
  const MapKernels<Exec> kernels(context);
  const Quantiser quantiser = {points, stride.x, stride.y, stride.z, skips_non_finite, unsorted};
  for (const Bounds& part :
       kernels.visit([&](const auto& any) { return any.quantise(quantiser); })) {
    set->bounds.add(part);
  }
  if (set->bounds.fault != Fault::none) refuse_point(set->bounds, points.voxel_size);

  const auto [voxels, voxel_of_point] = context.template borrowed<Voxel, int>(
      "quintet::conv::coordinates", set->memory, count, count);
  set->voxels = voxels;
  set->summary.voxels = &voxels->batch;
  set->summary.voxel_of_point = voxel_of_point;
  set->summary.skipped_points = set->bounds.skipped_points;
  if (set->bounds.skipped_points > 0) clear_voxel_of_point(context.exec, voxel_of_point, count);
  if (set->bounds.skipped_points == count) return {set};

  const SortedPoints sorted = sort_points(context, unsorted, count, set->bounds);
  auto* starts = context.template temporary<int>(count + 1);
  const Numbering numbering = {sorted, voxels, voxel_of_point, starts};
  set->summary.size = kernels.visit([&](const auto& any) { return any.number_voxels(numbering); });
  return {set, sorted, starts};
}

/// Adds up in the points' own order, so that the result is the same on every run.
template <class Exec, class Scalar>
void write_means(const Exec& exec, const SortedPoints& sorted, const int* starts,
                 const DenseArray<const Scalar>& features, const DenseArray<Scalar>& means) {
  for_each(
      exec, "quintet::conv::average", means.rows * means.cols, KOKKOS_LAMBDA(Index item) {
        const Index voxel = item / means.cols;
        const Scalar* channel = features.data + item % means.cols * features.col_stride;
        double sum = 0;
        for (int i = starts[voxel]; i < starts[voxel + 1]; ++i) {
          sum += static_cast<float>(channel[sorted.points.at(i) * features.row_stride]);
        }
        means.data[voxel * means.row_stride + item % means.cols * means.col_stride] =
            static_cast<Scalar>(static_cast<float>(sum / (starts[voxel + 1] - starts[voxel])));
      });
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
    return voxelise(context, points, options.stride, options.skip_non_finite).set;
  });
}

template <class Exec, class Scalar>
void average_voxels(
    const Exec& exec, const Points& points, const DenseArray<const Scalar>& features,
    const VoxelOptions& options,
    const std::function<DenseArray<Scalar>(std::shared_ptr<const VoxelSet>)>& allocate_means) {
  public_call("quintet::conv::voxelize", [&] {
    require_valid(options);
    require_points(exec, points);
    if (features.rows != points.rows) {
      throw ShapeError("there are ", points.rows, " points, but features for ", features.rows);
    }
    require_on_device(exec, features, "the features");
    Context<Exec> context(exec, resolve_backend<Exec>(Family::conv, options.backend),
                          options.workspace, nullptr);
    const Voxelised found = voxelise(context, points, options.stride, options.skip_non_finite);
    const DenseArray<Scalar> means = allocate_means(found.set);
    if (found.sorted) write_means(exec, *found.sorted, found.starts, features, means);
    fence(exec, "quintet::conv::voxelize");
  });
}

template <class Exec>
std::shared_ptr<const VoxelSet> coarsen(Context<Exec>& context, const VoxelSet& finer,
                                        const PerAxis& stride) {
  constexpr Index pitch = sizeof(Voxel) / sizeof(int);
  const int* fields = finer.summary.voxels;
  const Points points = {
      finer.size() == 0 ? nullptr : fields + 1, PointType::int32, finer.size(), 3, pitch, 1,
      {fields, finer.size(), 1, pitch, 0}};
  return voxelise(context, points, stride, false).set;
}

#define QUINTET_INSTANTIATE_MEANS(Exec, Scalar)                                         \
  template void average_voxels(                                                         \
      const Exec&, const Points&, const DenseArray<const Scalar>&, const VoxelOptions&, \
      const std::function<DenseArray<Scalar>(std::shared_ptr<const VoxelSet>)>&);
#define QUINTET_INSTANTIATE(Exec)                                                   \
  template std::shared_ptr<const VoxelSet> find_voxels(const Exec&, const Points&,  \
                                                       const VoxelOptions&);        \
  template std::shared_ptr<const VoxelSet> coarsen(Context<Exec>&, const VoxelSet&, \
                                                   const PerAxis&);                 \
  QUINTET_INSTANTIATE_MEANS(Exec, float)
QUINTET_FOR_SPACE(QUINTET_INSTANTIATE)
QUINTET_FOR_16_BIT(QUINTET_INSTANTIATE_MEANS)

}  // namespace quintet::detail::conv
