#include "conv/model/work.hpp"

#include <cmath>
#include <quintet/error.hpp>

#include "conv/model/grouping.hpp"
#include "model/counting.hpp"

namespace quintet::detail::conv {
namespace {

using model::real;
using model::Work;

constexpr std::string_view gather = "conv/generic/gather";
constexpr std::string_view scatter = "conv/generic/scatter";
constexpr std::string_view plain_fused = "conv/generic/fused";
constexpr std::string_view plain_product = "conv/generic/product";

/// Each arithmetic has costs of its own, for steps of as many multiplications as take about a
/// typical step's time.
struct TunedKernel {
  std::string_view name;
  double step_products;
};

TunedKernel tuned_fused(Arithmetic arithmetic) {
  if (arithmetic == Arithmetic::float32) return {"conv/tuned/fused_float", 160};
  if (arithmetic == Arithmetic::tf32) return {"conv/tuned/fused_tf32", 320};
  return {"conv/tuned/fused_16_bit", 640};
}

TunedKernel tuned_product(Arithmetic arithmetic) {
  if (arithmetic == Arithmetic::float32) return {"conv/tuned/product_float", 24};
  return {"conv/tuned/product_tensor", arithmetic == Arithmetic::tf32 ? 320.0 : 640.0};
}

double input_bytes(const LayerFeatures& layer) {
  return real(layer.input_vectors()) * vector_bytes;
}
double output_bytes(const LayerFeatures& layer) {
  return real(layer.outputs) * scalar_bytes(layer.arithmetic);
}
double weight_bytes(const LayerFeatures& layer) { return input_bytes(layer) * real(layer.outputs); }

/// The inputs are read where the pairs point, in an order that keeps little in cache.
double fused_bytes(const Problem& problem) {
  const auto& [map, layer, profile] = problem;
  const double reads = real(profile.lanes > 1 ? map.pairs() : map.inputs);
  return reads * input_bytes(layer) +
         real(map.outputs) * (output_bytes(layer) + map.z_groups * real(sizeof(MapEntry)));
}

Work tensor_core_tiles(const Problem& problem, int block_rows) {
  const auto& [map, layer, profile] = problem;
  const TunedKernel kernel = tuned_fused(layer.arithmetic);
  const FusedShape shape = layer.fused();
  const int tiles = block_rows / tile_rows;
  const double blocks = real(ceil_div(map.outputs, block_rows));
  const double mean_visits =
      real(map.tile_visits) / real(max(ceil_div(map.outputs, tile_rows), Index{1}));
  // Twice the rows agree on one tap fewer, or a little more.
  const double visits = std::min(mean_visits + std::log2(tiles), real(map.volume()));
  const double block_steps = visits * shape.steps_per_tap;
  const double steps = blocks * shape.column_blocks * block_steps;
  const double step_inputs =
      shape.step_vectors() * vector_bytes / real(scalar_bytes(layer.arithmetic));
  return {.kernel = kernel.name,
          .bytes = fused_bytes(problem),
          .reread_bytes = steps * shape.step_weight_vectors() * vector_bytes,
          .lines = steps * shape.stage_vectors(tiles) * vector_bytes / model::line_bytes,
          .threads = blocks * shape.column_blocks * tiles * tile_threads,
          .steps = steps * block_rows * shape.width * step_inputs / kernel.step_products,
          .longest_chain = block_steps * (shape.spans + tiles),
          .handoffs = block_steps,
          .block_threads = tiles * tile_threads};
}

/// `rows` are multiplied, by threads that each take a micro-tile of `results` rows.
Work plain_products(const Problem& problem, std::string_view kernel, double rows, double results) {
  const auto& [map, layer, profile] = problem;
  constexpr double micro_tile_sums = 32;
  const double step_products = profile.lanes > 1 ? 4 : 8;
  const double width = real(round_up(layer.outputs, profile.lanes > 1 ? 8 : 32));
  const double depth = input_bytes(layer) / scalar_bytes(layer.arithmetic);
  return {.kernel = kernel,
          .lines = rows * weight_bytes(layer) / model::line_bytes / (profile.lanes > 1 ? 4 : 1),
          .threads = results * width / micro_tile_sums,
          .steps = rows * depth * width / step_products,
          .longest_chain = rows / std::max(results, 1.0) * depth};
}

Work plain_tiles(const Problem& problem) {
  const MapFeatures& map = problem.map;
  const double rows = real(problem.profile.lanes > 1 ? map.tile_visits * tile_rows : map.pairs());
  Work work = plain_products(problem, plain_fused, rows, real(map.outputs));
  work.bytes = fused_bytes(problem);
  work.branches = real(map.pairs());
  return work;
}

/// Between the `rows` of one side and their `pairs` rows in a buffer.
Work move_rows(std::string_view kernel, Index rows, double pairs, Index vectors, int tile,
               std::size_t segments) {
  const double lanes = real(ceil_div(vectors, tile));
  const double each = real(min(Index{tile}, vectors));
  const auto looks = static_cast<double>(segments);
  return {.kernel = kernel,
          .bytes = (real(rows) + pairs) * real(vectors) * vector_bytes +
                   real(rows) * looks * sizeof(int),
          .lines = pairs * each * std::ceil(lanes * vector_bytes / model::line_bytes),
          .branches = pairs * lanes,
          .threads = real(rows) * lanes,
          .steps = real(rows) * lanes * looks,
          .longest_chain = looks + pairs / real(max(rows, Index{1})) * each};
}

Work multiply_rows(const Problem& problem, double rows, double launches) {
  const LayerFeatures& layer = problem.layer;
  Work work = plain_products(problem, plain_product, rows, rows);
  if (layer.backend == Backend::tuned) {
    constexpr Index tile = 32;  // about the least that the library works on
    const TunedKernel kernel = tuned_product(layer.arithmetic);
    work = Work{.kernel = kernel.name,
                .threads = rows * real(ceil_div(layer.outputs, tile)),
                .steps = rows * real(round_up(layer.inputs, tile) * round_up(layer.outputs, tile)) /
                         kernel.step_products,
                .longest_chain = launches * real(layer.input_vectors())};
  }
  work.bytes = rows * (input_bytes(layer) + real(layer.product_vectors()) * vector_bytes);
  work.launches = launches;
  return work;
}

model::Candidate gather_scatter(const Problem& problem, const Choice& choice) {
  const auto& [map, layer, profile] = problem;
  const Grouping grouping = group_taps(map, choice.padding_percent);
  const std::size_t segments = grouping.segments.size();
  const bool is_batched = layer.backend == Backend::tuned;
  const double own_rows = map.identity == absent ? 0 : real(map.outputs);
  const double pairs = real(map.pairs()) - own_rows;
  const double launches =
      static_cast<double>(is_batched ? grouping.groups.size() : segments) + (own_rows > 0 ? 1 : 0);

  model::Candidate candidate = {
      "gather_scatter", concat("tiles ", choice.gather_tile, '/', choice.scatter_tile), {}};
  if (is_batched) candidate.launch_shape += concat(", padding ", choice.padding_percent, '%');
  if (segments > 0) {
    candidate.call.push_back(
        move_rows(gather, map.inputs, pairs, layer.input_vectors(), choice.gather_tile, segments));
  }
  if (launches > 0) {
    candidate.call.push_back(
        multiply_rows(problem, (is_batched ? real(grouping.rows) : pairs) + own_rows, launches));
  }
  candidate.call.push_back(move_rows(scatter, map.outputs, pairs + own_rows,
                                     layer.product_vectors(), choice.scatter_tile, segments));
  candidate.bytes =
      static_cast<std::size_t>((grouping.rows * (layer.input_vectors() + layer.product_vectors()) +
                                static_cast<Index>(own_rows) * layer.product_vectors()) *
                               vector_bytes);
  return candidate;
}

}  // namespace

model::Candidate count_work(const Problem& problem, const Choice& choice) {
  if (choice.algorithm == ConvAlgorithm::gather_scatter) return gather_scatter(problem, choice);
  if (choice.block_rows == 0) return {"fused", "", {plain_tiles(problem)}};
  return {
      "fused", concat(choice.block_rows, " rows"), {tensor_core_tiles(problem, choice.block_rows)}};
}

}  // namespace quintet::detail::conv
