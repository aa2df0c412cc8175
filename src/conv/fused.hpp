// The fused algorithm: one implicit GEMM over tiles of outputs, which skips the taps that no output
// of a tile uses. Its kernels are in gemm_host.hpp, gemm_gpu.hpp and backends/cuda/conv/fused.cu.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <string>

#include "conv/operands.hpp"
#include "conv/problem.hpp"
#include "conv/weights.hpp"
#include "model/rank.hpp"

namespace quintet::detail::conv {

/// A GPU reads an input row from memory for each pair. A CPU's order lets the cache serve repeats.
inline double fused_bytes(const Problem& problem) {
  using model::real;
  const auto& [map, layer, profile] = problem;
  const double reads = real(profile.lanes > 1 ? map.pairs() : map.inputs);
  const double output_bytes = real(layer.outputs) * scalar_bytes(layer.arithmetic);
  return reads * real(layer.input_vectors()) * vector_bytes +
         real(map.outputs) * (output_bytes + map.z_groups * real(sizeof(MapEntry)));
}

inline model::Work tuned_fused_work(const Problem& problem, int block_rows) {
  using model::real;
  const MapFeatures& map = problem.map;
  const LayerFeatures& layer = problem.layer;
  // Each arithmetic has its own fitted costs. Its step is as many multiplications as take about the
  // time of a typical kernel's step.
  struct Costs {
    const char* kernel;
    double step_products;
  };
  const Costs costs = layer.arithmetic == Arithmetic::float32 ? Costs{"conv/tuned/fused_float", 160}
                      : layer.arithmetic == Arithmetic::tf32
                          ? Costs{"conv/tuned/fused_tf32", 320}
                          : Costs{"conv/tuned/fused_16_bit", 640};
  const FusedShape shape = layer.fused();
  const int tiles = block_rows / tile_rows;
  const double blocks = real(ceil_div(map.outputs, block_rows));
  // A block of twice the rows visits about one tap more.
  const double visits = std::min(map.taps_per_tile() + std::log2(tiles), real(map.volume()));
  const int parts = tap_parts(map, shape, block_rows, problem.profile.processors);
  const double block_steps = visits * shape.steps_per_tap / parts;
  const double steps = blocks * parts * shape.column_blocks * block_steps;
  const double step_inputs =
      shape.step_vectors() * vector_bytes / real(scalar_bytes(layer.arithmetic));
  return {.kernel = costs.kernel,
          .bytes = fused_bytes(problem),
          .reread_bytes = steps * shape.step_weight_vectors() * vector_bytes,
          .lines = steps * shape.stage_vectors(tiles) * vector_bytes / model::line_bytes,
          .threads = blocks * parts * shape.column_blocks * tiles * tile_threads,
          .steps = steps * block_rows * shape.width * step_inputs / costs.step_products,
          .longest_chain = block_steps * (shape.spans + tiles),
          .handoffs = block_steps,
          .block_threads = tiles * tile_threads};
}

inline model::Work generic_fused_work(const Problem& problem) {
  using model::real;
  const auto& [map, layer, profile] = problem;
  constexpr double thread_sums = 32;
  const bool is_gpu = profile.lanes > 1;
  // A GPU multiplies whole tiles, and a CPU only the pairs.
  const double rows = real(is_gpu ? map.tile_visits * tile_rows : map.pairs());
  const double width = real(round_up(layer.outputs, is_gpu ? 8 : 32));
  const double row_bytes = real(layer.input_vectors()) * vector_bytes;
  const double depth = row_bytes / scalar_bytes(layer.arithmetic);
  return {.kernel = "conv/generic/fused",
          .bytes = fused_bytes(problem),
          .lines = rows * row_bytes * real(layer.outputs) / model::line_bytes / (is_gpu ? 4 : 1),
          .branches = real(map.pairs()),
          .threads = real(map.outputs) * width / thread_sums,
          .steps = rows * depth * width / (is_gpu ? 4 : 8),
          .longest_chain = rows / std::max(real(map.outputs), 1.0) * depth};
}

/// With `block_rows` of 0, that of the generic kernel.
inline model::Work fused_work(const Problem& problem, int block_rows) {
  return block_rows == 0 ? generic_fused_work(problem) : tuned_fused_work(problem, block_rows);
}

struct Fused {
  static constexpr ConvAlgorithm id = ConvAlgorithm::fused;
  static constexpr const char* name = "fused";

  static bool applies(const ConvOptions& /*options*/) { return true; }

  static std::vector<Parameter> parameters(const LayerFeatures& layer, const ConvOptions& options) {
    if (layer.block_tiles == 0) return {};
    std::vector<int> rows = {block_sizes.begin(), block_sizes.end()};
    std::erase_if(rows, [&](int size) { return size > layer.block_tiles * tile_rows; });
    if (options.block_rows != 0) rows = {options.block_rows};
    return {{"block_rows", &Choice::block_rows, rows}};
  }

  /// The size of block with the least predicted time.
  static Choice default_choice(const Problem& problem, const ConvOptions& options) {
    Choice choice = {id};
    const std::vector<Parameter> open = parameters(problem.layer, options);
    if (open.empty()) return choice;
    choice.block_rows = open.front().values.front();
    descend(choice, open, [&](const Choice& any) {
      const model::Work work = fused_work(problem, any.block_rows);
      return model::predict(problem.profile, std::span<const model::Work>(&work, 1));
    });
    return choice;
  }

  static model::Candidate cost(const Problem& problem, const Choice& choice) {
    return {name,
            choice.block_rows == 0 ? std::string() : std::to_string(choice.block_rows) + " rows",
            {fused_work(problem, choice.block_rows)}};
  }

  static std::string layout(const Problem& problem, const Choice& choice) {
    const char* arithmetic = name_of(problem.layer.arithmetic);
    if (choice.block_rows == 0) return concat(arithmetic, ", in register tiles");
    return concat(arithmetic, " on tensor cores, blocks of ", choice.block_rows, " outputs and ",
                  problem.layer.fused().width, " channels");
  }

  /// Every map has its tiles already.
  template <class Exec>
  static void prepare(const Exec& /*exec*/, Backend /*backend*/, const Workspace& /*workspace*/,
                      const Map& /*map*/, const Choice& /*choice*/) {}

  template <class Exec, class Scalar>
  static void run(Context<Exec>& context, const LoadedWeights<Exec, Scalar>& weights,
                  const Map& map, const Choice& choice, const DenseArray<const Scalar>& features,
                  const Results<Scalar>& results) {
    const Index depth = weights.padded.inputs;
    auto* padded = context.template temporary<Scalar>(padded_size(features, depth));
    const FeatureRows<Scalar> input = vectorised_rows(context.exec, features, depth, padded);
    weights.kernels.visit([&](const auto& kernels) {
      kernels.fuse(context, FusedProduct<Scalar>{map, choice.block_rows, input, weights.padded,
                                                 results, weights.arrivals});
    });
  }
};

}  // namespace quintet::detail::conv
