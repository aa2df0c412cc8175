// The sequential reference, against results worked by hand and a dense convolution.
#include "conv/targets.hpp"

namespace quintet::test {
namespace {

TEST(ConvReference, VoxelisesAndCoarsensACloudWorkedByHand) {
  const Rows points = {4, 3, {0.6, 0, -0.1, -1.2, 1, 0, 0.9, 0.4, -0.5, -9, 0, 0}};
  const Voxels cloud = reference::voxelize(points, 0.5, {0, 0, 0, 3});
  EXPECT_EQ(cloud, (Voxels{{{0, -3, 2, 0}, {0, 1, 0, -1}, {3, -18, 0, 0}}, 1, {1, 0, 1, 2}}));
  EXPECT_EQ(reference::voxel_features(cloud, {4, 1, {1, 5, 2, 7}}), (Rows{3, 1, {5, 1.5, 7}}));
  const Voxels coarse = reference::coarsen(reference::coarsen(cloud, 2), {2, 1, 3});
  EXPECT_EQ(coarse, (Voxels{{{0, -4, 2, 0}, {0, 0, 0, -6}, {3, -20, 0, 0}}, {4, 2, 6}, {0, 1, 2}}));
}

TEST(ConvReference, ConvolvesALineWorkedByHand) {
  const Voxels line = reference::find_voxels({{0, 0, 0, 0}, {0, 0, 0, 1}, {0, 0, 0, 3}});
  const MapOptions geometry = {.kernel_size = {1, 1, 4}};
  EXPECT_EQ(reference::neighbours(line, line, geometry),
            (std::vector{-1, 0, -1, 0, 1, 2, 1, -1, -1, -1, 2, -1}));
  const Rows features = {3, 1, {1, 2, 3}};
  const Rows weights = {4, 1, {1, 10, 100, 1000}};
  EXPECT_EQ(reference::conv(line, line, geometry, features, weights),
            (Rows{3, 1, {210, 3021, 30}}));
  const reference::ConvEpilogue epilogue = {{2}, {-100}, {3, 1, {1, 2, 3}}, true};
  const std::vector<std::int64_t> which = {2, 0};
  EXPECT_EQ(reference::conv_rows(which, line, line, geometry, features, weights, epilogue),
            (Rows{2, 1, {0, 321}}));
}

TEST(ConvReference, MatchesADenseConvolution) {
  for (const MapProblem& map : maps_on_a_small_grid()) {
    const ConvProblem problem = {map, random_rows(map.input.size(), 2, 1),
                                 random_rows(map.volume() * 2, 3, 2)};
    const Rows dense = dense_conv(map, problem.features, problem.weights);
    EXPECT_NE(dense, Rows::zeros(dense.rows, dense.cols));
    EXPECT_LE(reference::relative_error(problem.expected(), dense), 1e-14) << name_of(map);
  }
}

TEST(ConvReference, TheErrorIsRelativeToTheLargestValueAndStrictOnNaNAndInf) {
  const auto error = [](double a, double b, double expected_a, double expected_b) {
    return reference::relative_error({1, 2, {a, b}}, {1, 2, {expected_a, expected_b}});
  };
  EXPECT_EQ(error(-8, 3, -8, 1), 0.25);
  EXPECT_EQ(error(infinity, 3, infinity, 2), 0.5);
  EXPECT_EQ(error(not_a_number, 0, not_a_number, 0), 0);
  EXPECT_EQ(error(not_a_number, 1, 1, 1), infinity);
  EXPECT_EQ(error(1, 1, not_a_number, 1), infinity);
  EXPECT_EQ(error(infinity, 1, -infinity, 1), infinity);
  EXPECT_EQ(error(not_a_number, 1, infinity, 1), infinity);
  EXPECT_EQ(error(1e-30, 0, 0, 0), infinity);
  EXPECT_EQ(reference::relative_error(Rows::zeros(2, 1), Rows::zeros(1, 2)), infinity);
}

}  // namespace
}  // namespace quintet::test
