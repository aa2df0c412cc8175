// Gradients and pooling against the sequential reference, and that against finite differences.
#include <numeric>

#include "conv/problems.hpp"

namespace quintet::test {
namespace {

using reference::relative_error;

reference::ConvGradients expected_gradients(const ConvProblem& problem, const Rows& gradient) {
  const MapProblem& map = problem.map;
  return reference::conv_gradients(map.input, map.output(), map.geometry, problem.features,
                                   problem.weights, gradient);
}

::testing::AssertionResult gradients_agree(const ConvTarget& target, const ConvProblem& problem) {
  const Rows gradient = target.random(problem.map.output().size(), problem.weights.cols, 9);
  const ConvOptions options = {.backend = target.backend, .allow_tf32 = target.allows_tf32};
  const reference::ConvGradients actual = target.differentiate_on(problem, gradient, options);
  const reference::ConvGradients expected = expected_gradients(problem, gradient);
  const std::array errors = {relative_error(actual.input, expected.input),
                             relative_error(actual.weights, expected.weights),
                             relative_error(actual.bias, expected.bias)};
  // The weights' and the bias's are floats, of exact products unless those are TF32.
  const double weight_tolerance = target.allows_tf32 ? target.tolerance : float_tolerance;
  if (errors[0] > target.tolerance || errors[1] > weight_tolerance || errors[2] > float_tolerance) {
    return ::testing::AssertionFailure()
           << "off by " << ::testing::PrintToString(errors) << " with " << name_of(problem.map)
           << ", channels " << problem.features.cols << " to " << problem.weights.cols;
  }
  if (target.differentiate_on(problem, gradient, options) == actual) {
    return ::testing::AssertionSuccess();
  }
  return ::testing::AssertionFailure() << "a second run has other bits";
}

TEST(ConvReference, GradientsAreTheFiniteDifferencesOfADenseConvolution) {
  const auto dot = [](const Rows& a, const Rows& b) {
    return std::inner_product(a.values.begin(), a.values.end(), b.values.begin(), 0.0);
  };
  for (const MapProblem& map : maps_on_a_small_grid()) {
    const ConvProblem problem = {map, random_rows(map.input.size(), 2, 1),
                                 random_rows(map.volume() * 2, 3, 2)};
    const Rows gradient = random_rows(map.output().size(), 3, 3);
    const reference::ConvGradients found = expected_gradients(problem, gradient);
    const auto loss = [&](const ConvProblem& at) {
      return dot(dense_conv(map, at.features, at.weights), gradient);
    };
    const double start = loss(problem);
    for (const auto& [operand, derivative] : {std::pair(&ConvProblem::features, found.input),
                                              std::pair(&ConvProblem::weights, found.weights)}) {
      constexpr double step = 1e-3;
      const Rows direction = random_rows(derivative.rows, derivative.cols, 4);
      ConvProblem moved = problem;
      for (std::size_t i = 0; i < direction.values.size(); ++i) {
        (moved.*operand).values[i] += step * direction.values[i];
      }
      EXPECT_NEAR((loss(moved) - start) / step, dot(derivative, direction), 1e-8) << name_of(map);
    }
  }
}

QUINTET_SUITE_ON(ConvGradients, conv_targets());

TEST_P(ConvGradients, EveryKindOfMap) {
  for (const MapProblem& map : maps_on_a_small_grid()) {
    EXPECT_TRUE(gradients_agree(GetParam(), GetParam().problem(map, 3, 16)));
  }
  EXPECT_TRUE(gradients_agree(GetParam(), GetParam().problem({Voxels()}, 3, 4)));
}

TEST_P(ConvGradients, AnyNumbersOfChannels) {
  for (const auto& [inputs, outputs] :
       {std::pair(1, 1), {32, 32}, {17, 64}, {96, 48}, {128, 128}, {150, 7}, {4, 260}}) {
    EXPECT_TRUE(
        gradients_agree(GetParam(), GetParam().problem({random_voxels(90)}, inputs, outputs)));
  }
}

TEST_P(ConvGradients, ManyPairsInManyParts) {
  EXPECT_TRUE(gradients_agree(GetParam(), GetParam().problem({random_voxels(12000)}, 4, 8)));
}

TEST_P(ConvGradients, RandomProblems) {
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    EXPECT_TRUE(gradients_agree(GetParam(), random_problem(GetParam(), seed))) << seed;
  }
}

TEST_P(ConvGradients, PoolingByEveryReduction) {
  const ConvTarget& target = GetParam();
  for (std::uint64_t seed = 0; seed < 24; ++seed) {
    const auto reduction = static_cast<Reduction>(seed % 4);
    ConvProblem problem = random_problem(target, seed);
    if (seed >= 20) problem = target.problem({random_voxels(12000), {2, 2}}, 3, 3);
    const MapProblem& map = problem.map;
    const Rows& x = problem.features;
    const auto windows = reference::windows(map.input, map.output(), map.geometry);
    std::vector<std::vector<int>> batches(map.input.size() == 0 ? 1
                                                                : map.input.voxels.back()[0] + 1);
    for (int row = 0; row < x.rows; ++row) batches[map.input.voxels[row][0]].push_back(row);

    const Rows gradient = target.random(std::ssize(windows), x.cols, 9);
    const Pooled actual = target.pool_on(problem, gradient, reduction, target.backend);
    SCOPED_TRACE(seed);
    EXPECT_LE(relative_error(actual.output, reference::reduce_rows(x, windows, reduction)),
              target.tolerance);
    EXPECT_LE(relative_error(actual.by_batch, reference::reduce_rows(x, batches, reduction)),
              target.tolerance);
    EXPECT_LE(relative_error(actual.input_gradient,
                             reference::reduction_gradient(x, windows, reduction, gradient)),
              target.tolerance);
  }
}

}  // namespace
}  // namespace quintet::test
