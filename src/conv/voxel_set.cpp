// Points become voxels, which are sorted by key and told apart from their predecessors.
#include "conv/voxel_set.hpp"

#include "conv/options.hpp"
#include "conv/types.hpp"
#include "core/cuda_bridge.hpp"
#include "core/profiling.hpp"
#include "core/sort.hpp"

#ifdef KOKKOS_ENABLE_CUDA
#include "backends/cuda/conv/kernels.hpp"
#endif

namespace quintet::detail::conv {
namespace {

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
  if (!(points.voxel_size > 0) || std::isinf(points.voxel_size)) {
    throw ArgumentError("voxel_size is ", points.voxel_size, ", but must be positive and finite");
  }
  if (points.rows > 0) Device<Exec>::require_reachable(exec, points.data, "the points");
  require_on_device(exec, points.batch, "the batches");
}

[[noreturn]] void refuse_point(const Bounds& bounds, double voxel_size) {
  const std::string point = concat("point ", bounds.faulty_point, ", counted from 0, ");
  if (bounds.fault == Fault::not_finite) throw ArgumentError(point.c_str(), "is not finite");
  if (bounds.fault == Fault::negative_batch)
    throw ArgumentError(point.c_str(), "has a negative batch");
  throw OverflowError(point.c_str(), "is so far out that, with a voxel size of ", voxel_size,
                      ", its voxel does not fit an int");
}

/// Writes the bounds of each of a few parts, and returns them. Waits for the instance.
template <class Exec>
std::vector<Bounds> quantise_parts(Context<Exec>& context, const Quantiser& quantiser) {
  constexpr const char* label = "quintet::conv::quantise";
  const Exec& exec = context.exec;
  const Index count = quantiser.points.rows;
#ifdef KOKKOS_ENABLE_CUDA
  if constexpr (Device<Exec>::has_tuned_kernels) {
    if (context.backend == Backend::tuned) {
      const Index parts = smaller(ceil_div(count, 1024), Index{256});
      auto* bounds = context.template temporary<Bounds>(parts);
      run_cuda(exec, label, [&](cudaStream_t stream) {
        return cuda_backend::quantise(stream, quantiser, bounds, parts);
      });
      return fetch(exec, bounds, parts);
    }
  }
#endif
  const Index parts = std::min({count, Index{exec.concurrency()}, Index{8192}});
  auto* bounds = context.template temporary<Bounds>(parts);
  for_each(
      exec, label, parts, KOKKOS_LAMBDA(Index part) {
        bounds[part] = is_host<Exec>
                           ? quantiser.place(part * count / parts, (part + 1) * count / parts, 1)
                           : quantiser.place(part, count, parts);
      });
  return fetch(exec, bounds, parts);
}

/// The points in the order of their voxels, and otherwise in their own.
struct SortedPoints {
  const Voxel* voxels;  // by point
  KeyFormat format;
  SortKeys packing;
  const std::uint64_t* keys = nullptr;
  bool has_whole_keys = true;

