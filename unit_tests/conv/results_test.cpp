// Convolutions against the sequential reference, for every space, precision, backend and algorithm.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <quintet/error.hpp>
#include <quintet/host_cloud.hpp>

#include "conv/problems.hpp"
#include "reference/inputs.hpp"
#include "support/errors.hpp"

namespace quintet::test {
namespace {

using enum ConvAlgorithm;
using reference::find_voxels;

/// Full, thin and lone parts, so that offsets and tiles have very different numbers of pairs.
Voxels uneven_cloud() {
  return find_voxels(
      joined({all_cells(5), all_cells({12, 12, 1}, {0, -20, 0, 0}),
              all_cells({1, 1, 70}, {1, 0, 0, -35}), random_cells(260, {30, 8, 8}, {3, 0, 0, 0})}));
}

QUINTET_SUITE_ON(ConvResults, conv_targets());

TEST_P(ConvResults, MatchADenseConvolution) {
  for (const MapProblem& map : maps_on_a_small_grid()) {
    const ConvProblem problem = GetParam().problem(map, 2, 3);
    EXPECT_TRUE(GetParam().gives(dense_conv(map, problem.features, problem.weights), problem));
  }
}

TEST_P(ConvResults, OddEvenAndUnequalKernels) {
  const Voxels cloud = random_voxels(200);
  for (const PerAxis size : std::initializer_list<PerAxis>{
           1, 2, 3, 4, 5, 7, {1, 1, 9}, {3, 1, 2}, {4, 4, 2}, {3, 1, 11}, {5, 13, 1}}) {
    EXPECT_TRUE(GetParam().agrees(GetParam().problem({cloud, {.kernel_size = size}}, 8, 8)));
  }
  const MapProblem largest = {random_voxels(60), {.kernel_size = {8, 16, 8}}};
  EXPECT_TRUE(GetParam().agrees(GetParam().problem(largest, 3, 5)));
}

TEST_P(ConvResults, StridedDilatedAndTransposedMaps) {
  const Voxels fine = uneven_cloud();
  const Voxels coarse = random_voxels(200, {2, 1, 3});
  for (const MapProblem& map :
       {MapProblem{fine, {1, 2}}, MapProblem{fine, {2, 2}}, MapProblem{fine, {3, {1, 2, 3}}},
        MapProblem{fine, {3, 1, {2, 1, 3}}}, MapProblem{coarse, {3, 2, 2}},
        MapProblem{coarse, {}, fine}, MapProblem{fine, {.kernel_size = 1}, coarse}}) {
    EXPECT_TRUE(GetParam().agrees(GetParam().problem(map, 8, 16, with_bias)));
    EXPECT_TRUE(GetParam().agrees(GetParam().problem(map.transposed(), 16, 8, with_bias)));
  }
}

TEST_P(ConvResults, AnyNumbersOfChannels) {
  const MapProblem map = {random_voxels(170), {.kernel_size = {3, 1, 2}}};
  const std::array counts = {1, 3, 4, 8, 16, 17, 32, 48, 64, 96, 128, 160, 260};
  for (std::size_t i = 0; i < counts.size(); ++i) {
    for (const std::size_t shift : {0, 4, 7}) {
      const int outputs = counts[(i + shift) % counts.size()];
      EXPECT_TRUE(GetParam().agrees(
          GetParam().problem(map, counts[i], outputs, shift == 4 ? with_all : 0)));
    }
  }
}

TEST_P(ConvResults, SizesAroundTheTiles) {
  for (const int size : {1, 2, 15, 17, 63, 64, 65, 127, 128, 129, 256, 257}) {
    Cells cells = all_cells({11, 5, 5});
    cells.resize(size);
    EXPECT_TRUE(GetParam().agrees(GetParam().problem({find_voxels(cells)}, 8, 16)));
  }
}

TEST_P(ConvResults, EveryTileAndPadding) {
  std::vector<ConvOptions> layers;
  for (const int tile : {1, 2, 4, 8}) {
    layers.push_back({.algorithm = gather_scatter, .gather_tile = tile, .scatter_tile = 8 / tile});
  }
  for (const int percent : {0, 1, 25, 100, 1000}) {
    layers.push_back({.algorithm = gather_scatter, .padding_percent = percent});
  }
  const MapProblem same = {uneven_cloud()};
  const MapProblem halved = {uneven_cloud(), {.stride = 2}};
  EXPECT_TRUE(GetParam().agrees(GetParam().problem(same, 3, 17), layers));
  EXPECT_TRUE(GetParam().agrees(GetParam().problem(same, 24, 40, with_all), layers));
  EXPECT_TRUE(GetParam().agrees(GetParam().problem(halved, 72, 64), layers));
}

TEST_P(ConvResults, EveryHeightOfBlock) {
  std::vector<ConvOptions> layers;
  for (const int rows : {64, 128, 256}) layers.push_back({.algorithm = fused, .block_rows = rows});
  const MapProblem map = {uneven_cloud(), {.kernel_size = {3, 1, 3}}};
  for (const auto& [inputs, outputs] :
       {std::pair(3, 17), {16, 16}, {64, 32}, {32, 64}, {24, 96}, {40, 136}}) {
    EXPECT_TRUE(GetParam().agrees(GetParam().problem(map, inputs, outputs, with_all), layers));
  }
  const MapProblem wide = {uneven_cloud(), {.kernel_size = 4}};
  EXPECT_TRUE(GetParam().agrees(GetParam().problem(wide, 8, 8), layers));
}

TEST_P(ConvResults, TheModelsChoiceAndTheTimedOne) {
  EXPECT_TRUE(GetParam().agrees(GetParam().problem({uneven_cloud()}, 16, 24), {ConvOptions()}));
  // Trials must not add to a residual that is the output.
  ConvProblem problem = GetParam().problem({random_voxels(100)}, 8, 8, with_residual);
  problem.is_residual_the_output = true;
  EXPECT_TRUE(GetParam().agrees(problem, {{.autotune = true}}));
}

TEST_P(ConvResults, EveryCombinationOfEpilogueParts) {
  // Some of the strided map's outputs have no input.
  for (const auto& [map, channels] :
       {std::pair(MapProblem{random_voxels(80)}, 16), {MapProblem{random_voxels(80), {1, 2}}, 5}}) {
    for (int parts = 0; parts <= with_all; ++parts) {
      ConvProblem problem = GetParam().problem(map, 8, channels, parts);
      EXPECT_TRUE(GetParam().agrees(problem)) << parts;
      if ((parts & with_residual) == 0) continue;
      problem.is_residual_the_output = true;
      EXPECT_TRUE(GetParam().agrees(problem)) << parts << " in place";
    }
  }
}

TEST_P(ConvResults, EveryActivation) {
  using enum Activation;
  for (const Activation activation : {relu, leaky_relu, gelu, silu}) {
    for (const int outputs : {5, 16}) {
      ConvProblem problem = GetParam().problem({random_voxels(70)}, 8, outputs, with_bias);
      problem.epilogue.activation = activation;
      problem.epilogue.negative_slope = 0.3F;
      EXPECT_TRUE(GetParam().agrees(problem)) << static_cast<int>(activation);
    }
  }
}

TEST_P(ConvResults, EachOperandInEachArrangement) {
  const MapProblem map = {random_voxels(90), {.kernel_size = {3, 2, 1}}};
  for (const auto& [inputs, outputs] : {std::pair(16, 32), {5, 3}}) {
    const ConvProblem plain = GetParam().problem(map, inputs, outputs, with_all);
    const Rows expected = plain.expected();
    for (const Arrangement arrangement : all_arrangements) {
      ConvProblem all = plain;
      for (const auto lies : {&ConvProblem::features_lie, &ConvProblem::weights_lie,
                              &ConvProblem::output_lies, &ConvProblem::epilogue_lies}) {
        ConvProblem one = plain;
        one.*lies = all.*lies = arrangement;
        EXPECT_TRUE(GetParam().gives(expected, one)) << static_cast<int>(arrangement);
      }
      all.is_residual_the_output = true;
      EXPECT_TRUE(GetParam().gives(expected, all)) << static_cast<int>(arrangement);
    }
  }
}

TEST_P(ConvResults, EmptyCloudsNoPairsAndNoChannels) {
  const Voxels some = random_voxels(70);
  const Voxels far = find_voxels(all_cells(3, {0, 90, 0, 0}));
  for (const int parts : {0, int{with_all}}) {
    for (const MapProblem& map :
         {MapProblem{Voxels()}, MapProblem{{}, {.stride = 2}}, MapProblem{{}, {}, some},
          MapProblem{some, {}, Voxels()}, MapProblem{far, {}, some}}) {
      EXPECT_TRUE(GetParam().agrees(GetParam().problem(map, 8, 8, parts)));
      EXPECT_TRUE(GetParam().agrees(GetParam().problem(map, 8, 8, parts), {{.autotune = true}}));
    }
    for (const auto& [inputs, outputs] : {std::pair(8, 0), {0, 0}}) {
      EXPECT_TRUE(GetParam().agrees(GetParam().problem({some}, inputs, outputs, parts)));
      EXPECT_TRUE(
          GetParam().agrees(GetParam().problem({some}, inputs, outputs, parts), {ConvOptions()}));
    }
    EXPECT_TRUE(throws<ShapeError>(
        [&] { EXPECT_FALSE(GetParam().agrees(GetParam().problem({some}, 0, 8, parts))); },
        {"no input channels", "channel of ones"}));
  }
}

TEST_P(ConvResults, NaNAndInfReachTheirNeighboursAndNoOtherRow) {
  std::vector<ConvOptions> layers = forced_algorithms();
  layers.push_back({.algorithm = gather_scatter, .padding_percent = 1000});
  for (const int channels : {3, 16, 20}) {
    for (const int parts : {0, int{with_all}}) {
      ConvProblem problem = GetParam().problem({uneven_cloud()}, channels, channels, parts);
      Rows& features = problem.features;
      // Padding is likeliest to borrow the first row or the last.
      features(0, 0) = not_a_number;
      features(features.rows - 1, channels - 1) = infinity;
      features(300, 0) = infinity;
      features(301, 1) = -infinity;
      problem.weights(13 * channels, 2) = 0;
      if (parts != 0) problem.epilogue.residual(400, 1) = not_a_number;
      const Rows expected = problem.expected();
      EXPECT_TRUE(std::isnan(expected(0, 0)) && std::isnan(expected(300, 2)));
      EXPECT_TRUE(GetParam().gives(expected, problem, layers)) << parts;
    }
  }
}

TEST_P(ConvResults, LargeCloudsGiveTheSameBitsEachTime) {
  const Voxels cloud = random_voxels(4000);
  for (const MapProblem& map : {MapProblem{cloud}, MapProblem{cloud, {.stride = 2}}}) {
    const ConvProblem problem = GetParam().problem(map, 8, 16, with_all);
    std::vector<ConvOptions> layers = forced_algorithms();
    layers.emplace_back();
    EXPECT_TRUE(GetParam().agrees(problem, layers));
    EXPECT_TRUE(GetParam().convolve(problem, layers) == GetParam().convolve(problem, layers));
  }
}

TEST_P(ConvResults, LargeCloudsAgainstSmallOnes) {
  const MapProblem map = {random_voxels(12), {}, find_voxels(all_cells(15, {0, -7, -7, -7}))};
  EXPECT_TRUE(GetParam().agrees(GetParam().problem(map, 8, 8, with_bias)));
  EXPECT_TRUE(GetParam().agrees(GetParam().problem(map.transposed(), 8, 8)));
}

TEST_P(ConvResults, BadOptionsAndWeightsNameTheirCause) {
  ConvProblem problem = GetParam().problem({random_voxels(10)}, 3, 5);
  const auto refuses = [&](const ConvOptions& options, const char* phrase) {
    return throws<ArgumentError>([&] { GetParam().convolve(problem, {options}); }, {phrase});
  };
  for (const int bad : {-1, 3, 16}) {
    EXPECT_TRUE(refuses({.gather_tile = bad}, "gather_tile"));
    EXPECT_TRUE(refuses({.scatter_tile = bad}, "scatter_tile"));
  }
  for (const int bad : {-1, 1001})
    EXPECT_TRUE(refuses({.padding_percent = bad}, "padding_percent"));
  for (const int bad : {-64, 32, 192, 512}) EXPECT_TRUE(refuses({.block_rows = bad}, "block_rows"));
  for (const double bad : {not_a_number, infinity, -infinity}) {
    problem.weights.values.back() = bad;
    EXPECT_TRUE(refuses({}, "weight")) << bad;
  }
}

QUINTET_SUITE_ON(ConvProperties, conv_targets());

TEST_P(ConvProperties, RandomProblemsAgreeWithTheReference) {
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    const ConvProblem problem = random_problem(GetParam(), seed);
    EXPECT_TRUE(GetParam().agrees(problem.map, 1)) << "seed " << seed;
    EXPECT_TRUE(GetParam().agrees(problem)) << "seed " << seed;
  }
}

TEST_P(ConvProperties, MovingACloudByWholeStridesChangesNoResult) {
  for (std::uint64_t seed = 0; seed < 6; ++seed) {
    ConvProblem problem = random_problem(GetParam(), seed);
    const Rows expected = problem.expected();
    const auto move = [](Voxels& cloud) {
      for (Voxel& voxel : cloud.voxels) {
        voxel = {voxel[0] + 9, voxel[1] - 1'200'000'000, voxel[2] + 12, voxel[3] - 1008};
      }
    };
    move(problem.map.input);
    if (problem.map.given_output) move(*problem.map.given_output);
    EXPECT_TRUE(GetParam().gives(expected, problem)) << "seed " << seed;
  }
}

// <conv(x), y> = <x, transposed conv(y)>, with each offset's weights transposed.
TEST_P(ConvProperties, ATransposedLayerIsTheAdjoint) {
  const ConvTarget& target = GetParam();
  constexpr int fine = 3;
  constexpr int coarse = 8;
  const ConvProblem down = target.problem({uneven_cloud(), {{2, 3, 4}, 2}}, fine, coarse);
  ConvProblem up = target.problem(down.map.transposed(), coarse, fine);
  for (std::int64_t row = 0; row < down.weights.rows; ++row) {
    for (int c = 0; c < coarse; ++c) {
      up.weights(row / fine * coarse + c, row % fine) = down.weights(row, c);
    }
  }
  const auto dot = [](const Rows& a, const Rows& b) {
    return std::inner_product(a.values.begin(), a.values.end(), b.values.begin(), 0.0);
  };
  // With y = conv(x), the product is a sum of squares and nothing cancels.
  up.features = target.convolve(down, {ConvOptions()}).front();
  const double expected = dot(up.features, up.features);
  ASSERT_GT(expected, 0);
  for (const Rows& back : target.convolve(up, forced_algorithms())) {
    EXPECT_NEAR(dot(down.features, back), expected, target.tolerance * expected);
  }
}

void expect_agreement_on(const std::string& name, int columns) {
  const auto files = reference::data_files("clouds");
  const auto file =
      std::ranges::find_if(files, [&](const auto& path) { return path.filename() == name; });
  if (file == files.end()) GTEST_SKIP() << "$QUINTET_DATA/clouds/" << name << " is missing";
  const HostCloud scan = load_cloud(*file, {.columns = columns});
  const PointProblem points = {
      .points = {scan.size(), 3, scan.positions},
      .features = {scan.size(), scan.channels, {scan.features.begin(), scan.features.end()}},
      .voxel_size = 0.05,
      .type = PointType::float32};
  const Voxels cloud = reference::voxelize(points.points, points.voxel_size);
  ASSERT_GT(cloud.size(), 10'000);
  for (const ConvTarget& target : voxel_targets()) {
    EXPECT_TRUE(target.agrees(points)) << target;
  }
  const MapProblem halved = {cloud, {2, 2}};
  for (const MapProblem& map : {MapProblem{cloud}, halved, halved.transposed()}) {
    std::optional<Rows> expected;
    for (const ConvTarget& target : conv_targets()) {
      ConvProblem problem = target.problem(map, 4, 8);
      // Eighths are exact in every precision, so one reference serves all.
      for (Rows* operand : {&problem.features, &problem.weights}) {
        *operand = random_rows(operand->rows, operand->cols, operand->cols);
        for (double& value : operand->values) value = std::round(8 * value) / 8;
      }
      if (!expected) expected = problem.expected();
      EXPECT_TRUE(target.gives(*expected, problem)) << target;
    }
  }
}

TEST(ConvData, AKittiScan) { expect_agreement_on("kitti_full_000000.bin", 4); }
TEST(ConvData, ANuScenesScan) { expect_agreement_on("nuscenes_lidar_top.bin", 5); }
TEST(ConvData, AScanNetRoom) { expect_agreement_on("scannet_scene0000_00.bin", 6); }

}  // namespace
}  // namespace quintet::test
