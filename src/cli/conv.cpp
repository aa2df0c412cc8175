#include "reference/conv.hpp"

#include <cmath>
#include <quintet/cloud_io.hpp>
#include <quintet/conv.hpp>
#include <quintet/detail/timing.hpp>

#include "ending.hpp"
#include "input.hpp"
#include "planning.hpp"

namespace quintet::cli {
namespace {

using reference::Rows;
using Tensor = SparseTensor<float, Exec::memory_space>;

/// A row for each offset and input channel, rounded to float.
Rows weights_for(const ConvArguments& arguments, int offsets, std::int64_t channels) {
  const std::int64_t rows = offsets * channels;
  if (arguments.weights.empty()) return reference::random_weights(rows, arguments.channels);
  const HostArray file = vectors_from(arguments.weights, rows, {});
  if (file.rows != rows || file.cols == 0) {
    throw ShapeError("the weights in ", arguments.weights, " are ", file.rows, " x ", file.cols,
                     ", but need ", rows, " rows (", offsets, " offsets times ", channels,
                     " input channels) and a column for each output channel");
  }
  if (file.values.is_complex) {
    throw ArgumentError("the weights in ", arguments.weights, " are complex, but must be real");
  }
  Rows weights = Rows::zeros(rows, file.cols);
  for (std::int64_t col = 0; col < file.cols; ++col) {
    for (std::int64_t row = 0; row < rows; ++row) {
      const double value = file.values.parts[col * rows + row];
      weights(row, col) = static_cast<float>(value);
      if (!std::isfinite(weights(row, col))) {
        throw ArgumentError("the weight (", row + 1, ", ", col + 1, ") in ", arguments.weights,
                            " is ", value, ", which is not a finite float");
      }
    }
  }
  return weights;
}

VoxelOptions voxel_options_for(const ConvArguments& arguments) {
  VoxelOptions options = {.skip_non_finite = true, .grid = arguments.grid};
  constexpr double far = std::numeric_limits<double>::max();  // so that the grid alone bounds it
  if (arguments.grid) options.range = PointRange{{0, 0, 0}, {far, far, far}};
  return options;
}

HostCloud as_cloud(const Exec& exec, const Tensor& tensor) {
  HostCloud cloud = {tensor.channels(), {}, detail::download(exec, tensor.features)};
  const std::vector<int> voxels = detail::download(exec, tensor.coordinates.voxels());
  for (std::size_t i = 0; i < voxels.size(); ++i) {
    if (i % 4 != 0) cloud.positions.push_back(voxels[i]);  // all but the batch
  }
  return cloud;
}

/// Adds the report and the timings to `result`.
Tensor convolve(const Exec& exec, const ConvOptions& options, const Rows& host_weights,
                const KernelMap<Exec>& map, const Tensor& input, Result& result) {
  const Progress progress("planning and timing");
  using Weights = Kokkos::View<float***, Kokkos::LayoutRight, Exec::memory_space>;
  const auto weights = detail::allocate_view<Weights>(exec, "quintet::cli::weights", map.volume(),
                                                      input.channels(), host_weights.cols);
  detail::upload(exec, weights, [&](std::size_t i) { return host_weights.values[i]; });
  Tensor output(exec, map.output(), host_weights.cols);

  if (loads_kernels_lazily) {
    ConvLayer<Exec>(exec, weights, untimed(options)).prepare(exec, map);
    exec.fence();
  }
  const Kokkos::Timer timer;
  ConvLayer<Exec> layer(exec, weights, options);
  layer.prepare(exec, map);
  exec.fence();
  result.facts.push_back({"plan_seconds", timer.seconds()});
  const double run_seconds = detail::seconds_per_call(
      exec, batch_seconds, [&] { layer.forward(exec, map, input, output); });

  result.report = layer.report();
  add_run_time(result, run_seconds, map.pairs() * input.channels() * output.channels(), false);
  return output;
}

/// Describes what is wrong with `output`, if anything.
std::string difference(const ConvArguments& arguments, const HostCloud& cloud, const Rows& weights,
                       const HostCloud& output) {
  const auto features_of = [](const HostCloud& some) {
    return Rows{some.size(), some.channels, {some.features.begin(), some.features.end()}};
  };
  const reference::Voxels fine = reference::voxelize(
      {cloud.size(), 3, cloud.positions}, arguments.voxel_size, {}, voxel_options_for(arguments));
  const reference::Voxels coarse = reference::outputs_of(fine, arguments.geometry);
  std::vector<double> positions;
  for (const reference::Voxel& voxel : coarse.voxels)
    positions.insert(positions.end(), voxel.begin() + 1, voxel.end());
  if (positions != output.positions) {
    return detail::concat("the ", output.size(), " output voxels are not the expected ",
                          coarse.size());
  }
  const Rows expected =
      reference::conv(fine, coarse, arguments.geometry,
                      reference::voxel_features(fine, features_of(cloud)), weights);
  const double error = reference::relative_error(features_of(output), expected);
  const double tolerance = arguments.options.allow_tf32 ? 2e-3 : 1e-5;
  return error <= tolerance
             ? ""
             : detail::concat("the relative error is ", error, ", above ", tolerance);
}

}  // namespace

void run(const ConvArguments& arguments) {
  const Exec exec;
  ConvOptions options = plan_options(exec, arguments);
  if (!arguments.output.empty() && arguments.output != "-") require_place_for(arguments.output);
  const HostCloud cloud = cloud_from(arguments.cloud, arguments.reading);

  MapOptions geometry = arguments.geometry;
  geometry.backend = options.backend;
  geometry.workspace = options.workspace.emplace();
  VoxelOptions voxel_options = voxel_options_for(arguments);
  voxel_options.backend = options.backend;
  voxel_options.workspace = options.workspace;
  Tensor input;
  KernelMap<Exec> map;
  double voxel_seconds = 0;
  double map_seconds = 0;
  {
    const Progress progress("finding voxels and neighbours");
    const auto scan = to_device(exec, cloud);
    const auto find_voxels = [&] {
      input = voxelize(exec, scan.points, scan.features, arguments.voxel_size, voxel_options);
    };
    const auto find_pairs = [&] { map = KernelMap<Exec>(exec, input.coordinates, geometry); };
    voxel_seconds = detail::seconds_per_call(exec, batch_seconds, find_voxels);
    map_seconds = detail::seconds_per_call(exec, batch_seconds, find_pairs);
  }
  const Rows weights = weights_for(arguments, map.volume(), cloud.channels);

  Result result = {{{"cloud", arguments.cloud},
                    {"points", cloud.size()},
                    {"skipped_points", input.coordinates.skipped_points()},
                    {"voxels", input.coordinates.size()},
                    {"output_voxels", map.output().size()},
                    {"kernel", detail::concat(geometry.kernel_size)},
                    {"pairs", map.pairs()},
                    {"input_channels", cloud.channels},
                    {"output_channels", weights.cols},
                    {"voxel_seconds", voxel_seconds},
                    {"map_seconds", map_seconds}}};
  const Tensor convolved = convolve(exec, options, weights, map, input, result);
  const bool is_wanted = arguments.check || !arguments.output.empty();
  const HostCloud output = is_wanted ? as_cloud(exec, convolved) : HostCloud();

  print_checked(arguments, arguments.json, result,
                [&] { return difference(arguments, cloud, weights, output); });
  save_tuning(arguments, options);
  save_output(arguments, output);
}

}  // namespace quintet::cli
