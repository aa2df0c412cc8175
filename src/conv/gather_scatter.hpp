// Minuet's gather, GEMM and scatter (Yang et al., EuroSys 2024): copy each tap's input rows
// together, multiply them by its weights, and sum the products by output. The identity tap of a
// submanifold layer skips the gather.
#pragma once

#include <mutex>
#include <numeric>
#include <string>
#include <vector>

#include "conv/fused.hpp"
#include "conv/gather_scatter_kernels.hpp"
#include "conv/operands.hpp"
#include "conv/segments.hpp"
#include "conv/weights.hpp"
#include "model/rank.hpp"

namespace quintet::detail::conv {

inline constexpr const char* segments_label = "quintet::conv::segments";

template <class Exec, class T>
void send(const Exec& exec, const std::vector<T>& values, T* to) {
  upload(exec, DeviceSpan<T, typename Exec::memory_space>(to, values.size()),
         [&](std::size_t i) { return values[i]; });
}

template <class Exec>
PairPositions number_pairs(Context<Exec>& context, const Map& map) {
  const MapEntries entries = map.entries;
  const Index inputs = map.features.inputs;
  const int volume = entries.z_groups.volume;
  std::vector<Index> earlier(volume);
  std::exclusive_scan(map.features.pairs_at.begin(), map.features.pairs_at.end(), earlier.begin(),
                      Index{0});
  auto* pairs_before = context.template temporary<Index>(volume);
  send(context.exec, earlier, pairs_before);

  Block memory;
  int* of_inputs = nullptr;
  int* of_outputs = nullptr;
  std::tie(of_inputs, of_outputs) = context.template borrowed<int, int>(
      segments_label, memory, volume * inputs, volume * entries.rows);
  fill(context.exec, segments_label, volume * inputs, of_inputs, int{absent});
  const Index count = volume * entries.rows;
  scan(
      context.exec, segments_label, count,
      KOKKOS_LAMBDA(Index i) {
        const auto tap = static_cast<int>(i / entries.rows);
        return entries.input_at(tap, i % entries.rows) == absent ? 0 : 1;
      },
      KOKKOS_LAMBDA(Index i, Index pair) {
        if (i == count) return;
        const auto tap = static_cast<int>(i / entries.rows);
        const int input = entries.input_at(tap, i % entries.rows);
        const auto position = static_cast<int>(pair - pairs_before[tap]);
        of_outputs[i] = input == absent ? absent : position;
        if (input != absent) of_inputs[tap * inputs + input] = position;
      });
  return {of_inputs, of_outputs, memory};
}

/// Builds them on first use, which may wait for the instance.
template <class Exec>
const Segments& segments_of(Context<Exec>& context, const Map& map, int padding_percent) {
  const std::lock_guard lock(map.mutex);
  if (const auto found = map.segments.find(padding_percent); found != map.segments.end()) {
    return found->second;
  }
  Segments segments = {group_taps(map.features, padding_percent)};
  if (const std::vector<Segment>& list = segments.grouping.segments; !list.empty()) {
    if (!map.positions) map.positions = number_pairs(context, map);
    segments.positions = &*map.positions;
    const auto [on_device] =
        context.template borrowed<Segment>(segments_label, segments.memory, std::ssize(list));
    send(context.exec, list, on_device);
    segments.list = on_device;
  }
  return map.segments.emplace(padding_percent, std::move(segments)).first->second;
}

inline std::vector<int> allowed_tiles(int forced, Index vectors) {
  if (forced != 0) return {forced};
  std::vector<int> tiles = {tile_sizes.begin(), tile_sizes.end()};
  std::erase_if(tiles, [&](int tile) { return tile > 1 && tile > vectors; });
  return tiles;
}

/// The largest allowed tile that is at most `ratio` times the threads that then share a row, and
/// that leaves a GPU enough threads.
inline int default_tile(int forced, Index rows, Index vectors, int ratio,
                        const DeviceProfile& profile) {
  constexpr Index threads_per_multiprocessor = 512;
  const Index least_threads =
      profile.lanes > 1 ? profile.processors * threads_per_multiprocessor : 0;
  const std::vector<int> tiles = allowed_tiles(forced, vectors);
  int best = tiles.front();
  for (const int tile : tiles) {
    if (Index{tile} * tile <= ratio * vectors && rows * vectors / tile >= least_threads)
      best = tile;
  }
  return best;
}

struct GatherScatter {
  static constexpr ConvAlgorithm id = ConvAlgorithm::gather_scatter;
  static constexpr const char* name = "gather_scatter";

  /// It is seldom faster than fused, so only a measurement may choose it.
  static bool applies(const ConvOptions& options) { return options.autotune; }

  static std::vector<Parameter> parameters(const LayerFeatures& layer, const ConvOptions& options) {
    // The generic products take one segment at a time, and gain nothing from padding.
    std::vector<int> paddings =
        layer.backend == Backend::tuned ? std::vector{2, 10, 30, 1000} : std::vector{0};
    if (options.padding_percent) paddings = {*options.padding_percent};
    return {{"padding_percent", &Choice::padding_percent, paddings},
            {"gather_tile", &Choice::gather_tile,
             allowed_tiles(options.gather_tile, layer.input_vectors())},
            {"scatter_tile", &Choice::scatter_tile,
             allowed_tiles(options.scatter_tile, layer.product_vectors())}};
  }

