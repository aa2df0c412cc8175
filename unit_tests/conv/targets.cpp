#include "conv/targets.hpp"

#include <algorithm>
#include <quintet/error.hpp>

namespace quintet::test {
namespace {

using detail::concat;

std::string text_of(PerAxis sizes) { return concat(sizes.x, 'x', sizes.y, 'x', sizes.z); }

template <class T>
std::string first_difference(const char* what, const std::vector<T>& actual,
                             const std::vector<T>& expected) {
  if (actual.size() != expected.size()) {
    return concat(what, " has ", actual.size(), " elements, not ", expected.size(), "; ");
  }
  const auto [got, wanted] = std::ranges::mismatch(actual, expected);
  if (got == actual.end()) return {};
  return concat(what, '[', got - actual.begin(), "] is ", ::testing::PrintToString(*got), ", not ",
                ::testing::PrintToString(*wanted), "; ");
}

std::string first_difference(const Voxels& actual, const Voxels& expected) {
  if (actual.stride != expected.stride) return "the stride is " + text_of(actual.stride) + "; ";
  if (actual.grid != expected.grid) return "the grid is " + text_of(actual.grid.value_or(0)) + "; ";
  return first_difference("voxels", actual.voxels, expected.voxels);
}

std::string first_difference(const BuiltMap& actual, const MapProblem& problem) {
  const Voxels output = problem.output();
  std::string found =
      first_difference(actual.input, problem.input) + first_difference(actual.output, output);
  if (problem.geometry.stride != 1) {
    found +=
        first_difference("voxel_of_point", actual.output.voxel_of_point, output.voxel_of_point);
  }
  if (actual.kernel_size != problem.geometry.kernel_size || actual.volume != problem.volume()) {
    found += concat("the kernel is ", text_of(actual.kernel_size), ", of ", actual.volume, "; ");
  }
  const std::vector<int> table = reference::neighbours(problem.input, output, problem.geometry);
  const std::int64_t pairs = std::ssize(table) - std::ranges::count(table, -1);
  if (actual.pairs != pairs) found += concat("pairs is ", actual.pairs, ", not ", pairs, "; ");
  return found + first_difference("neighbours", actual.neighbours, table);
}

}  // namespace

Sites::Sites(std::size_t planes, std::size_t rows, std::size_t cols, Arrangement arrangement)
    : extents{planes, rows, cols} {
  using enum Arrangement;
  // No stride is zero, even in an empty array.
  planes = std::max<std::size_t>(planes, 1);
  rows = std::max<std::size_t>(rows, 1);
  cols = std::max<std::size_t>(cols, 1);
  const std::size_t pitch = arrangement == some_columns ? cols / 8 * 8 + 16
                            : arrangement == odd_pitch  ? cols / 2 * 2 + 3
                            : arrangement == with_gaps  ? cols * 2 + 1
                                                        : cols;
  strides = {rows * pitch, pitch, arrangement == with_gaps ? 2U : 1U};
  if (arrangement == by_columns) strides = {1, planes, planes * rows};
  buffer = 2 * start + planes * rows * pitch;
  if (arrangement == unaligned || arrangement == with_gaps) ++start;
}

std::vector<std::size_t> Sites::all() const {
  std::vector<std::size_t> sites;
  sites.reserve(extents[0] * extents[1] * extents[2]);
  for (std::size_t plane = 0; plane < extents[0]; ++plane) {
    for (std::size_t row = 0; row < extents[1]; ++row) {
      for (std::size_t col = 0; col < extents[2]; ++col) {
        sites.push_back(start + plane * strides[0] + row * strides[1] + col * strides[2]);
      }
    }
  }
  return sites;
}

Rows ConvProblem::expected() const {
  return reference::conv(map.input, map.output(), map.geometry, features, weights, epilogue);
}

std::vector<ConvOptions> forced_algorithms() {
  std::vector<ConvOptions> all;
  all.reserve(conv_algorithms.size());
  for (const ConvAlgorithm algorithm : conv_algorithms) all.push_back({.algorithm = algorithm});
  return all;
}

std::string name_of(const ConvOptions& options) {
  return concat(to_string(options.algorithm), ", ", to_string(options.backend), ", tiles ",
                options.gather_tile, " and ", options.scatter_tile, ", padding ",
                options.padding_percent.value_or(-1), ", block_rows ", options.block_rows);
}

std::string name_of(const MapProblem& map) {
  return concat(map.input.size(), " inputs of stride ", text_of(map.input.stride), ", kernel ",
                text_of(map.geometry.kernel_size), ", stride ", text_of(map.geometry.stride),
                ", dilation ", text_of(map.geometry.dilation),
                map.geometry.padding ? ", padding " + text_of(*map.geometry.padding) : "",
                map.geometry.transposed ? ", transposed" : "",
                map.given_output ? concat(", ", map.given_output->size(), " given outputs") : "");
}

std::vector<Rows> ConvTarget::convolve(const ConvProblem& problem,
                                       std::vector<ConvOptions> layers) const {
  for (ConvOptions& options : layers) {
    if (options.backend == Backend::automatic) options.backend = backend;
    options.allow_tf32 = allows_tf32;
  }
  return convolve_on(problem, backend, layers);
}

Rows ConvTarget::random(std::int64_t rows, std::int64_t cols, std::uint64_t seed) const {
  Rows made = random_rows(rows, cols, seed);
  for (double& value : made.values) value = round(value);
  return made;
}

ConvProblem ConvTarget::problem(MapProblem map, int inputs, int outputs, int epilogue_parts) const {
  Rows features = random(map.input.size(), inputs, 1);
  Rows weights = random(map.volume() * inputs, outputs, 2);
  ConvProblem made = {std::move(map), std::move(features), std::move(weights)};
  const auto has = [&](EpiloguePart part) { return (epilogue_parts & part) != 0; };
  if (has(with_scale)) made.epilogue.scale = random_rows(1, outputs, 3).values;
  if (has(with_bias)) made.epilogue.bias = random_rows(1, outputs, 4).values;
  if (has(with_residual)) made.epilogue.residual = random(made.map.output().size(), outputs, 5);
  made.epilogue.relu = has(with_relu);
  return made;
}

::testing::AssertionResult ConvTarget::agrees(const PointProblem& problem) const {
  const Voxelised actual = voxelize(problem);
  const Voxels expected =
      reference::voxelize(problem.points, problem.voxel_size,
                          problem.batch.value_or(std::vector<int>()), problem.options());
  const std::string found =
      first_difference(actual.voxels, expected) +
      first_difference("voxel_of_point", actual.voxels.voxel_of_point, expected.voxel_of_point);
  if (!found.empty()) return ::testing::AssertionFailure() << found;
  const double error = reference::relative_error(
      actual.means, reference::voxel_features(expected, problem.features, problem.options()));
  if (error <= tolerance) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << "the means are off by " << error;
}

::testing::AssertionResult ConvTarget::agrees(MapProblem problem, int transposes) const {
  for (const BuiltMap& built : map_on(problem, backend, transposes)) {
    const std::string found = first_difference(built, problem);
    if (!found.empty()) return ::testing::AssertionFailure() << found << name_of(problem);
    problem = problem.transposed();
  }
  return ::testing::AssertionSuccess();
}

::testing::AssertionResult ConvTarget::agrees(const ConvProblem& problem,
                                              const std::vector<ConvOptions>& layers) const {
  return gives(problem.expected(), problem, layers);
}

::testing::AssertionResult ConvTarget::gives(const Rows& expected, const ConvProblem& problem,
                                             const std::vector<ConvOptions>& layers) const {
  const std::vector<Rows> results = convolve(problem, layers);
  std::string found;
  for (std::size_t i = 0; i < layers.size(); ++i) {
    const double error = reference::relative_error(results.at(i), expected);
    if (error > tolerance) found += concat("off by ", error, " with ", name_of(layers[i]), "; ");
  }
  if (found.empty()) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << concat(found, name_of(problem.map), ", channels ",
                                                 problem.features.cols, " to ", expected.cols);
}

std::vector<ConvTarget> voxel_targets() {
  std::vector<ConvTarget> targets = conv_targets();
  std::erase_if(targets, [](const ConvTarget& target) { return target.allows_tf32; });
  return targets;
}

std::vector<ConvTarget> map_targets() {
  std::vector<ConvTarget> targets = conv_targets();
  std::erase_if(targets, [](const ConvTarget& target) { return !target.name.ends_with("_float"); });
  return targets;
}

}  // namespace quintet::test
