// Each input names the outputs that it could have, and the distinct ones of those are kept.
#include "conv/outputs.hpp"

#include <numeric>

#include "conv/distinct_voxels.hpp"
#include "instances.hpp"

namespace quintet::detail::conv {

constexpr const char* outputs_label = "quintet::conv::coordinates";

template <class Integer>
KOKKOS_INLINE_FUNCTION Integer floor_div(Integer n, Integer divisor) {
  return n / divisor - (n % divisor < 0 ? 1 : 0);
}

/// Within the bounds that corner(axis, is_high) gives, and with the input's batches.
template <class CornerAt>
std::shared_ptr<VoxelSet> empty_set(const VoxelSet& input, const PerAxis& stride,
                                    const std::optional<PerAxis>& grid, const CornerAt& corner) {
  const auto set = std::make_shared<VoxelSet>();
  set->device = input.device;
  set->summary.stride = stride;
  set->summary.grid = grid;
  set->summary.batches = input.summary.batches;
  if (input.size() == 0) return set;
  const Axes low = per_axis([&](int axis) { return corner(axis, false); });
  const Axes high = per_axis([&](int axis) { return corner(axis, true); });
  if (low[0] > high[0] || low[1] > high[1] || low[2] > high[2]) return set;
  const auto voxel_at = [](int batch, const Axes& place) {
    const PerAxis checked = narrowed(place, "the outermost output");
    return Voxel{batch, checked.x, checked.y, checked.z};
  };
  set->bounds.low = voxel_at(input.bounds.low.batch, low);
  set->bounds.high = voxel_at(input.bounds.high.batch, high);
  return set;
}

Index bound_of(const VoxelSet& set, int axis, bool is_high) {
  return corner_of(is_high ? set.bounds.high : set.bounds.low)[axis + 1];
}

/// For keys that count in cells of `unit`, and so have fewer bits.
KeyFormat cell_format(const Bounds& bounds, const PerAxis& unit) {
  const auto cell_of = [&](const Voxel& voxel) {
    return Corner{voxel.batch, voxel.x / unit.x, voxel.y / unit.y, voxel.z / unit.z};
  };
  return key_format(cell_of(bounds.low), cell_of(bounds.high));
}

template <class Exec>
std::pair<Voxel*, int*> hold(Context<Exec>& context, VoxelSet& set, Index size, Index points) {
  const auto [voxels, voxel_of_point] =
      context.template borrowed<Voxel, int>(outputs_label, set.memory, size, points);
  set.voxels = voxels;
  set.summary.size = size;
  set.summary.voxels = size == 0 ? nullptr : &voxels->batch;
  set.summary.points = points;
  set.summary.voxel_of_point = voxel_of_point;
  return {voxels, voxel_of_point};
}

template <class Exec>
DistinctVoxels number_in_temporaries(Context<Exec>& context, const SortedPoints& sorted) {
  return number_voxels(context, sorted, context.template temporary<Voxel>(sorted.count),
                       context.template temporary<int>(sorted.count));
}

/// Coarser and coarser voxels, which are sorted together. Each level is a part.
struct Levels {
  static constexpr int most = 8;

  struct Level {
    Voxel stride;
    Voxel* voxels;
    int* parents;  // of the voxels of the level before
  };

  const Voxel* finest;
  int size;  // of those
  Level levels[most];

