// Builds a kernel map: keys, the search, and then the outputs' order.
#include "conv/map.hpp"

#include "conv/map_dispatch.hpp"
#include "conv/options.hpp"
#include "instances.hpp"
#include "primitives/sort.hpp"
#include "runtime/public_call.hpp"

namespace quintet::detail::conv {
namespace {

std::atomic<std::uint64_t> maps_built = 0;

/// Also clears `counts`, which spares a launch.
template <class Exec>
void find_links(Context<Exec>& context, const Geometry& geometry, const VoxelSet& input,
                const VoxelSet& output, const Links& links, Index* counts) {
  const Index inputs = input.size();
  const Index outputs = &input == &output ? 0 : output.size();
  auto* keys = context.template temporary<Key>(inputs + outputs);
  Search search = {keys,
                   inputs,
                   keys + (outputs == 0 ? 0 : inputs),
                   links,
                   geometry.shifts,
                   Search::blocks_of(inputs) * links.runs.count(),
                   nullptr,
                   context.template temporary<int>(1)};
  search.pieces = context.template temporary<SearchPiece>(search.most_pieces());
  const KeyFormat format = geometry.format;
  const Voxel* from = input.voxels;
  const Voxel* to = output.voxels;
  for_each(
      context.exec, "quintet::conv::map_keys", max(inputs + outputs, Index{links.runs.volume + 1}),
      KOKKOS_LAMBDA(Index i) {
        if (i < inputs + outputs) keys[i] = format.key(i < inputs ? from[i] : to[i - inputs]);
        if (i <= links.runs.volume) counts[i] = 0;
        if (i == 0) *search.later_pieces = 0;
      });
  generic::search_backward(context.exec, search);
  MapKernels<Exec>(context).visit([&](const auto& kernels) { kernels.search_forward(search); });
}

/// Sorts the outputs by the mask of the places at which they find an input, so that a tile has few
/// places to visit. In a large kernel, several runs share their bits of the mask.
template <class Exec>
SortedIndices sort_by_mask(Context<Exec>& context, const Links& links) {
  const int runs = links.runs.count();
  const int length = min(links.runs.length, links.runs.column_places);
  const auto sharing = static_cast<int>(ceil_div(runs, word_bits / length));
  const SortKeys packing(Index{1} << ceil_div(runs, sharing) * length, links.rows);
  auto* keys = context.template temporary<std::uint64_t>(links.rows);
  for_each(
      context.exec, "quintet::conv::mask_keys", links.rows, KOKKOS_LAMBDA(Index row) {
        std::uint32_t mask = 0;
        for (int run = 0, sharers = 0; run < runs; ++run, --sharers) {
          if (sharers == 0) {
            mask <<= length;
            sharers = sharing;
          }
          mask |= links.at(run, row) & hit_bits;
        }
        // Its rank in the Gray code, in which neighbours differ in one bit.
        for (int shift = 1; shift < word_bits; shift *= 2) mask ^= mask >> shift;
        keys[row] = packing.pack(mask, row);
      });
  return {radix_sort(context, packing, keys, links.rows), packing.index_bits()};
}

template <class Exec>
void fill_map(Context<Exec>& context, const Geometry& geometry, Map& map) {
  const int volume = geometry.runs.volume;
  map.tiled.links = map.links;
  // A processor takes one row at a time, and does best with them in their own order.
  const Index ordered = is_host<Exec> ? 0 : map.links.rows;
  const Index runs = geometry.runs.count();
  std::tie(map.links.words, map.tiled.links.words, map.tiled.order, map.tiled.hits) =
      context.template borrowed<Link, Link, int, std::uint8_t>(
          "quintet::conv::map", map.memory, runs * map.links.rows, runs * ordered, ordered,
          runs * map.tiled.tiles());
  auto* counts = context.template temporary<Index>(volume + 1);
  find_links(context, geometry, *map.summary.input, *map.summary.output, map.links, counts);
  if (is_host<Exec>) map.tiled.links = map.links;
  const SortedIndices sorted = is_host<Exec> ? SortedIndices() : sort_by_mask(context, map.links);
  MapKernels<Exec>(context).visit(
      [&](const auto& kernels) { kernels.tile_links(map.links, sorted, map.tiled, counts); });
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
  std::size_t bytes = map->memory.bytes + (map->ranks ? map->ranks->memory.bytes : 0);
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
    const Geometry geometry = lay_out(options, input->lattice(), output->lattice());

    const auto map = std::make_shared<Map>();
    map->serial = ++maps_built;
    map->stream = Device<Exec>::stream(exec);
    map->links = {geometry.runs, output->size()};
    map->features = MapFeatures{.inputs = input->size(),
                                .outputs = output->size(),
                                .runs = geometry.runs.count(),
                                .identity = input == output ? geometry.centre : absent,
                                .pairs_at = std::vector<Index>(geometry.runs.volume)};
    map->summary = {std::move(input), std::move(output), options, geometry.runs.volume, 0};
    map->summary.options.workspace.reset();  // which serves one thread, and need not last as long
    if (map->links.rows > 0) fill_map(context, geometry, *map);
    map->summary.pairs = map->features.pairs();
    return map;
  });
}

template <class Exec>
void write_neighbours(const Exec& exec, const Map& map, int* table) {
  require_voxels(exec, map.summary.output.get(), "output");
  map.note_reader(exec);
  const Links links = map.links;
  for_each(
      exec, "quintet::conv::neighbours", links.runs.volume * links.rows, KOKKOS_LAMBDA(Index i) {
        // Reversing is its own inverse, so this is also the place of an offset.
        table[i] =
            links.input_at(links.runs.offset_of(static_cast<int>(i / links.rows)), i % links.rows);
      });
}

#define QUINTET_INSTANTIATE(Exec)                                                \
  template std::shared_ptr<const Map> build_map(                                 \
      const Exec&, std::shared_ptr<const VoxelSet>,                              \
      const std::optional<std::shared_ptr<const VoxelSet>>&, const MapOptions&); \
  template void write_neighbours(const Exec&, const Map&, int*);
QUINTET_FOR_SPACE(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::conv