  KOKKOS_FUNCTION Index point_at(Index i) const { return packing.index(keys[i]); }
  KOKKOS_FUNCTION Key key_at(Index i) const {
    return has_whole_keys ? packing.rank(keys[i]) : format.key(voxels[point_at(i)]);
  }
  KOKKOS_FUNCTION bool starts_voxel(Index i) const { return i == 0 || key_at(i) != key_at(i - 1); }
};

/// A key that leaves no room for the point's index is sorted in parts, from its lowest bits.
template <class Exec>
SortedPoints sort_points(Context<Exec>& context, const Voxel* voxels, Index count,
                         const KeyFormat& format) {
  const int key_bits = bits_for(format.cells);
  const int part_bits = smaller(key_bits, 64 - SortKeys(1, count).index_bits());
  const Index ranks = Index{1} << part_bits;
  SortedPoints sorted = {voxels, format, SortKeys(ranks, count), nullptr, part_bits == key_bits};
  for (int shift = 0; shift == 0 || shift < key_bits; shift += larger(part_bits, 1)) {
    auto* keys = context.template temporary<std::uint64_t>(count);
    for_each(
        context.exec, "quintet::conv::pack_keys", count, KOKKOS_LAMBDA(Index i) {
          const Index point = sorted.keys == nullptr ? i : sorted.point_at(i);
          keys[i] = sorted.packing.pack(format.key(voxels[point]) >> shift & (ranks - 1), point);
        });
    sorted.keys = sort_by_rank(context, sorted.packing, keys, count);
  }
  return sorted;
}

struct Voxelised {
  std::shared_ptr<VoxelSet> set;
  std::optional<SortedPoints> sorted = std::nullopt;  // in temporaries, if there are points
  const int* starts = nullptr;                        // of each voxel's points among those
};

template <class Exec>
Voxelised voxelise(Context<Exec>& context, const Points& points, const PerAxis& stride) {
  const Index count = points.rows;
  const auto set = std::make_shared<VoxelSet>(VoxelSet{
      .summary = {.points = count, .stride = stride}, .device = Device<Exec>::id(context.exec)});
  if (count == 0) return {set};
  auto* unsorted = context.template temporary<Voxel>(count);
  for (const Bounds& part :
       quantise_parts(context, {points, stride.x, stride.y, stride.z, unsorted})) {
    set->bounds.add(part);
  }
  if (set->bounds.fault != Fault::none) refuse_point(set->bounds, points.voxel_size);
  const SortedPoints sorted = sort_points(context, unsorted, count, key_format(set->bounds));

  Voxel* voxels = nullptr;
  int* voxel_of_point = nullptr;
  std::tie(voxels, voxel_of_point) = context.template borrowed<Voxel, int>(
      "quintet::conv::coordinates", set->memory, count, count);
  auto* starts = context.template temporary<int>(count + 1);
  set->summary.size = scan(
      context.exec, "quintet::conv::number_voxels", count,
      KOKKOS_LAMBDA(Index i) { return sorted.starts_voxel(i) ? 1 : 0; },
      KOKKOS_LAMBDA(Index i, Index earlier) {
        const bool is_first = i == count || sorted.starts_voxel(i);
        if (is_first) starts[earlier] = static_cast<int>(i);
        if (i == count) return;
        const Index point = sorted.point_at(i);
        if (is_first) voxels[earlier] = unsorted[point];
        voxel_of_point[point] = static_cast<int>(is_first ? earlier : earlier - 1);
      });
  set->voxels = voxels;
  set->summary.voxels = &voxels->batch;
  set->summary.voxel_of_point = voxel_of_point;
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
          sum += static_cast<float>(channel[sorted.point_at(i) * features.row_stride]);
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
  const Region region("quintet::conv::coordinates");
  require_valid(options);
  require_points(exec, points);
  Context<Exec> context(exec, resolve_backend<Exec>(options.backend), options.workspace, nullptr);
  return voxelise(context, points, options.stride).set;
}

template <class Exec, class Scalar>
void average_voxels(
    const Exec& exec, const Points& points, const DenseArray<const Scalar>& features,
    const VoxelOptions& options,
    const std::function<DenseArray<Scalar>(std::shared_ptr<const VoxelSet>)>& place_means) {
  const Region region("quintet::conv::voxelize");
  require_valid(options);
  require_points(exec, points);
  if (features.rows != points.rows) {
    throw ShapeError("there are ", points.rows, " points, but features for ", features.rows);
  }
  require_on_device(exec, features, "the features");
  Context<Exec> context(exec, resolve_backend<Exec>(options.backend), options.workspace, nullptr);
  const Voxelised found = voxelise(context, points, options.stride);
  const DenseArray<Scalar> means = place_means(found.set);
  if (found.sorted) write_means(exec, *found.sorted, found.starts, features, means);
  wait_for(exec, "quintet::conv::voxelize");
}

template <class Exec>
std::shared_ptr<const VoxelSet> coarsen(Context<Exec>& context, const VoxelSet& finer,
                                        const PerAxis& stride) {
  constexpr Index pitch = sizeof(Voxel) / sizeof(int);
  const int* fields = finer.summary.voxels;
  const Points points = {
      finer.size() == 0 ? nullptr : fields + 1, PointType::int32, finer.size(), 3, pitch, 1,
      {fields, finer.size(), 1, pitch, 0}};
  return voxelise(context, points, stride).set;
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