  KOKKOS_FUNCTION Level operator[](int wanted) const {
    Level found = levels[0];
    QUINTET_UNROLL
    for (int i = 1; i < most; ++i) found = i == wanted ? levels[i] : found;
    return found;
  }
};

template <class Exec>
void fill_levels(Context<Exec>& context, const VoxelSet& finest,
                 const std::vector<std::shared_ptr<VoxelSet>>& sets) {
  Levels levels = {finest.voxels, static_cast<int>(finest.size()), {}};
  Bounds all;
  for (std::size_t i = 0; i < sets.size(); ++i) {
    const PerAxis stride = sets[i]->summary.stride;
    levels.levels[i].stride = Voxel{1, stride.x, stride.y, stride.z};
    all.add(sets[i]->bounds);
  }
  const KeyFormat format = cell_format(all, sets.front()->summary.stride);
  const Index count = finest.size() * std::ssize(sets);
  auto* rounded = context.template temporary<Voxel>(count);
  const SortedPoints sorted = sort_points(
      context, count, format.cells * std::ssize(sets), {{}, count, rounded, levels.size, false},
      KOKKOS_LAMBDA(Index point) {
        const int level = static_cast<int>(point) / levels.size;
        const Voxel stride = levels[level].stride;
        const Voxel unit = levels.levels[0].stride;
        const Voxel fine = levels.finest[point - Index{level} * levels.size];
        const Voxel voxel = {fine.batch, floor_div(fine.x, stride.x) * stride.x,
                             floor_div(fine.y, stride.y) * stride.y,
                             floor_div(fine.z, stride.z) * stride.z};
        rounded[point] = voxel;
        return level * format.cells +
               format.key({voxel.batch, voxel.x / unit.x, voxel.y / unit.y, voxel.z / unit.z});
      });
  const DistinctVoxels found = number_in_temporaries(context, sorted);
  for (std::size_t i = 0; i < sets.size(); ++i) {
    std::tie(levels.levels[i].voxels, levels.levels[i].parents) =
        hold(context, *sets[i], found.part_starts[i + 1] - found.part_starts[i],
             i == 0 ? finest.size() : sets[i - 1]->size());
  }
  const Numbering numbering = found.numbering;
  for_each(
      context.exec, outputs_label, count, KOKKOS_LAMBDA(Index point) {
        const int number = static_cast<int>(point) / levels.size;
        const Levels::Level level = levels[number];
        const int* first = numbering.part_starts + number;
        const int row = numbering.voxel_of_point[point] - first[0];
        const Index child =
            number == 0 ? point : numbering.voxel_of_point[point - levels.size] - first[-1];
        // The points of one voxel all write the same.
        level.voxels[row] = rounded[point];
        level.parents[child] = row;
      });
}

/// Along one axis, the outputs whose window holds an input.
struct Reach {
  Index scale;
  Index before;
  Index step;
  Index stride;
  int taps;
  int most;   // that one input can have
  Index low;  // of all outputs, in cells
  Index high;

