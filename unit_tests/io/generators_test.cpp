#include <algorithm>
#include <array>
#include <cmath>
#include <quintet/error.hpp>
#include <quintet/host_cloud.hpp>
#include <quintet/host_io.hpp>
#include <set>
#include <sstream>

#include "support/errors.hpp"

namespace quintet::test {
namespace {

TEST(IoGenerators, StencilsHaveTheirKnownSizesAndAreSymmetric) {
  const auto expect = [](const char* recipe, int rows, int entries) {
    const HostMatrix A = generate_matrix(recipe);
    EXPECT_EQ(A.rows, rows) << recipe;
    EXPECT_EQ(A.nnz(), entries) << recipe;
    std::ostringstream out;
    EXPECT_NO_THROW(save(out, A, {.symmetry = MarketSymmetry::symmetric})) << recipe;
  };
  expect("grid2d5:1", 1, 1);
  expect("grid2d5:10", 100, 5 * 100 - 4 * 10);
  expect("grid3d7:5", 125, 7 * 125 - 6 * 25);
  expect("grid3d27:5", 125, 13 * 13 * 13);
  expect("fem3dof:4", 3 * 64, 9 * 10 * 10 * 10);
}

TEST(IoGenerators, RowsAreSortedWithADominantDiagonal) {
  for (const char* recipe :
       {"grid3d7:4", "fem3dof:3", "rmat:8:8", "uniform:8:8", "mixed:1", "mixed:5"}) {
    const HostMatrix A = generate_matrix(recipe);
    for (std::int64_t row = 0; row < A.rows; ++row) {
      double margin = 0;
      for (std::int64_t k = A.row_offsets[row]; k < A.row_offsets[row + 1]; ++k) {
        margin += A.columns[k] == row ? A.values.parts[k] : -std::abs(A.values.parts[k]);
        EXPECT_TRUE(k == A.row_offsets[row] || A.columns[k - 1] < A.columns[k]) << recipe;
      }
      EXPECT_GT(margin, 0) << recipe;
    }
  }
}

TEST(IoGenerators, GraphsFallIntoQuadrantsByTheirProbabilities) {
  const auto top_left_share = [](const HostMatrix& A) {
    const auto end = A.columns.begin() + A.row_offsets[A.rows / 2];
    const auto inside =
        std::count_if(A.columns.begin(), end, [&](auto col) { return col < A.cols / 2; });
    const auto drawn = inside - A.rows / 2;
    return static_cast<double>(drawn) / static_cast<double>(A.nnz() - A.rows);
  };
  EXPECT_NEAR(top_left_share(generate_matrix("rmat:16:1")), 0.57, 0.015);
  EXPECT_NEAR(top_left_share(generate_matrix("uniform:16:1")), 0.25, 0.015);
}

TEST(IoGenerators, AMixedMatrixIsAStencilThenAGraphThenDenseRows) {
  const HostMatrix A = generate_matrix("mixed:8");
  const HostMatrix stencil = generate_matrix("grid3d27:8");
  const HostMatrix graph = generate_matrix("rmat:8:8");
  ASSERT_EQ(A.rows, 512 + 256 + 4);
  auto columns = stencil.columns;
  for (const auto col : graph.columns) columns.push_back(512 + col);
  for (int k = 0; k < 4 * A.cols; ++k) columns.push_back(k % A.cols);
  EXPECT_EQ(A.columns, columns);
}

TEST(IoGenerators, TheSeedDecidesTheMatrix) {
  EXPECT_TRUE(generate_matrix("rmat:6:4", 1) == generate_matrix("RMAT:6:4", 1));
  EXPECT_NE(generate_matrix("rmat:6:4", 1).columns, generate_matrix("rmat:6:4", 2).columns);
  EXPECT_NE(generate_matrix("grid2d5:3", 1).values.parts,
            generate_matrix("grid2d5:3").values.parts);
}

TEST(IoGenerators, RefusesBadAndHugeRecipes) {
  for (const char* recipe :
       {"", "cube:3", "grid2d5", "grid2d5:", "grid2d5:0", "grid2d5:3x", "grid2d5:3:3", "rmat:5"}) {
    EXPECT_TRUE(throws<ArgumentError>([&] { generate_matrix(recipe); }, {"unknown generator"}))
        << recipe;
  }
  for (const char* recipe :
       {"grid3d27:9000000000000", "rmat:64:1", "uniform:1:9000000000000", "mixed:400"}) {
    EXPECT_TRUE(throws<ArgumentError>([&] { generate_matrix(recipe); }, {"past the limit"}))
        << recipe;
  }
}

TEST(IoClouds, ACubeHasDistinctVoxelsInRandomOrder) {
  for (const auto& [points, side] : {std::pair(200, 10), std::pair(201, 11)}) {
    const HostCloud cloud = generate_cloud("cube:" + std::to_string(points));
    const std::vector<double>& at = cloud.positions;
    std::vector<std::array<double, 3>> voxels;
    for (std::size_t i = 0; i < at.size(); i += 3) voxels.push_back({at[i], at[i + 1], at[i + 2]});
    EXPECT_EQ(cloud.channels, 0);
    EXPECT_EQ(std::ssize(std::set(voxels.begin(), voxels.end())), points);
    EXPECT_FALSE(std::is_sorted(voxels.begin(), voxels.end()));
    const std::set<double> coordinates(at.begin(), at.end());
    EXPECT_EQ(std::ssize(coordinates), side);
    EXPECT_EQ(*coordinates.begin(), 0);
    EXPECT_EQ(*coordinates.rbegin(), side - 1);
  }
}

TEST(IoClouds, GeneratorsFollowTheirRecipeAndSeed) {
  const HostCloud scan = generate_cloud("lidar:140000");
  EXPECT_EQ(scan.size(), 140000);
  EXPECT_EQ(scan.features.size(), 140000U);
  EXPECT_TRUE(std::all_of(scan.positions.begin(), scan.positions.end(),
                          [](double metres) { return std::abs(metres) < 50; }));
  for (const char* recipe : {"cube:50", "LiDAR:50"}) {
    EXPECT_TRUE(generate_cloud(recipe) == generate_cloud(recipe, 0));
    EXPECT_FALSE(generate_cloud(recipe) == generate_cloud(recipe, 1));
  }
  for (const char* recipe : {"", "cube", "cube:", "cube:0", "cube:1e6", "cube:2:2", "ball:9",
                             "lidar:536870913", "lidar:99999999999999999999"}) {
    EXPECT_TRUE(throws<ArgumentError>([&] { generate_cloud(recipe); }, {"cube:N or lidar:N"}));
  }
}

}  // namespace
}  // namespace quintet::test
