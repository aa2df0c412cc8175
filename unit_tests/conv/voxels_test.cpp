// Voxelisation against the sequential reference, for every space, backend and type.
#include <cmath>
#include <quintet/error.hpp>
#include <utility>

#include "conv/problems.hpp"
#include "support/errors.hpp"

namespace quintet::test {
namespace {

constexpr double lowest_voxel = std::numeric_limits<int>::min();
constexpr double highest_voxel = std::numeric_limits<int>::max();

PointProblem listed(const ConvTarget& target, const std::vector<double>& points,
                    PointType type = PointType::float64) {
  const std::int64_t count = std::ssize(points) / 3;
  return {.points = {count, 3, points}, .features = target.random(count, 2, 1), .type = type};
}

QUINTET_SUITE_ON(ConvVoxels, voxel_targets());

TEST_P(ConvVoxels, EveryTypeOfPointInEveryArrangement) {
  using enum PointType;
  for (const PointType type : {float32, float64, int32, int64}) {
    for (const Arrangement arrangement : all_arrangements) {
      PointProblem problem = scattered(GetParam(), 300, 5, 4, type);
      problem.voxel_size = 1.7;
      problem.arrangement = arrangement;
      if (arrangement != Arrangement::by_columns) problem.batch = random_batches(300, {0, 1});
      EXPECT_TRUE(GetParam().agrees(problem))
          << static_cast<int>(type) << ' ' << static_cast<int>(arrangement);
    }
  }
}

TEST_P(ConvVoxels, AnyNumberOfPointsAndChannels) {
  for (const int count : {0, 1, 2, 255, 256, 257, 1025}) {
    for (const int channels : {0, 1, 5, 33}) {
      EXPECT_TRUE(GetParam().agrees(scattered(GetParam(), count, 4, channels)))
          << count << ' ' << channels;
    }
  }
  PointProblem none = scattered(GetParam(), 0, 1);
  none.batch.emplace();
  EXPECT_TRUE(GetParam().agrees(none));
}

// A product with the reciprocal, or a division in float, puts some of these in the next voxel.
TEST_P(ConvVoxels, PointsOnTheFacesOfVoxels) {
  for (const PointType type : {PointType::float32, PointType::float64}) {
    for (const double size : {0.05, 0.1, 0.25, 49.0}) {
      std::vector<double> points = {-0.0, -1e-30, 1e-30};
      for (int i = -150; i < 150; ++i) {
        points.push_back(type == PointType::float32 ? static_cast<float>(i * size) : i * size);
      }
      PointProblem problem = listed(GetParam(), points, type);
      problem.voxel_size = size;
      EXPECT_TRUE(GetParam().agrees(problem)) << static_cast<int>(type) << ' ' << size;
    }
  }
}

TEST_P(ConvVoxels, EachAxisHasItsOwnSize) {
  PointProblem problem = listed(GetParam(), {1, 1, 1, -1, -1, -1});
  problem.voxel_size = {0.25, 0.5, 2};
  EXPECT_EQ(GetParam().voxelize(problem).voxels.voxels,
            (std::vector<reference::Voxel>{{0, -4, -2, -1}, {0, 4, 2, 0}}));
  problem = scattered(GetParam(), 500, 5);
  problem.voxel_size = {1, 0.3, 1.7};
  problem.stride = {1, 2, 3};
  EXPECT_TRUE(GetParam().agrees(problem));
}

TEST_P(ConvVoxels, SkipsPointsThatAreNotFiniteOnRequest) {
  const auto skipping = [](const std::vector<double>& points) {
    PointProblem problem = listed(GetParam(), points);
    problem.skip_non_finite = true;
    return problem;
  };
  // The box has two cells, so the key of a skipped point needs one more bit.
  PointProblem problem = skipping({not_a_number, 0, 0, 1, 0, 0, 1e300, infinity, 0, 0, 0, 0});
  EXPECT_EQ(GetParam().voxelize(problem).voxels.voxel_of_point, (std::vector{-1, 1, -1, 0}));
  EXPECT_TRUE(GetParam().agrees(problem));
  problem.batch = {-1, 0, 0, 0};
  EXPECT_TRUE(throws<ArgumentError>([&] { GetParam().voxelize(problem); }, {"negative batch"}));
  EXPECT_THROW(GetParam().voxelize(skipping({1e300, 0, 0})), OverflowError);

  EXPECT_TRUE(GetParam().agrees(skipping({0, 0, -infinity, not_a_number, 0, 0})));
  // These keys are sorted in parts.
  EXPECT_TRUE(GetParam().agrees(skipping(
      {0x1p21, 0x1p21, 0x1p20 - 1, 0, not_a_number, 0, 1, 1, 1, infinity, 0, 0, 5, 5, 5})));
}

TEST_P(ConvVoxels, SkipsAnyShareOfALargeCloud) {
  for (const int period : {1, 2, 1000}) {
    PointProblem problem = scattered(GetParam(), 5000, 6, 2, PointType::float32);
    problem.skip_non_finite = true;
    problem.batch = random_batches(5000, {0, 3});
    for (int i = 0; i < 5000; i += period) {
      problem.points(i, i % 3) = problem.features(i, 0) = not_a_number;
    }
    EXPECT_TRUE(GetParam().agrees(problem)) << period;
  }
}

TEST_P(ConvVoxels, AStrideRoundsDownOnBothSidesOfZero) {
  for (const PerAxis stride : {PerAxis(2), PerAxis(3, 1, 8), PerAxis(1 << 30, 1, 1)}) {
    PointProblem problem = scattered(GetParam(), 400, 12);
    problem.stride = stride;
    EXPECT_TRUE(GetParam().agrees(problem)) << stride.x;
  }
}

TEST_P(ConvVoxels, BatchesAreAnyNumbersInAnyOrder) {
  constexpr int most = std::numeric_limits<int>::max();
  for (const auto& choices : {std::vector{7}, {most}, {5, 0, 1000}, {most, 0, most - 1, 65536}}) {
    PointProblem problem = scattered(GetParam(), 500, 2);
    problem.batch = random_batches(500, choices);
    EXPECT_TRUE(GetParam().agrees(problem)) << choices.front();
  }
}

TEST_P(ConvVoxels, VoxelsAtTheLimitsOfInt) {
  const ConvTarget& target = GetParam();
  for (const PointType type : {PointType::float64, PointType::int32, PointType::int64}) {
    EXPECT_TRUE(target.agrees(listed(
        target,
        {highest_voxel, highest_voxel, lowest_voxel, lowest_voxel, highest_voxel - 1, lowest_voxel},
        type)));
  }
  EXPECT_TRUE(target.agrees(listed(target, {highest_voxel + 0.5, 0, lowest_voxel + 0.5})));
  PointProblem beyond_int =
      listed(target, {0x1p40, -0x1p41, 5, 0x1p40 - 1, 0, 5}, PointType::int64);
  beyond_int.voxel_size = 1 << 20;
  EXPECT_TRUE(target.agrees(beyond_int));
}

TEST_P(ConvVoxels, ManyPointsInFewVoxelsGiveTheSameBitsEachTime) {
  const PointProblem problem = scattered(GetParam(), 100'000, 10, 2);
  EXPECT_TRUE(GetParam().agrees(problem));
  EXPECT_TRUE(GetParam().voxelize(problem) == GetParam().voxelize(problem));
}

// The sum is past the largest half, and most terms are below the last bit of one.
TEST_P(ConvVoxels, ThousandsOfPointsInOneVoxelAmongOthers) {
  PointProblem problem = scattered(GetParam(), 3000, 6);
  for (std::int64_t i = 0; i < problem.points.rows; ++i) {
    for (int c = 0; c < 3; ++c) {
      if (i % 10 != 0) problem.points(i, c) = 0.5;
      problem.features(i, c) = GetParam().round(100 + 50 * problem.features(i, c));
    }
  }
  EXPECT_TRUE(GetParam().agrees(problem));
}

TEST_P(ConvVoxels, NaNAndInfFeaturesStayInTheirVoxels) {
  PointProblem problem = scattered(GetParam(), 400, 3);
  problem.features(7, 0) = not_a_number;
  problem.features(100, 1) = infinity;
  problem.features(399, 2) = -infinity;
  EXPECT_TRUE(GetParam().agrees(problem));
}

TEST_P(ConvVoxels, RandomCloudsAgreeWithTheReference) {
  for (std::uint64_t seed = 0; seed < 16; ++seed) {
    EXPECT_TRUE(GetParam().agrees(random_points(GetParam(), seed))) << "seed " << seed;
  }
}

TEST_P(ConvVoxels, BadArgumentsNameTheirCause) {
  const PointProblem good = scattered(GetParam(), 700, 5);
  PointProblem bad;
  const auto run = [&] { GetParam().voxelize(std::exchange(bad, good)); };
  bad = good;
  for (const double value : {not_a_number, infinity, -infinity}) {
    bad.points(613, 2) = value;
    EXPECT_TRUE(throws<ArgumentError>(run, {"613"})) << value;
  }
  for (const double size : {0.0, -1.0, not_a_number, infinity}) {
    bad.voxel_size = size;
    EXPECT_TRUE(throws<ArgumentError>(run, {"voxel"})) << size;
    bad.voxel_size = {1, 1, size};
    EXPECT_TRUE(throws<ArgumentError>(run, {"voxel_size is 1x1x"})) << size;
  }
  for (const PerAxis stride : {PerAxis(0), PerAxis(1, 1, -2)}) {
    bad.stride = stride;
    EXPECT_TRUE(throws<ArgumentError>(run, {"stride"}));
  }
  bad.batch.emplace(700).at(345) = -1;
  EXPECT_TRUE(throws<ArgumentError>(run, {"batch"}));
  bad.batch.emplace(699);
  EXPECT_TRUE(throws<ShapeError>(run, {"699", "700"}));
  bad.features = Rows::zeros(701, 3);
  EXPECT_TRUE(throws<ShapeError>(run, {"701", "700"}));
  for (const int columns : {2, 4}) {
    bad.points = Rows::zeros(700, columns);
    EXPECT_TRUE(throws<ShapeError>(run, {std::to_string(columns)}));
  }
  EXPECT_TRUE(GetParam().agrees(good));
}

TEST_P(ConvVoxels, VoxelsOutsideIntAndBoxesTooLargeToNumberAreRefused) {
  const ConvTarget& target = GetParam();
  for (const PointType type : {PointType::float64, PointType::int64}) {
    for (const double value : {highest_voxel + 1, lowest_voxel - 1, 0x1p32, -0x1p63}) {
      EXPECT_THROW(target.voxelize(listed(target, {0, value, 0}, type)), OverflowError) << value;
    }
  }
  EXPECT_THROW(target.voxelize(listed(target, {0, 0, lowest_voxel - 0.5})), OverflowError);
  PointProblem infinite_quotient = listed(target, {1e300, 0, 0});
  infinite_quotient.voxel_size = 1e-300;
  EXPECT_THROW(target.voxelize(infinite_quotient), OverflowError);
  PointProblem rounded_out = listed(target, {lowest_voxel, 0, 0}, PointType::int32);
  rounded_out.stride = 3;
  EXPECT_THROW(target.voxelize(rounded_out), OverflowError);

  EXPECT_THROW(target.voxelize(listed(target, {1, 1, 1, 0x1p21, 0x1p21, 0x1p20})), OverflowError);
  PointProblem largest = listed(target, {1, 1, 1, 0x1p21, 0x1p21, 0x1p20 - 1});
  EXPECT_TRUE(target.agrees(largest));
  largest.batch = {0, 1};
  EXPECT_THROW(target.voxelize(largest), OverflowError);
  // The number of its cells is a multiple of 2^64.
  EXPECT_THROW(target.voxelize(listed(
                   target, {lowest_voxel, lowest_voxel, 0, highest_voxel, highest_voxel, 0})),
               OverflowError);
}

TEST_P(ConvVoxels, ARangeSkipsPointsAndCountsFromItsCorner) {
  PointProblem problem =
      listed(GetParam(), {-1, 2, 0, 0.9, 2.9, 0.5, 1, 2, 0, -1.1, 2, 0, 0, 1e300, 0});
  problem.voxel_size = 0.5;
  problem.other_options.range = PointRange{{-1, 2, 0}, {1, 3, 1}};
  EXPECT_EQ(GetParam().voxelize(problem).voxels,
            (Voxels{{{0, 0, 0, 0}, {0, 3, 1, 1}}, 1, {0, 1, -1, -1, -1}, PerAxis(4, 2, 2)}));
  problem.other_options.grid = PerAxis(3, 9, 9);
  EXPECT_TRUE(GetParam().agrees(problem));
  problem.other_options.range->high[1] = 2;
  EXPECT_TRUE(throws<ArgumentError>([&] { GetParam().voxelize(problem); }, {"range along y"}));
  problem.other_options.range.reset();
  EXPECT_TRUE(throws<ArgumentError>([&] { GetParam().voxelize(problem); }, {"point 0", "3x9x9"}));
}

TEST_P(ConvVoxels, CrowdedVoxelsByEveryReductionAndCap) {
  PointProblem problem = scattered(GetParam(), 30000, 3, 2);
  for (std::int64_t i = 0; i < problem.points.rows; ++i) {
    for (int axis = 0; axis < 3 && i % 3 > 0; ++axis) problem.points(i, axis) = 0;
  }
  for (const Reduction reduction : {Reduction::mean, Reduction::max, Reduction::first}) {
    for (const int cap : {0, 5, 9000}) {
      problem.other_options.reduction = reduction;
      problem.other_options.max_points = cap;
      EXPECT_TRUE(GetParam().agrees(problem)) << static_cast<int>(reduction) << ", " << cap;
    }
  }
}

}  // namespace
}  // namespace quintet::test