  /// The constants summarise a model that was fitted to these kernels on an H100 and a Xeon, for 16
  /// to 256 channels and from 6,000 to a million voxels.
  static Choice default_choice(const Problem& problem, const ConvOptions& options) {
    const auto& [map, layer, profile] = problem;
    // While buffers that pad every tap to the full are below this size, one batched GEMM is faster
    // than several with less padding.
    constexpr Index small_buffer_bytes = 100'000'000;
    const bool is_small = map.volume() * map.outputs * pair_bytes(layer) < small_buffer_bytes;
    const int padding = layer.backend != Backend::tuned ? 0 : is_small ? 1000 : 30;
    const bool is_gpu = profile.lanes > 1;
    return {id,
            default_tile(options.gather_tile, map.inputs, layer.input_vectors(), is_gpu ? 1 : 8,
                         profile),
            default_tile(options.scatter_tile, map.outputs, layer.product_vectors(), is_gpu ? 2 : 4,
                         profile),
            options.padding_percent.value_or(padding)};
  }

  /// Fused's multiplications, plus the bytes and launches of the buffers. So it is worth timing
  /// wherever the buffers alone take less time than fused.
  static model::Candidate cost(const Problem& problem, const Choice& choice) {
    const MapFeatures& map = problem.map;
    const LayerFeatures& layer = problem.layer;
    const Grouping grouping = group_taps(map, choice.padding_percent);
    const bool is_batched = layer.backend == Backend::tuned;
    const Index identity_rows = map.identity == absent ? 0 : map.outputs;
    const Index bytes =
        grouping.rows * pair_bytes(layer) + identity_rows * layer.product_vectors() * vector_bytes;
    const Index gemms = is_batched ? std::ssize(grouping.groups) : std::ssize(grouping.segments);
    // No profile has this name, so it gets typical costs. Each buffer is written and then read.
    const model::Work buffers = {.kernel = "conv/buffers",
                                 .bytes = 2 * model::real(bytes),
                                 .launches = model::real(gemms + 2)};
    std::string shape = concat("tiles ", choice.gather_tile, '/', choice.scatter_tile);
    if (is_batched) shape += concat(", padding ", choice.padding_percent, '%');
    return {name,
            shape,
            {fused_work(problem, layer.block_tiles > 0 ? tile_rows : 0), buffers},
            {},
            static_cast<std::size_t>(bytes)};
  }

  static std::string layout(const Problem& problem, const Choice& choice) {
    const Grouping grouping = group_taps(problem.map, choice.padding_percent);
    std::string text = concat(name_of(problem.layer.arithmetic), ", ", grouping.rows,
                              " gathered rows of ", grouping.segments.size(), " offsets, tiles of ",
                              choice.gather_tile, " and ", choice.scatter_tile, " vectors");
    if (problem.layer.backend == Backend::tuned) {
      text += concat(", in ", grouping.groups.size(), " groups");
    }
    return text;
  }

  template <class Exec>
  static void prepare(const Exec& exec, Backend backend, const Workspace& workspace, const Map& map,
                      const Choice& choice) {
    Context<Exec> context(exec, backend, workspace, nullptr);
    segments_of(context, map, choice.padding_percent);
  }

  template <class Exec, class Scalar>
  static void run(Context<Exec>& context, const LoadedWeights<Exec, Scalar>& weights,
                  const Map& map, const Choice& choice, const DenseArray<const Scalar>& features,
                  const Results<Scalar>& results) {
    const Index depth = weights.padded.inputs;
    const Segments& segments = segments_of(context, map, choice.padding_percent);
    const Index rows = segments.grouping.rows;
    const auto count = static_cast<int>(segments.grouping.segments.size());
    const bool has_identity = map.features.identity != absent;
    const auto vectors = static_cast<int>(weights.features.product_vectors());
    const Index pitch = Index{vectors} * vector_channels<float>;
    const Index scratch_bytes = weights.kernels.visit(
        [&](const auto& kernels) { return kernels.scratch_bytes(weights.padded); });
    const auto [padded, gathered, products, scratch] =
        context.template temporary_together<Scalar, Scalar, float, std::byte>(
            padded_size(features, depth), rows * depth,
            (rows + (has_identity ? map.features.outputs : 0)) * pitch, scratch_bytes);
    const FeatureRows<Scalar> input = vectorised_rows(context.exec, features, depth, padded);

    if (count > 0) {
      generic::move_rows<generic::Gather, Scalar>(
          context.exec, "quintet::conv::gather", choice.gather_tile,
          {segments.list, count, segments.positions->of_inputs, map.features.inputs}, input,
          gathered);
      generic::clear_padding(context.exec, segments, input.vectors, gathered);
    }
    const BufferProducts<Scalar> job = {
        map,      segments, weights.padded, input, {gathered, depth, input.vectors},
        products, pitch,    scratch};
    weights.kernels.visit([&](const auto& kernels) { kernels.multiply(context.exec, job); });
    generic::move_rows<generic::Scatter, Scalar>(
        context.exec, "quintet::conv::scatter", choice.scatter_tile,
        {segments.list, count, count > 0 ? segments.positions->of_outputs : nullptr,
         map.features.outputs},
        FeatureRows<float>{products, pitch, vectors}, has_identity ? rows : Index{absent}, results);
  }

 private:
  /// A gathered row and its product.
  static Index pair_bytes(const LayerFeatures& layer) {
    return (layer.input_vectors() + layer.product_vectors()) * vector_bytes;
  }
};

}  // namespace quintet::detail::conv
