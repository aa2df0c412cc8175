// MinkUNet42, a network that labels each voxel of a LiDAR scan, here with seeded random weights.
#pragma once

#include <array>
#include <optional>

#include "common.hpp"

namespace networks {

template <class Exec, class Scalar = float>
class MinkUNet {
  static constexpr double voxel_size = 0.05;
  static constexpr int classes = 19;
  /// Level 0 has the scan's voxels, and each further level has voxels of twice the edge.
  static constexpr int depth = 4;
  /// The channels at each level, on the way down and on the way back up.
  static constexpr std::array<int, depth + 1> down_channels = {32, 32, 64, 128, 256};
  static constexpr std::array<int, depth> up_channels = {96, 96, 128, 256};

  using Memory = typename Exec::memory_space;
  using Map = quintet::KernelMap<Exec>;

 public:
  /// Strided, so that it can be some of another's columns.
  using Tensor = quintet::SparseTensor<Scalar, Memory, Kokkos::LayoutStride>;

  MinkUNet(const Exec& exec, int features, const quintet::ConvOptions& options)
      : exec_(exec), options_(options) {
    options_.workspace = quintet::Workspace();  // one for voxels, maps, layers and features
    stem_ = {make_layer(27, features, down_channels[0]),
             make_layer(27, down_channels[0], down_channels[0])};
    for (int l = 0; l < depth; ++l) {
      const int from_below = l + 1 == depth ? down_channels[depth] : up_channels[l + 1];
      down_[l] = make_stage(down_channels[l], down_channels[l], 0, down_channels[l + 1]);
      up_[l] = make_stage(from_below, up_channels[l], down_channels[l], up_channels[l]);
    }
    for (int l = 0; l <= depth; ++l) {
      chain_.push_back({.kernel_size = 3, .backend = options.backend});
      if (l == depth) break;
      chain_.push_back(
          {.kernel_size = 2, .stride = 2, .backend = options.backend, .with_transposed = true});
    }
    classifier_ = make_layer(1, up_channels[0], classes, false);
  }

  /// Each voxel's score for each class. It calls lap(name, voxels) after each step.
  template <class Points, class Features, class Lap>
  Tensor segment(const Points& points, const Features& features, const Lap& lap) const {
    const auto input =
        quintet::voxelize(exec_, points, features, voxel_size,
                          {.backend = options_.backend, .workspace = options_.workspace});
    lap("voxelise", input.coordinates.size());
    const auto maps = quintet::build_maps(exec_, input.coordinates, chain_, options_.workspace);
    const auto cube = [&](int l) -> const Map& { return maps[2 * l]; };
    const auto down = [&](int l) -> const Map& { return maps[2 * l + 1]; };
    lap("maps", input.coordinates.size());

    // On the way down, a level's result goes straight into the columns where the way up needs it.
    std::array<Tensor, depth + 1> joined;
    const auto skip = [&](int l) {
      const int from_below = l < depth ? up_channels[l] : 0;
      joined[l] = tensor(cube(l), from_below + down_channels[l]);
      return columns(joined[l], from_below, down_channels[l]);
    };
    Tensor x = apply(stem_[0], cube(0), {input.coordinates, input.features});
    x = apply(stem_[1], cube(0), x, skip(0));
    lap("stem", x.coordinates.size());

    for (int l = 1; l <= depth; ++l) {
      const Stage& stage = down_[l - 1];
      x = apply(stage.resample, down(l - 1), x);
      x = apply(stage.blocks[0], cube(l), x, tensor(cube(l), down_channels[l]));
      x = apply(stage.blocks[1], cube(l), x, skip(l));
      lap("down " + std::to_string(l), x.coordinates.size());
    }
    for (int l = depth - 1; l >= 0; --l) {
      const Stage& stage = up_[l];
      apply(stage.resample, down(l).transposed(exec_), x, columns(joined[l], 0, up_channels[l]));
      x = apply(stage.blocks[0], cube(l), joined[l], tensor(cube(l), up_channels[l]));
      x = apply(stage.blocks[1], cube(l), x, tensor(cube(l), up_channels[l]));
      lap("up " + std::to_string(depth - l), x.coordinates.size());
    }
    const auto scores = classifier_.conv.forward(exec_, x, classifier_.epilogue);
    lap("classifier", x.coordinates.size());
    return {scores.coordinates, scores.features};
  }

 private:
  /// A convolution, with its batch normalisation folded into the epilogue's scale and bias.
  struct Layer {
    quintet::ConvLayer<Exec, Scalar> conv;
    quintet::Epilogue<Scalar, Memory> epilogue;
  };

  /// relu(second(first(x)) + shortcut(x)). Without a shortcut, x itself is added.
  struct Block {
    Layer first;
    Layer second;
    std::optional<Layer> shortcut;
  };

  struct Stage {
    Layer resample;
    std::array<Block, 2> blocks;
  };

  Layer make_layer(int offsets, int in, int out, bool relu = true) {
    // Keeps the activations' size about steady, as under half of a voxel's neighbours exist.
    const int terms = in * (1 + offsets / 3);
    const float spread = std::sqrt(6.0F / static_cast<float>(terms));
    const auto weights = parameters_.draw<float***>(exec_, 0, spread, offsets, in, out);
    return {quintet::ConvLayer<Exec, Scalar>(exec_, weights, options_),
            {.scale = parameters_.draw<float*>(exec_, 1, 0.2F, out),
             .bias = parameters_.draw<float*>(exec_, 0, 0.1F, out),
             .relu = relu}};
  }

  Block make_block(int in, int out) {
    Block block = {make_layer(27, in, out), make_layer(27, out, out), std::nullopt};
    if (in != out) block.shortcut = make_layer(1, in, out, false);
    return block;
  }

  Stage make_stage(int in, int resampled, int skipped, int out) {
    return {make_layer(8, in, resampled),
            {make_block(resampled + skipped, out), make_block(out, out)}};
  }

  /// On the map's output. After the first scan, the workspace has its memory at hand.
  Tensor tensor(const Map& map, std::int64_t channels) const {
    const quintet::SparseTensor<Scalar, Memory> made(exec_, map.output(), channels,
                                                     options_.workspace);
    return {made.coordinates, made.features};
  }

  static Tensor columns(const Tensor& all, int first, int count) {
    return {all.coordinates,
            Kokkos::subview(all.features, Kokkos::ALL, std::pair(first, first + count))};
  }

  Tensor apply(const Layer& layer, const Map& map, const Tensor& in, const Tensor& out) const {
    layer.conv.forward(exec_, map, in, out, layer.epilogue);
    return out;
  }

  Tensor apply(const Layer& layer, const Map& map, const Tensor& in) const {
    return apply(layer, map, in, tensor(map, layer.conv.output_channels()));
  }

  Tensor apply(const Block& block, const Map& cube, const Tensor& in, const Tensor& out) const {
    const Tensor middle = apply(block.first, cube, in);
    if (block.shortcut) block.shortcut->conv.forward(exec_, in, out, block.shortcut->epilogue);
    auto epilogue = block.second.epilogue;
    epilogue.residual = block.shortcut ? out : in;
    block.second.conv.forward(exec_, cube, middle, out, epilogue);
    return out;
  }

  Exec exec_;
  quintet::ConvOptions options_;
  Parameters parameters_;
  std::array<Layer, 2> stem_;
  std::array<Stage, depth> down_;  // from level l to l + 1
  std::array<Stage, depth> up_;    // from level l + 1 to l
  Layer classifier_;
  std::vector<quintet::MapOptions> chain_;  // at each level a 3x3x3 map, and a 2x2x2 one down
};

}  // namespace networks