  /// Sets the cell of the `nth` of them, and returns whether there is one.
  KOKKOS_FUNCTION bool find(int input, int nth, int& cell) const {
    for (int tap = 0; tap < taps; ++tap) {
      const Index output = input * scale + before - tap * step;
      const Index at = output / stride;
      if (at * stride != output || nth-- > 0) continue;
      cell = static_cast<int>(at);
      return at >= low && at <= high;
    }
    return false;
  }
};

std::optional<PerAxis> output_grid(const std::optional<PerAxis>& grid, const MapOptions& options) {
  if (!grid) return std::nullopt;
  const PerAxis padding = options.padding.value_or(0);
  const Axes cells = per_axis([&](int axis) {
    const Index given = axes_of(*grid)[axis];
    const Index stride = axes_of(options.stride)[axis];
    const Index overhang =
        (axes_of(options.kernel_size)[axis] - 1) * axes_of(options.dilation)[axis] -
        2 * axes_of(padding)[axis];
    if (!options.transposed) return floor_div(given - 1 - overhang, stride) + 1;
    return (given - 1) * stride + overhang + 1 + axes_of(options.output_padding)[axis];
  });
  if (std::ranges::min(cells) < 1) {
    throw ShapeError("a kernel of ", options.kernel_size, " with a dilation of ", options.dilation,
                     " and a padding of ", padding, " leaves nothing of a grid of ", *grid);
  }
  return narrowed(cells, "the output's grid");
}

template <class Exec>
std::vector<std::shared_ptr<const VoxelSet>> coarsen(Context<Exec>& context, const VoxelSet& finest,
                                                     const std::vector<PerAxis>& strides) {
  std::vector<std::shared_ptr<const VoxelSet>> all;
  // One sort takes as many levels as its keys and indices surely have room for.
  const Index size = max(finest.size(), Index{1});
  auto cells = static_cast<double>(finest.summary.batches);
  for (int axis = 0; axis < 3; ++axis) {
    cells *= static_cast<double>(bound_of(finest, axis, true) - bound_of(finest, axis, false) +
                                 axes_of(strides.back())[axis]);
  }
  const Index together = cells < 0x1p58 ? min(Index{Levels::most}, max_cloud_size / size) : 1;
  for (Index first = 0; first < std::ssize(strides); first += together) {
    const VoxelSet& finer = first == 0 ? finest : *all.back();
    std::vector<std::shared_ptr<VoxelSet>> sets;
    for (Index i = first; i < min(first + together, Index{std::ssize(strides)}); ++i) {
      const Axes stride = axes_of(strides[i]);
      std::optional<PerAxis> grid = finer.summary.grid;
      const auto cells_along = [&](int axis) {
        return ceil_div(axes_of(*grid)[axis] * axes_of(finer.summary.stride)[axis], stride[axis]);
      };
      if (grid) grid = narrowed(per_axis(cells_along), "the output's grid");
      sets.push_back(empty_set(finer, strides[i], grid, [&](int axis, bool is_high) {
        return floor_div(bound_of(finer, axis, is_high), stride[axis]) * stride[axis];
      }));
    }
    if (finer.size() > 0) fill_levels(context, finer, sets);
    all.insert(all.end(), sets.begin(), sets.end());
  }
  return all;
}

template <class Exec>
std::shared_ptr<const VoxelSet> generate_outputs(Context<Exec>& context, const VoxelSet& input,
                                                 const MapOptions& options) {
  const PerAxis stride = output_stride(options, input.summary.stride);
  const Window window = window_of(options, input.summary.stride, stride);
  const std::optional<PerAxis> grid = output_grid(input.summary.grid, options);
  const auto reach_along = [&](int axis) {
    const Index span = window.before[axis] + window.after(axis);
    Reach reach = {window.input_scale[axis],
                   window.before[axis],
                   window.step[axis],
                   axes_of(stride)[axis],
                   static_cast<int>(axes_of(window.size)[axis]),
                   0,
                   0,
                   0};
    const Index period = reach.stride / std::gcd(reach.step, reach.stride);  // in taps
    reach.most = static_cast<int>(ceil_div(reach.taps, period));
    const auto farthest = [&](bool is_high) {
      return bound_of(input, axis, is_high) * reach.scale + reach.before;
    };
    reach.low = -floor_div(span - farthest(false), reach.stride);
    reach.high = floor_div(farthest(true), reach.stride);
    if (grid) reach.low = max(reach.low, Index{0});
    if (grid) reach.high = min(reach.high, axes_of(*grid)[axis] - 1);
    return reach;
  };
  const Reach reaches[] = {reach_along(0), reach_along(1), reach_along(2)};
  const auto set = empty_set(input, stride, grid, [&](int axis, bool is_high) {
    return (is_high ? reaches[axis].high : reaches[axis].low) * reaches[axis].stride;
  });
  if (set->bounds.is_empty()) return set;

  // The last candidate is no output, so those that are none always form the last voxel.
  const int each = reaches[0].most * reaches[1].most * reaches[2].most;
  const Index count = input.size() * each + 1;
  if (count > max_cloud_size) {
    throw OverflowError("each of ", input.size(), " inputs may reach ", each,
                        " outputs, but together they may reach fewer than ", max_cloud_size);
  }
  const KeyFormat format = cell_format(set->bounds, stride);
  const Voxel* inputs = input.voxels;
  auto* candidates = context.template temporary<Voxel>(count);
  const SortedPoints sorted = sort_points(
      context, count, format.cells + 1, {{}, count, candidates, static_cast<int>(count), false},
      KOKKOS_LAMBDA(Index point) {
        const int nth = static_cast<int>(point) % each;
        const int column = nth / reaches[2].most;
        Voxel cell = point + 1 < count ? inputs[static_cast<int>(point) / each] : Voxel{};
        const bool exists = point + 1 < count &&
                            reaches[0].find(cell.x, column / reaches[1].most, cell.x) &&
                            reaches[1].find(cell.y, column % reaches[1].most, cell.y) &&
                            reaches[2].find(cell.z, nth % reaches[2].most, cell.z);
        candidates[point] =
            exists ? Voxel{cell.batch, cell.x * stride.x, cell.y * stride.y, cell.z * stride.z}
                   : Voxel{skipped_batch, 0, 0, 0};
        return exists ? format.key(cell) : format.cells;
      });
  const DistinctVoxels found = number_in_temporaries(context, sorted);
  const Index size = found.part_starts.back() - 1;
  copy<Exec, Voxel>(context.exec, outputs_label, size, found.numbering.voxels,
                    hold(context, *set, size, 0).first);
  if (size == 0) set->bounds = Bounds();
  return set;
}

#define QUINTET_INSTANTIATE(Exec)                                                                \
  template std::vector<std::shared_ptr<const VoxelSet>> coarsen(Context<Exec>&, const VoxelSet&, \
                                                                const std::vector<PerAxis>&);    \
  template std::shared_ptr<const VoxelSet> generate_outputs(Context<Exec>&, const VoxelSet&,     \
                                                            const MapOptions&);
QUINTET_FOR_SPACE(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::conv
