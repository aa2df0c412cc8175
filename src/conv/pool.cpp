// Pooling over a map's windows and over whole batches, and the conversion to a dense tensor.
#include <quintet/pool.hpp>

#include "conv/operands.hpp"
#include "conv/reduce_rows.hpp"
#include "conv/types.hpp"
#include "runtime/public_call.hpp"

namespace quintet::detail::conv {
namespace {

/// Calls visit(input row) for an output's inputs, in their order.
template <class Visit>
KOKKOS_INLINE_FUNCTION void for_each_input(const MapEntries& entries, Index row,
                                           const Visit& visit) {
  for (int z_group = 0, end = entries.z_groups.count(); z_group < end; ++z_group) {
    const MapEntry entry = entries.entry(z_group, row);
    const auto first = static_cast<int>(entry >> z_group_taps);
    for (int i = 0; i < popcount(entry & hit_bits); ++i) visit(first + i);
  }
}

template <class Scalar>
struct PoolWindow {
  MapEntries entries;
  DenseArray<const Scalar> input;
  DenseArray<Scalar> output;
  Reduction reduction;

  KOKKOS_FUNCTION void operator()(Index item) const {
    const Index row = item / output.cols;
    const Index channel = item - row * output.cols;
    Reducer<float> reducer = {reduction};
    for_each_input(entries, row, [&](int from) {
      reducer.add(static_cast<float>(element(input, from, channel)));
    });
    element(output, row, channel) = static_cast<Scalar>(reducer.result());
  }
};

/// An input collects its shares from the outputs that read it.
template <class Scalar>
struct CollectShares {
  MapEntries entries;
  MapEntries transposed;
  DenseArray<const Scalar> input;
  DenseArray<const Scalar> output;
  DenseArray<const Scalar> gradient;
  DenseArray<Scalar> result;
  Reduction reduction;

  KOKKOS_FUNCTION void operator()(Index item) const {
    const Index row = item / result.cols;
    const Index channel = item - row * result.cols;
    const auto at = [&](const DenseArray<const Scalar>& array, Index any) {
      return static_cast<float>(element(array, any, channel));
    };
    float sum = 0;
    for_each_input(transposed, row, [&](int reader) {
      float sharers = 0;
      bool has_share = reduction != Reduction::max || at(input, row) == at(output, reader);
      if (reduction == Reduction::mean || reduction == Reduction::first) {
        for_each_input(entries, reader, [&](int other) {
          ++sharers;
          has_share &= reduction == Reduction::mean || other >= row;
        });
      }
      if (has_share) sum += at(gradient, reader) / (reduction == Reduction::mean ? sharers : 1);
    });
    element(result, row, channel) = static_cast<Scalar>(sum);
  }
};

struct DenseSites {
  AnyView<void> view;

  template <class Scalar>
  KOKKOS_FUNCTION void store(Index site, const Scalar& value) const {
    if (view.is_float) {
      static_cast<float*>(view.data)[site] = static_cast<float>(value);
    } else {
      static_cast<Scalar*>(view.data)[site] = value;
    }
  }
};

/// The ranks are in the order of their strides, and merged where they are contiguous.
template <class Scalar>
struct ClearCell {
  DenseSites dense;

  KOKKOS_FUNCTION void operator()(Index item) const {
    Index site = 0;
    QUINTET_UNROLL
    for (int r = 0; r < AnyView<void>::most_ranks; ++r) {
      if (r >= dense.view.rank) continue;
      const Index rest = r + 1 == dense.view.rank ? 0 : item / dense.view.extents[r];
      site += (item - rest * dense.view.extents[r]) * dense.view.strides[r];
      item = rest;
    }
    dense.store(site, Scalar{});
  }
};

AnyView<void> in_memory_order(const AnyView<void>& view) {
  std::vector<std::pair<Index, Index>> ranks;
  ranks.reserve(view.rank);
  for (int r = 0; r < view.rank; ++r) ranks.emplace_back(view.strides[r], view.extents[r]);
  std::ranges::sort(ranks);
  AnyView<void> merged = {view.data, view.is_float};
  for (const auto& [stride, extent] : ranks) {
    const int last = merged.rank - 1;
    if (last >= 0 && (extent == 1 || stride == merged.strides[last] * merged.extents[last])) {
      merged.extents[last] *= extent;
    } else {
      merged.strides[merged.rank] = stride;
      merged.extents[merged.rank++] = extent;
    }
  }
  return merged;
}

template <class Exec, class Scalar>
const VoxelSet& voxels_of(const Exec& exec, const Tensor<const Scalar>& input) {
  require_voxels(exec, input.voxels, "input");
  require_tensor(exec, "the input", input, *input.voxels, input.features.cols);
  return *input.voxels;
}

template <class Exec>
const Map& pooling_map(const Exec& exec, const Map* given, Reduction reduction) {
  require_reduction(reduction);
  const Map& map = built_map(given);
  require_voxels(exec, map.summary.output.get(), "output");
  map.note_reader(exec);
  return map;
}

template <class Exec>
const int* find_batches(Context<Exec>& context, const VoxelSet& set) {
  auto* starts = context.template temporary<int>(set.summary.batches + 1);
  const Voxel* voxels = set.voxels;
  const Index size = set.size();
  for_each(
      context.exec, "quintet::conv::find_batches", set.summary.batches + 1,
      KOKKOS_LAMBDA(Index batch) {
        const auto is_earlier = [&](Index row) { return voxels[row].batch < batch; };
        starts[batch] = static_cast<int>(partition_point(0, size, is_earlier));
      });
  return starts;
}

template <class Scalar>
struct FillCell {
  DenseSites dense;
  const Voxel* voxels;
  PerAxis stride;
  DenseArray<const Scalar> features;

