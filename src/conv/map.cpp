// From options to maps: their outputs, their windows and their transposes.
#include "conv/map.hpp"

#include "conv/outputs.hpp"
#include "instances.hpp"
#include "primitives/parallel.hpp"
#include "runtime/public_call.hpp"

namespace quintet::detail::conv {
namespace {

constexpr const char* map_label = "quintet::conv::map";

std::atomic<std::uint64_t> maps_built = 0;

/// With no entries yet, unless it is the identity.
std::unique_ptr<Map> start_map(const VoxelsPtr& input, const VoxelsPtr& output,
                               const Window& window, Backend backend, const void* stream) {
  auto map = std::make_unique<Map>();
  map->summary = {input, output, window.size, window.volume(), 0};
  map->window = window;
  map->backend = backend;
  map->serial = ++maps_built;
  map->stream = stream;
  map->entries = map->tiled.entries = {window.z_groups(*input), output->size()};
  map->features = MapFeatures{.inputs = input->size(),
                              .outputs = output->size(),
                              .z_groups = map->entries.z_groups.count(),
                              .identity = input == output ? window.centre() : absent,
                              .pairs_at = std::vector<Index>(window.volume())};
  if (map->features.is_identity()) {
    map->summary.pairs = map->features.pairs_at.front() = output->size();
    map->features.tile_visits = map->tiled.tiles();
  }
  return map;
}

/// Whether its transpose has the same entries, with the offsets in reverse.
bool is_symmetric(const Map& map) {
  return map.summary.input == map.summary.output &&
         map.window.before == map.window.reversed().before;
}

std::unique_ptr<Map> start_transpose(const Map& map, const void* stream) {
  return start_map(map.summary.output, map.summary.input, map.window.reversed(), map.backend,
                   stream);
}

/// That of a symmetric map, which shares its memory.
std::unique_ptr<Map> mirror_of(const Map& map) {
  std::unique_ptr<Map> mirror = start_transpose(map, map.stream);
  const ZGroups z_groups = mirror->entries.z_groups;
  mirror->summary.pairs = map.summary.pairs;
  mirror->features = map.features;
  mirror->memory = map.memory;
  mirror->entries = map.entries;
  mirror->tiled = map.tiled;
  mirror->entries.z_groups = mirror->tiled.entries.z_groups = z_groups;
  return mirror;
}

template <class Exec>
std::unique_ptr<Map> build_transpose(Context<Exec>& context, const Map& map) {
  if (is_symmetric(map)) return mirror_of(map);
  map.note_reader(context.exec);
  std::unique_ptr<Map> transposed = start_transpose(map, Device<Exec>::stream(context.exec));
  fill_maps(context, {{transposed.get(), &map}});
  return transposed;
}

void keep_transpose(const Map& map, std::unique_ptr<Map> transposed) {
  transposed->owner = &map;
  map.transposed = std::move(transposed);
}

/// The output of each map of the chain.
template <class Exec>
std::vector<VoxelsPtr> find_outputs(Context<Exec>& context, VoxelsPtr voxels,
                                    const std::vector<MapOptions>& chain) {
  std::vector<VoxelsPtr> outputs;
  for (auto next = chain.begin(); next != chain.end();) {
    if (next->padding) {
      outputs.push_back(voxels = generate_outputs(context, *voxels, *next++));
      continue;
    }
    const auto end = std::find_if(next, chain.end(), [](const auto& any) { return any.padding; });
    std::vector<PerAxis> strides;
    for (auto options = next; options != end; ++options) {
      if (options->stride == 1) continue;
      strides.push_back(
          output_stride(*options, strides.empty() ? voxels->summary.stride : strides.back()));
    }
    std::vector<VoxelsPtr> levels;
    if (!strides.empty()) levels = coarsen(context, *voxels, strides);
    for (auto level = levels.begin(); next != end; ++next) {
      if (next->stride != 1) voxels = *level++;
      outputs.push_back(voxels);
    }
  }
  return outputs;
}

}  // namespace

const Map& built_map(const Map* map) {
  if (map == nullptr) throw StateError("the map is empty: it was never built, or was moved from");
  return *map;
}

const MapSummary& summarise(const Map* map) { return built_map(map).summary; }

// NOLINTNEXTLINE(misc-no-recursion): a kept transpose keeps none of its own
std::size_t bytes_held(const Map* map) {
  const std::lock_guard lock(built_map(map).mutex);
  const bool shares_entries = map->owner != nullptr && is_symmetric(*map);
  std::size_t bytes = (shares_entries ? 0 : map->memory.bytes) + map->pairs_memory.bytes +
                      (map->positions ? map->positions->memory.bytes : 0) +
                      (map->transposed ? bytes_held(map->transposed.get()) : 0);
  for (const auto& [padding, segments] : map->segments) bytes += segments.memory.bytes;
  return bytes;
}

MapPtr identity_map(const VoxelsPtr& voxels) {
  if (voxels == nullptr) throw StateError("the input has no coordinates");
  return start_map(voxels, voxels, Window(), Backend::automatic, nullptr);
}

template <class Exec>
std::vector<MapPtr> build_maps(const Exec& exec, const VoxelsPtr& input,
                               const std::optional<VoxelsPtr>& given,
                               const std::vector<MapOptions>& chain,
                               const std::optional<Workspace>& workspace) {
  return public_call(map_label, [&]() -> std::vector<MapPtr> {
    if (chain.empty()) return {};
    const Backend backend = chain.front().backend;
    for (const MapOptions& options : chain) {
      require_geometry(options, given.has_value());
      if (options.backend != backend) throw ArgumentError("the maps of a chain need one backend");
    }
    require_voxels(exec, input.get(), "input");
    if (given) require_voxels(exec, given->get(), "output");
    Context<Exec> context(exec, resolve_backend<Exec>(Family::conv, backend),
                          workspace ? workspace : chain.front().workspace, nullptr);
    const std::vector<VoxelsPtr> outputs =
        given ? std::vector{*given} : find_outputs(context, input, chain);

    std::vector<MapPtr> maps;
    std::vector<PendingMap> pending;
    const void* stream = Device<Exec>::stream(exec);
    for (std::size_t i = 0; i < chain.size(); ++i) {
      const VoxelsPtr& from = i == 0 ? input : outputs[i - 1];
      const Window window = window_of(chain[i], from->summary.stride, outputs[i]->summary.stride);
      std::unique_ptr<Map> map = start_map(from, outputs[i], window, backend, stream);
      pending.push_back({map.get()});
      if (chain[i].with_transposed && !is_symmetric(*map)) {
        std::unique_ptr<Map> transposed = start_transpose(*map, stream);
        pending.push_back({transposed.get(), map.get()});
        keep_transpose(*map, std::move(transposed));
      }
      maps.push_back(std::move(map));
    }
    fill_maps(context, pending);
    for (std::size_t i = 0; i < chain.size(); ++i) {
      if (chain[i].with_transposed) kept_transpose(context, *maps[i]);
    }
    return maps;
  });
}

template <class Exec>
const Map& kept_transpose(Context<Exec>& context, const Map& map) {
  const std::lock_guard lock(map.mutex);
  if (map.owner == nullptr && !map.transposed) keep_transpose(map, build_transpose(context, map));
  const Map& kept = map.owner != nullptr ? *map.owner : *map.transposed;
  kept.note_reader(context.exec);
  return kept;
}

template <class Exec>
MapPtr transposed_map(const Exec& exec, const MapPtr& given,
                      const std::optional<Workspace>& workspace) {
  return public_call(map_label, [&]() -> MapPtr {
    const Map& map = built_map(given.get());
    require_voxels(exec, map.summary.output.get(), "input");
    if (map.owner != nullptr) return {given, map.owner};
    if (const std::lock_guard lock(map.mutex); map.transposed) return {given, map.transposed.get()};
    Context<Exec> context(exec, resolve_backend<Exec>(Family::conv, map.backend), workspace,
                          nullptr);
    if (is_symmetric(map)) fence(exec, map_label);
    return build_transpose(context, map);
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

#define QUINTET_INSTANTIATE(Exec)                                                              \
  template std::vector<MapPtr> build_maps(                                                     \
      const Exec&, const VoxelsPtr&, const std::optional<VoxelsPtr>&,                          \
      const std::vector<MapOptions>&, const std::optional<Workspace>&);                        \
  template const Map& kept_transpose(Context<Exec>&, const Map&);                              \
  template MapPtr transposed_map(const Exec&, const MapPtr&, const std::optional<Workspace>&); \
  template void write_neighbours(const Exec&, const Map&, int*);
QUINTET_FOR_SPACE(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::conv
