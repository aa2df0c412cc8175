// Builds a kernel map: lay out the kernel's taps, turn voxels into keys, search, and order the
// outputs into tiles.
#include "conv/map.hpp"

#include <algorithm>

#include "conv/map_kernels.hpp"
#include "instances.hpp"
#include "primitives/sort.hpp"
#include "runtime/public_call.hpp"

namespace quintet::detail::conv {
namespace {

std::atomic<std::uint64_t> maps_built = 0;

void require_valid(const MapOptions& options, bool has_output) {
  to_string(options.backend);
  require_positive("kernel_size", options.kernel_size);
  require_positive("stride", options.stride);
  require_positive("dilation", options.dilation);
  const auto [x, y, z] = options.kernel_size;
  if (static_cast<double>(x) * y * z > max_kernel_volume) {
    throw ArgumentError("kernel_size is ", options.kernel_size, ", but a kernel has at most ",
                        max_kernel_volume, " offsets");
  }
  if (has_output && options.stride != 1) {
    throw ArgumentError("stride is ", options.stride,
                        ", but must be 1 where the output's coordinates are given");
  }
  if (options.transposed && !has_output) {
    throw ArgumentError("a transposed map needs the coordinates of its output");
  }
}

/// Throws OverflowError unless each product fits an int.
PerAxis times(const PerAxis& a, const PerAxis& b, const char* what) {
  if (std::max({Index{a.x} * b.x, Index{a.y} * b.y, Index{a.z} * b.z}) > INT_MAX) {
    throw OverflowError(what, ", ", a, " times ", b, ", does not fit an int");
  }
  return {a.x * b.x, a.y * b.y, a.z * b.z};
}

/// Where a kernel's taps lie.
struct Geometry {
  ZGroups z_groups;
  int centre;  // the tap whose offset is zero
  /// Holds the inputs, and every tap of every output.
  KeyFormat format = {};
  KernelShifts shifts = {};
};

Geometry lay_out(const MapOptions& options, const VoxelSet& input, const VoxelSet& output) {
  const PerAxis size = options.kernel_size;
  const PerAxis step =
      times(options.dilation, options.transposed ? output.summary.stride : input.summary.stride,
            "the distance between offsets");
  const auto below = [&](int taps) { return options.transposed ? taps / 2 : (taps - 1) / 2; };
  const PerAxis under = {below(size.x), below(size.y), below(size.z)};
  const PerAxis over = {size.x - 1 - under.x, size.y - 1 - under.y, size.z - 1 - under.z};
  const PerAxis down = times(under, step, "the kernel's reach");
  const PerAxis up = times(over, step, "the kernel's reach");

  // A z-group's inputs are consecutive only if no others can lie between its taps.
  const int z_group_length = input.summary.stride.z % step.z == 0 ? z_group_taps : 1;
  Geometry geometry = {{size.x * size.y * size.z, size.z, z_group_length, options.transposed},
                       (under.x * size.y + under.y) * size.z + under.z};
  if (output.bounds.is_empty()) return geometry;

  Corner low = corner_of(output.bounds.low);
  Corner high = corner_of(output.bounds.high);
  const Corner lower = {0, down.x, down.y, down.z};
  const Corner higher = {0, up.x, up.y, up.z};
  for (int axis = 0; axis < 4; ++axis) {
    low[axis] = std::min(low[axis] - lower[axis], corner_of(input.bounds.low)[axis]);
    high[axis] = std::max(high[axis] + higher[axis], corner_of(input.bounds.high)[axis]);
  }
  const KeyFormat format = key_format(low, high);
  geometry.format = format;
  // An axis with one tap takes no step, which need not then fit a key.
  geometry.shifts =
      KernelShifts{.kernel_y = size.y,
                   .first = -(down.x * format.x_step + down.y * format.y_step + down.z),
                   .x = size.x > 1 ? step.x * format.x_step : 0,
                   .y = size.y > 1 ? step.y * format.y_step : 0,
                   .z = step.z};
  return geometry;
}

/// Also clears `counts`, which spares a launch.
template <class Exec>
void find_entries(Context<Exec>& context, const Geometry& geometry, const VoxelSet& input,
                  const VoxelSet& output, const MapEntries& entries, Index* counts) {
  const Index inputs = input.size();
  const Index outputs = &input == &output ? 0 : output.size();
  auto* keys = context.template temporary<Key>(inputs + outputs);
  Search search = {keys,
                   inputs,
                   keys + (outputs == 0 ? 0 : inputs),
                   entries,
                   geometry.shifts,
                   Search::blocks_of(inputs) * entries.z_groups.count(),
                   nullptr,
                   context.template temporary<int>(1)};
  search.chunks = context.template temporary<QueryChunk>(search.most_chunks());
  const KeyFormat format = geometry.format;
  const Voxel* from = input.voxels;
  const Voxel* to = output.voxels;
  for_each(
      context.exec, "quintet::conv::map_keys",
      max(inputs + outputs, Index{entries.z_groups.volume + 1}), KOKKOS_LAMBDA(Index i) {
        if (i < inputs + outputs) keys[i] = format.key(i < inputs ? from[i] : to[i - inputs]);
        if (i <= entries.z_groups.volume) counts[i] = 0;
        if (i == 0) *search.later_chunks = 0;
      });
  generic::search_backward(context.exec, search);
  MapKernels<Exec>(context).visit([&](const auto& kernels) { kernels.search_forward(search); });
}

/// Sorts the outputs by the mask of the taps at which they find an input, so that a tile has few
/// taps to visit. In a large kernel, several z-groups share their bits of the mask.
template <class Exec>
SortedIndices sort_by_mask(Context<Exec>& context, const MapEntries& entries) {
  const int z_groups = entries.z_groups.count();
  const int length = min(entries.z_groups.length, entries.z_groups.column_taps);
  const auto sharing = static_cast<int>(ceil_div(z_groups, word_bits / length));
  const SortKeys packing(Index{1} << ceil_div(z_groups, sharing) * length, entries.rows);
  auto* keys = context.template temporary<std::uint64_t>(entries.rows);
  for_each(
      context.exec, "quintet::conv::mask_keys", entries.rows, KOKKOS_LAMBDA(Index row) {
        std::uint32_t mask = 0;
        for (int z_group = 0, sharers = 0; z_group < z_groups; ++z_group, --sharers) {
          if (sharers == 0) {
            mask <<= length;
            sharers = sharing;
          }
          mask |= entries.at(z_group, row) & hit_bits;
        }
        // Sort by index in the Gray code, so that adjacent masks differ in one bit.
        for (int shift = 1; shift < word_bits; shift *= 2) mask ^= mask >> shift;
        keys[row] = packing.pack(mask, row);
      });
  return {radix_sort(context, packing, keys, entries.rows), packing.index_bits()};
}

template <class Exec>
void fill_map(Context<Exec>& context, const Geometry& geometry, Map& map) {
  const int volume = geometry.z_groups.volume;
  map.tiled.entries = map.entries;
  // A CPU takes one row at a time, and does best with them in their own order.
  const Index ordered = is_host<Exec> ? 0 : map.entries.rows;
  const Index z_groups = geometry.z_groups.count();
  std::tie(map.entries.words, map.tiled.entries.words, map.tiled.order, map.tiled.hits) =
      context.template borrowed<MapEntry, MapEntry, int, std::uint8_t>(
          "quintet::conv::map", map.memory, z_groups * map.entries.rows, z_groups * ordered,
          ordered, z_groups * map.tiled.tiles());
  auto* counts = context.template temporary<Index>(volume + 1);
  find_entries(context, geometry, *map.summary.input, *map.summary.output, map.entries, counts);
  if (is_host<Exec>) map.tiled.entries = map.entries;
  const SortedIndices sorted = is_host<Exec> ? SortedIndices() : sort_by_mask(context, map.entries);
  MapKernels<Exec>(context).visit(
      [&](const auto& kernels) { kernels.tile_entries(map.entries, sorted, map.tiled, counts); });
  map.features.pairs_at = fetch(context.exec, counts, volume + 1);
  map.features.tile_visits = map.features.pairs_at.back();
  map.features.pairs_at.pop_back();
}

template <class Exec>
void require_voxels(const Exec& exec, const VoxelSet* set, const char* side) {
  if (set == nullptr)
    throw StateError("the ", side,
                     "'s coordinates are empty: they were never built, or were moved from");
  if (set->device != Device<Exec>::id(exec)) {
    throw DeviceError("the ", side, "'s coordinates are on device ", set->device,
                      ", but the instance is on device ", Device<Exec>::id(exec));
  }
}

}  // namespace

const Map& built_map(const Map* map) {
  if (map == nullptr) throw StateError("the map is empty: it was never built, or was moved from");
  return *map;
}

const MapSummary& summarise(const Map* map) { return built_map(map).summary; }

std::size_t bytes_held(const Map* map) {
  const std::lock_guard lock(built_map(map).mutex);
  std::size_t bytes = map->memory.bytes + (map->positions ? map->positions->memory.bytes : 0);
  for (const auto& [padding, segments] : map->segments) bytes += segments.memory.bytes;
  return bytes;
}

template <class Exec>
std::shared_ptr<const Map> build_map(const Exec& exec, std::shared_ptr<const VoxelSet> input,
                                     const std::optional<std::shared_ptr<const VoxelSet>>& given,
                                     const MapOptions& options) {
  return public_call("quintet::conv::map", [&] {
    require_valid(options, given.has_value());
    require_voxels(exec, input.get(), "input");
    std::shared_ptr<const VoxelSet> output = given.value_or(input);
    require_voxels(exec, output.get(), "output");
    Context<Exec> context(exec, resolve_backend<Exec>(Family::conv, options.backend),
                          options.workspace, nullptr);
    if (options.stride != 1) {
      output = coarsen(context, *input,
                       times(input->summary.stride, options.stride, "the output's stride"));
    }
    const Geometry geometry = lay_out(options, *input, *output);

    auto map = std::make_shared<Map>();
    map->serial = ++maps_built;
    map->stream = Device<Exec>::stream(exec);
    map->entries = {geometry.z_groups, output->size()};
    map->features = MapFeatures{.inputs = input->size(),
                                .outputs = output->size(),
                                .z_groups = geometry.z_groups.count(),
                                .identity = input == output ? geometry.centre : absent,
                                .pairs_at = std::vector<Index>(geometry.z_groups.volume)};
    map->summary = {std::move(input), std::move(output), options, geometry.z_groups.volume, 0};
    map->summary.options.workspace.reset();  // the map may outlive it, or cross threads
    if (map->entries.rows > 0) fill_map(context, geometry, *map);
    map->summary.pairs = map->features.pairs();
    return map;
  });
}

template <class Exec>
void write_neighbours(const Exec& exec, const Map& map, int* table) {
  require_voxels(exec, map.summary.output.get(), "output");
  map.note_reader(exec);
  const MapEntries entries = map.entries;
  for_each(
      exec, "quintet::conv::neighbours", entries.z_groups.volume * entries.rows,
      KOKKOS_LAMBDA(Index i) {
        // offset_of is its own inverse, so it also gives the tap of an offset.
        table[i] = entries.input_at(entries.z_groups.offset_of(static_cast<int>(i / entries.rows)),
                                    i % entries.rows);
      });
}

#define QUINTET_INSTANTIATE(Exec)                                                \
  template std::shared_ptr<const Map> build_map(                                 \
      const Exec&, std::shared_ptr<const VoxelSet>,                              \
      const std::optional<std::shared_ptr<const VoxelSet>>&, const MapOptions&); \
  template void write_neighbours(const Exec&, const Map&, int*);
QUINTET_FOR_SPACE(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::conv