  KOKKOS_FUNCTION void operator()(Index item) const {
    const Index row = item / features.cols;
    const Index channel = item - row * features.cols;
    const Voxel voxel = voxels[row];
    const Index* strides = dense.view.strides;
    dense.store(voxel.batch * strides[0] + channel * strides[1] + voxel.x / stride.x * strides[2] +
                    voxel.y / stride.y * strides[3] + voxel.z / stride.z * strides[4],
                element(features, row, channel));
  }
};

}  // namespace

PerAxis grid_of(const VoxelSet* voxels) {
  if (voxels == nullptr) throw StateError("the input has no coordinates");
  if (voxels->summary.grid) return *voxels->summary.grid;
  throw ArgumentError("a dense tensor needs coordinates with a grid: give a range or a grid in ",
                      "the VoxelOptions that they come from");
}

template <class Exec, class Scalar>
void Pooling<Exec, Scalar>::forward(const Exec& exec, const Map* given, const Input& input,
                                    const Tensor<Scalar>& output, Reduction reduction) {
  constexpr const char* label = "quintet::conv::pool";
  public_call(label, [&] {
    const Map& map = pooling_map(exec, given, reduction);
    const Index channels = input.features.cols;
    require_operands(exec, map, {{}, channels, channels, {}}, input, output, {});
    for_each(exec, label, map.entries.rows * channels,
             PoolWindow<Scalar>{map.entries, input.features, output.features, reduction});
  });
}

template <class Exec, class Scalar>
void Pooling<Exec, Scalar>::backward(const Exec& exec, const Map* given, const Input& input,
                                     const Input& output, const Input& output_gradient,
                                     const Tensor<Scalar>& input_gradient, Reduction reduction) {
  constexpr const char* label = "quintet::conv::pool_backward";
  public_call(label, [&] {
    const Map& map = pooling_map(exec, given, reduction);
    const Index channels = input.features.cols;
    const DenseArray<Scalar>& result = input_gradient.features;
    if (input_gradient.voxels == nullptr)
      throw StateError("the input's gradient has no coordinates");
    require_gradients(exec, map, {{}, channels, channels, {}}, input, output_gradient,
                      {input_gradient});
    require_tensor(exec, "the output", output, *map.summary.output, channels);
    require_no_overlap("the input's gradient", result, "the output", output.features);
    Context<Exec> context(exec, resolve_backend<Exec>(Family::conv, map.backend), std::nullopt,
                          nullptr);
    for_each(
        exec, label, result.rows * channels,
        CollectShares<Scalar>{map.entries, kept_transpose(context, map).entries, input.features,
                              output.features, output_gradient.features, result, reduction});
  });
}

template <class Exec, class Scalar>
void Pooling<Exec, Scalar>::global(const Exec& exec, const Input& input,
                                   const DenseArray<Scalar>& output, Reduction reduction,
                                   const std::optional<Workspace>& workspace) {
  constexpr const char* label = "quintet::conv::global_pool";
  public_call(label, [&] {
    require_reduction(reduction);
    const VoxelSet& voxels = voxels_of(exec, input);
    Context<Exec> context(exec, Backend::generic, workspace, nullptr);
    reduce_rows(context, label, {output.rows, find_batches(context, voxels), voxels.size()},
                input.features, reduction, output);
    if (!workspace) fence(exec, label);
  });
}

template <class Exec, class Scalar>
void Pooling<Exec, Scalar>::to_dense(const Exec& exec, const Input& input,
                                     const AnyView<void>& dense) {
  constexpr const char* label = "quintet::conv::to_dense";
  public_call(label, [&] {
    const VoxelSet& voxels = voxels_of(exec, input);
    const PerAxis grid = grid_of(&voxels);
    const Index* extents = dense.extents;
    if (extents[0] < voxels.summary.batches || extents[1] != input.features.cols ||
        Axes{extents[2], extents[3], extents[4]} != axes_of(grid)) {
      throw ShapeError("the dense tensor has ", extents[0], " batches of ", extents[1],
                       " channels on a grid of ", extents[2], 'x', extents[3], 'x', extents[4],
                       ", but needs ", voxels.summary.batches, " of ", input.features.cols, " on ",
                       grid);
    }
    require_writable<Exec, Scalar>(exec, "the dense tensor", dense, {input.features});
    for_each(exec, label, extents[0] * extents[1] * extents[2] * extents[3] * extents[4],
             ClearCell<Scalar>{{in_memory_order(dense)}});
    for_each(exec, label, voxels.size() * input.features.cols,
             FillCell<Scalar>{{dense}, voxels.voxels, voxels.summary.stride, input.features});
  });
}

#define QUINTET_INSTANTIATE(Exec, Scalar) template struct Pooling<Exec, Scalar>;
QUINTET_FOR_SPACE_FEATURE(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::conv
