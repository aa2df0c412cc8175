// Kernel maps against the sequential reference, for every space and backend.
#include <quintet/error.hpp>
#include <random>

#include "conv/targets.hpp"
#include "support/errors.hpp"

namespace quintet::test {
namespace {

using reference::find_voxels;

constexpr int lowest_int = std::numeric_limits<int>::min();
constexpr int highest_int = std::numeric_limits<int>::max();

/// A clump of voxels in each corner of the box from `low` to `high`.
Voxels corners(Voxel low, Voxel high) {
  std::vector<Cells> clumps;
  for (int corner = 0; corner < 16; ++corner) {
    Voxel start = low;
    for (int r = 0; r < 4; ++r) {
      if ((corner >> r & 1) != 0) start[r] = r == 0 ? high[r] : high[r] - 2;
    }
    clumps.push_back(random_cells(20, 3, start, corner));
  }
  clumps.push_back({low, high});
  return find_voxels(joined(clumps));
}

QUINTET_SUITE_ON(ConvMaps, map_targets());

TEST_P(ConvMaps, OddEvenAndUnequalKernels) {
  const Voxels cloud = random_voxels(300);
  for (const PerAxis size : std::initializer_list<PerAxis>{
           1, 2, 3, 4, 5, 7, {1, 1, 9}, {9, 1, 1}, {1, 6, 1}, {3, 3, 1}, {2, 3, 4}, {1, 1, 33}}) {
    EXPECT_TRUE(GetParam().agrees(MapProblem{cloud, {.kernel_size = size}}, 2));
  }
}

TEST_P(ConvMaps, KernelsOfTheLargestVolume) {
  const Voxels cloud = find_voxels(random_cells(60, {3, 3, 40}));
  for (const PerAxis size :
       {PerAxis(16, 8, 8), PerAxis(1, 1, max_kernel_volume), PerAxis(max_kernel_volume, 1, 1)}) {
    EXPECT_TRUE(GetParam().agrees(MapProblem{cloud, {.kernel_size = size}}));
  }
}

TEST_P(ConvMaps, StridesAndDilationsOnInputsThatHaveAStride) {
  for (const PerAxis lattice : {PerAxis(1), PerAxis(2), PerAxis(3, 1, 4)}) {
    const Voxels cloud = random_voxels(200, lattice);
    for (const PerAxis stride : {PerAxis(1), PerAxis(2), PerAxis(1, 3, 2), PerAxis(50)}) {
      for (const PerAxis dilation : {PerAxis(1), PerAxis(2, 1, 3)}) {
        for (const int size : {2, 3}) {
          EXPECT_TRUE(GetParam().agrees(MapProblem{cloud, {size, stride, dilation}}, 2));
        }
      }
    }
  }
}

TEST_P(ConvMaps, GivenOutputsOffTheInputsLattice) {
  const std::array lattices = {PerAxis(1), PerAxis(2), PerAxis(3, 2, 1), PerAxis(1, 4, 3)};
  for (const PerAxis from : lattices) {
    for (const PerAxis to : lattices) {
      const Voxels input = find_voxels(random_cells(300, 12, {0, -7, -5, -6}, 1), from);
      const Voxels output = find_voxels(random_cells(300, 14, {0, -5, -9, -7}, 2), to);
      EXPECT_TRUE(GetParam().agrees(MapProblem{input, {}, output}, 1));
      EXPECT_TRUE(GetParam().agrees(MapProblem{input, {{2, 3, 4}, 1, {1, 2, 1}, true}, output}, 1));
    }
  }
}

TEST_P(ConvMaps, GivenOutputsBesideAroundAndFarFromTheInput) {
  const Voxels input = find_voxels(all_cells(4, {1, 0, 0, 0}));
  for (const Cells& cells :
       {all_cells(4, {1, 0, 0, 0}), all_cells(4, {1, 4, 0, 0}), all_cells(4, {1, 0, 0, -4}),
        all_cells(10, {1, -3, -3, -3}), all_cells(4, {0, 0, 0, 0}), all_cells(4, {2, 0, 0, 0}),
        all_cells(4, {1, 0, 100'000, -100'000})}) {
    EXPECT_TRUE(GetParam().agrees(MapProblem{input, {}, find_voxels(cells)}, 1));
  }
}

// The end of one line, plane or batch comes right before the start of the next.
TEST_P(ConvMaps, NoNeighbourIsFoundAcrossTheEdgeOfAFullBox) {
  for (const PerAxis sides :
       {PerAxis(1), PerAxis(4), PerAxis(1, 1, 9), PerAxis(9, 1, 1), PerAxis(2, 8, 1)}) {
    const Voxels cloud = find_voxels(
        joined({all_cells(sides), all_cells(sides, {1, 0, 0, 0}), all_cells(sides, {2, 0, 0, 0})}));
    for (const int size : {2, 3, 5}) {
      EXPECT_TRUE(GetParam().agrees(MapProblem{cloud, {.kernel_size = size}}, 1));
    }
    EXPECT_TRUE(GetParam().agrees(MapProblem{cloud, {.stride = 2, .dilation = 3}}, 1));
  }
}

TEST_P(ConvMaps, HalvingUsesEachVoxelOnceWhereverItsPlaneLies) {
  for (int z = -3; z <= 3; ++z) {
    const MapProblem problem = {find_voxels(all_cells({5, 6, 1}, {0, -2, z, z})), {2, 2}};
    EXPECT_EQ(GetParam().map(problem).pairs, 30) << z;
    EXPECT_TRUE(GetParam().agrees(problem, 1)) << z;
  }
}

TEST_P(ConvMaps, EmptyInputsAndOutputs) {
  const Voxels some = random_voxels(40);
  for (const MapProblem& problem : {MapProblem{Voxels()}, MapProblem{{}, {.stride = 2}},
                                    MapProblem{{}, {}, some}, MapProblem{{}, {}, Voxels()}}) {
    EXPECT_TRUE(GetParam().agrees(problem, 2));
  }
}

TEST_P(ConvMaps, SizesAroundTheBlocksOfTheSearch) {
  for (const int size : {1, 2, 255, 256, 257, 511, 512, 513, 1024, 1025}) {
    Cells cells = all_cells({13, 9, 9});
    cells.resize(size);
    EXPECT_TRUE(GetParam().agrees(MapProblem{find_voxels(cells)}));
  }
}

TEST_P(ConvMaps, LargeCloudsOfManyBlocks) {
  const Voxels cloud = random_voxels(7000);
  EXPECT_TRUE(GetParam().agrees(MapProblem{cloud}));
  EXPECT_TRUE(GetParam().agrees(MapProblem{cloud, {.stride = 2}}, 1));
  EXPECT_TRUE(GetParam().agrees(
      MapProblem{find_voxels(random_cells(5000, {1, 1, 9000})), {.kernel_size = {1, 2, 5}}}));
}

TEST_P(ConvMaps, LargeCloudsAgainstSmallOnes) {
  const Cells cube = all_cells(18);
  const Cells sparse = random_cells(700, {400, 18, 18}, {0, -200, 0, 0});
  const Voxels clumped = find_voxels(joined({cube, sparse}));
  // All the queries of the cube fall among a few inputs, and the transpose skips most blocks.
  for (const Cells& few : {Cells{{0, 9, 9, 9}}, Cells{cube.front(), cube.back()}, sparse}) {
    EXPECT_TRUE(GetParam().agrees(MapProblem{find_voxels(few), {}, clumped}, 1));
  }
  EXPECT_TRUE(GetParam().agrees(MapProblem{clumped, {.stride = 9}}, 1));
}

TEST_P(ConvMaps, CoordinatesAndBatchesAtTheLimitsOfInt) {
  for (const Voxels& cloud :
       {corners({0, lowest_int, lowest_int, lowest_int},
                {0, lowest_int + 6, lowest_int + 6, lowest_int + 6}),
        corners({highest_int - 1, highest_int - 6, highest_int - 6, highest_int - 6},
                {highest_int, highest_int, highest_int, highest_int}),
        corners({0, -3, -3, -3}, {highest_int, 3, 3, 3}),
        // Arithmetic that wrapped would make neighbours of the two ends.
        corners({0, lowest_int, 0, 0}, {1, highest_int, 5, 5}),
        corners({0, 0, lowest_int, 0}, {1, 5, highest_int, 5}),
        corners({0, 0, 0, lowest_int}, {1, 5, 5, highest_int})}) {
    EXPECT_TRUE(GetParam().agrees(MapProblem{cloud}));
    EXPECT_TRUE(GetParam().agrees(MapProblem{cloud, {.stride = 2}}, 1));
  }
}

TEST_P(ConvMaps, BoxesWhoseCellsTakeUpTo62BitsToNumber) {
  for (const Voxel high :
       {Voxel{0, 1023, 1023, 1023}, Voxel{0, 2044, 1020, 1020}, Voxel{0, 2047, 1023, 1023},
        Voxel{0, 2044, 2044, 1020}, Voxel{0, 2047, 2047, 1023}, Voxel{2, 70'000, 70'000, 70'000},
        Voxel{0, 1'660'000, 1'660'000, 1'660'000}, Voxel{0, 1 << 21, 1 << 21, (1 << 20) - 64},
        Voxel{999, 165'000, 165'000, 165'000}}) {
    const Voxels cloud = corners({}, high);
    EXPECT_TRUE(GetParam().agrees(MapProblem{cloud})) << high[1];
    EXPECT_TRUE(GetParam().agrees(MapProblem{cloud, {2, 2}}, 1)) << high[1];
  }
}

TEST_P(ConvMaps, ADilationOfHalfTheRangeOfInt) {
  constexpr int far = 1 << 30;
  const Voxels cloud = find_voxels({{0, 0, 0, lowest_int}, {0, 0, 0, -far}, {}, {0, 0, 1, far}});
  EXPECT_TRUE(GetParam().agrees(MapProblem{cloud, {.dilation = {1, 1, far}}}, 1));
}

TEST_P(ConvMaps, BadOptionsNameTheirCause) {
  const Voxels cloud = random_voxels(20);
  const auto refuses = [&](const MapProblem& problem, const char* phrase) {
    return throws<ArgumentError>([&] { GetParam().map(problem); }, {phrase});
  };
  for (const PerAxis bad : {PerAxis(0), PerAxis(1, -1, -1), PerAxis(1, 1, 0)}) {
    EXPECT_TRUE(refuses({cloud, {.kernel_size = bad}}, "kernel"));
    EXPECT_TRUE(refuses({cloud, {.stride = bad}}, "stride"));
    EXPECT_TRUE(refuses({cloud, {.dilation = bad}}, "dilation"));
  }
  // The volumes of the last two are multiples of 2^32 and 2^64.
  for (const PerAxis size : {PerAxis(5, 5, 41), PerAxis(1 << 16, 1 << 16, 1), PerAxis(1 << 22)}) {
    EXPECT_TRUE(refuses({cloud, {.kernel_size = size}}, "1024"));
  }
  EXPECT_TRUE(refuses({cloud, {.stride = {1, 2, 1}}, cloud}, "stride"));
  EXPECT_TRUE(refuses({cloud, {.transposed = true}}, "transposed"));
}

TEST_P(ConvMaps, StridesReachesAndBoxesThatOverflowAreRefused) {
  const ConvTarget& target = GetParam();
  const Voxels coarse = find_voxels({{}}, 1 << 16);
  EXPECT_THROW(target.map({coarse, {.stride = {1, 1 << 15, 1}}}), OverflowError);
  EXPECT_THROW(target.map({coarse, {.dilation = {1, 1, 1 << 16}}}), OverflowError);
  const Voxels origin = find_voxels({{}});
  EXPECT_THROW(target.map({origin, {{7, 1, 1}, 1, {1 << 30, 1, 1}}}), OverflowError);
  EXPECT_THROW(target.map({find_voxels({{0, 0, lowest_int, 0}}), {.stride = 3}}), OverflowError);

  const Voxels widest = corners({0, 1, 1, 1}, {0, 1 << 21, 1 << 21, (1 << 20) - 1});
  EXPECT_TRUE(target.agrees(MapProblem{widest, {.kernel_size = 1}}));
  EXPECT_THROW(target.map({widest, {.kernel_size = 3}}), OverflowError);
}

TEST_P(ConvMaps, AHugeCloudOnSampledRows) {
  const ConvTarget& target = GetParam();
  const ConvProblem problem =
      target.problem({random_voxels(target.is_gpu ? 1'300'000 : 85'000)}, 1, 2);
  const Voxels& cloud = problem.map.input;
  std::vector<std::int64_t> sample;
  for (std::int64_t row = cloud.size() - 1; row >= 0; row -= 97) sample.push_back(row);
  const Rows expected = reference::conv_rows(sample, cloud, cloud, problem.map.geometry,
                                             problem.features, problem.weights);
  for (const Rows& result : target.convolve(problem, forced_algorithms())) {
    EXPECT_LE(reference::relative_error(result.select(sample), expected), target.tolerance);
  }
}

TEST_P(ConvMaps, APaddingGeneratesEveryOutputThatReadsAnything) {
  for (int seed = 0; seed < 60; ++seed) {
    std::mt19937 engine(seed);
    const auto from = [&](int least, int count) {
      const auto draw = [&] { return least + static_cast<int>(engine() % count); };
      return PerAxis{draw(), draw(), draw()};
    };
    MapOptions geometry = {from(1, 4), from(1, 3), from(1, 2), seed % 3 == 0};
    geometry.padding = from(0, 3);
    if (geometry.transposed) geometry.output_padding = from(0, 2);
    const int stride = geometry.transposed ? 6 : 1 + seed % 2;
    const int corner = seed % 4 < 2 ? 0 : -4 * stride;
    Voxels input = find_voxels(joined({random_cells(20, 8 * stride, {0, corner, corner, 0}, seed),
                                       random_cells(3, 8 * stride, {2, 0, 0, corner}, seed)}),
                               stride);
    if (corner == 0) input.grid = from(8, 2);
    EXPECT_TRUE(GetParam().agrees({input, geometry}, 2)) << seed;
  }
}

TEST_P(ConvMaps, AGridMayLeaveNoOutput) {
  Voxels input = find_voxels({{0, 4, 0, 0}, {0, 0, 4, 0}});
  input.grid = 5;
  const MapProblem past_the_end = {input, {.kernel_size = 2, .stride = 2, .padding = 0}};
  EXPECT_EQ(past_the_end.output().size(), 0);
  EXPECT_TRUE(GetParam().agrees(past_the_end, 2));
  EXPECT_TRUE(GetParam().agrees({input, {.kernel_size = 2, .stride = 2}}, 1));
  EXPECT_TRUE(GetParam().agrees({Voxels(), {.padding = 1}}, 1));
}

TEST_P(ConvMaps, BadPaddingsNameTheirCause) {
  Voxels input = find_voxels({{0, 0, 0, 0}});
  input.grid = 2;
  const auto map = [&](const MapOptions& options) {
    return [=] { GetParam().map({input, options}); };
  };
  EXPECT_TRUE(throws<ArgumentError>(map({.padding = -1}), {"padding", "at least 0"}));
  EXPECT_TRUE(throws<ShapeError>(map({.padding = 0}), {"leaves nothing", "2x2x2"}));
  EXPECT_TRUE(throws<ArgumentError>(map({.padding = 1, .output_padding = 1}), {"transposed"}));
  EXPECT_TRUE(throws<ArgumentError>(map({.padding = 1, .even_from_zero = true}), {"give one"}));
  EXPECT_THROW(GetParam().map({find_voxels({{0, highest_int, 0, 0}}), {.padding = 1}}),
               OverflowError);
}

}  // namespace
}  // namespace quintet::test
