#include "conv/problems.hpp"

#include <cmath>
#include <random>

namespace quintet::test {

PointProblem scattered(const ConvTarget& target, int count, double radius, int channels,
                       PointType type, std::uint64_t seed) {
  PointProblem problem = {random_rows(count, 3, seed), target.random(count, channels, seed + 1)};
  problem.type = type;
  for (double& value : problem.points.values) {
    value *= radius;
    if (type == PointType::float32) value = static_cast<float>(value);
    if (type == PointType::int32 || type == PointType::int64) value = std::floor(value);
  }
  return problem;
}

std::vector<int> random_batches(std::size_t count, const std::vector<int>& choices) {
  std::mt19937_64 engine(count);
  std::vector<int> batches(count);
  for (int& batch : batches) batch = choices[engine() % choices.size()];
  return batches;
}

PointProblem random_points(const ConvTarget& target, std::uint64_t seed) {
  std::mt19937_64 engine(seed);
  const auto below = [&](int end) { return static_cast<int>(engine() % end); };
  const int count = 20 + below(2000);
  const int radius = 1 << below(16);
  PointProblem problem =
      scattered(target, count, radius, 1 + below(6), static_cast<PointType>(seed % 4), seed);
  problem.voxel_size = 0.3 + 0.4 * below(8);
  problem.stride = {1 + below(3), 1 + below(2), 1 + below(4)};
  if (seed % 3 == 0) problem.batch = random_batches(count, {below(4), below(100), 2});
  if (seed % 2 == 1) {
    const double reach = radius;
    problem.other_options.range =
        PointRange{{-reach, -0.5 * reach, 0}, {0.7 * reach, reach, reach}};
  }
  problem.other_options.max_points = below(4);
  problem.other_options.reduction = static_cast<Reduction>(below(4));
  return problem;
}

ConvProblem random_problem(const ConvTarget& target, std::uint64_t seed) {
  std::mt19937_64 engine(seed);
  const auto below = [&](int end) { return static_cast<int>(engine() % end); };
  const auto up_to = [&](int most) {
    return PerAxis{1 + below(most), 1 + below(most), 1 + below(most)};
  };
  const auto cloud = [&] {
    std::vector<Cells> batches;
    for (const int batch : {0, 1 + below(2)}) {
      const int count = seed % 16 == 15 ? below(4) : 50 + below(200);
      batches.push_back(random_cells(count, {12, 9, 10}, {batch, -6, -9, 1000}, engine()));
    }
    return reference::find_voxels(joined(batches), seed % 2 == 0 ? 1 : up_to(2));
  };
  MapProblem map = {cloud(), {.kernel_size = up_to(4), .dilation = up_to(2)}};
  if (seed % 3 == 1) map.geometry.stride = up_to(3);
  if (seed % 3 == 2) map.given_output = cloud();
  if (seed % 5 >= 3) {
    map.geometry.padding = PerAxis(below(3), below(2), below(4));
    if (!map.given_output)
      map.input = reference::find_voxels(random_cells(25, 9, {1, -5, 0, 0}, seed));
  }
  map.geometry.even_from_zero = seed % 5 == 2;
  map.geometry.with_transposed = seed % 7 == 3;
  if (below(3) == 0) map = map.transposed();
  const auto channels = [&] { return below(2) == 0 ? 1 + below(20) : 8 + 8 * below(4); };
  const int inputs = channels();
  const int outputs = channels();
  ConvProblem problem = target.problem(map, inputs, outputs, below(with_all + 1));
  if (!problem.epilogue.relu) problem.epilogue.activation = static_cast<Activation>(below(5));
  problem.is_residual_the_output = problem.epilogue.residual.cols > 0 && below(2) == 0;
  for (Arrangement* lies : {&problem.features_lie, &problem.weights_lie, &problem.output_lies,
                            &problem.epilogue_lies}) {
    if (below(2) == 0) *lies = all_arrangements.at(below(all_arrangements.size()));
  }
  return problem;
}

}  // namespace quintet::test
