#include "network.hpp"

#include "conv_cloud.hpp"
#include "examples/networks/minkunet.hpp"

namespace quintet::perf {
namespace {

using DevicePoints = Kokkos::View<float**, Kokkos::LayoutRight>;

template <class Scalar>
struct Frame {
  DevicePoints points;
  Kokkos::View<Scalar**, Kokkos::LayoutRight> features;
};

/// The scan turned about z, and without up to a sixteenth of its points. Its features are its
/// positions, in units of 50.
template <class Scalar>
Frame<Scalar> frame_of(const HostCloud& scan, int number) {
  const double angle = 0.37 * number;
  std::vector<double> positions;
  for (std::int64_t i = 0; i < scan.size(); ++i) {
    if (i % 128 < number * 5 % 9) continue;
    const double* at = &scan.positions[3 * i];
    positions.insert(positions.end(), {at[0] * std::cos(angle) - at[1] * std::sin(angle),
                                       at[0] * std::sin(angle) + at[1] * std::cos(angle), at[2]});
  }
  const std::size_t count = positions.size() / 3;
  Frame<Scalar> frame = {DevicePoints("points", count, 3),
                         decltype(frame.features)("features", count, 3)};
  detail::upload(Exec(), frame.points, [&](std::size_t i) { return positions[i]; });
  detail::upload(Exec(), frame.features,
                 [&](std::size_t i) { return static_cast<float>(positions[i] / 50); });
  return frame;
}

template <class View>
reference::Rows as_row(const View& view) {
  reference::Rows row = reference::Rows::zeros(1, static_cast<std::int64_t>(view.size()));
  std::ranges::transform(detail::download(Exec(), view), row.values.begin(),
                         [](auto value) { return static_cast<float>(value); });
  return row;
}

/// Each frame is waited for. The first is not timed, and is checked against gather_scatter in
/// float.
template <class Scalar>
Timer time_network(const std::string& name, const ConvOptions& options, double tolerance) {
  constexpr int frame_count = is_gpu ? 40 : 3;
  const HostCloud scan = points_named(name);
  const auto scores = []<class T>(const networks::MinkUNet<Exec, T>& network,
                                  const Frame<T>& frame) {
    return network.segment(frame.points, frame.features, [](const auto&... /*lap*/) {}).features;
  };
  const reference::Rows expected = as_row(
      scores(networks::MinkUNet<Exec>(Exec(), 3, {.algorithm = ConvAlgorithm::gather_scatter}),
             frame_of<float>(scan, 0)));
  const auto network = std::make_shared<networks::MinkUNet<Exec, Scalar>>(Exec(), 3, options);
  std::vector<Frame<Scalar>> frames;
  frames.reserve(frame_count);
  for (int number = 0; number < frame_count; ++number)
    frames.push_back(frame_of<Scalar>(scan, number));
  const double error =
      reference::relative_error(as_row(scores(*network, frames.front())), expected);
  if (!(error <= tolerance)) throw Error("the relative error is ", error);

  const auto time_stream = [=] {
    std::vector<double> seconds(frame_count - 1);
    for (int number = 1; number < frame_count; ++number) {
      seconds[number - 1] = seconds_for(1, [&] { scores(*network, frames[number]); });
    }
    std::ranges::sort(seconds);
    return seconds;
  };
  // In the first pass no frame has been seen before.
  const std::vector<double> first = time_stream();
  facts().error = error;
  facts().slowest_share = first.back() / first[first.size() / 2];
  return [=](benchmark::State& state) {
    std::vector<double> seconds;
    while (state.KeepRunningBatch(frame_count - 1)) seconds = time_stream();
    return seconds.at(seconds.size() / 2);
  };
}

/// With a warm workspace. In a crowded scan every tenth point is at the origin, as those with no
/// return are.
Timer time_voxelising(const std::string& name, bool is_crowded) {
  HostCloud scan = points_named(name);
  for (std::int64_t i = 0; is_crowded && i < scan.size(); i += 10) {
    std::fill_n(&scan.positions[3 * i], 3, 0.0);
  }
  const Frame<float> frame = frame_of<float>(scan, 0);
  const double size = name.starts_with("cube") ? 1 : 0.05;
  const auto find = [=, workspace = Workspace()] {
    return voxelize(Exec(), frame.points, frame.features, size, {.workspace = workspace});
  };
  Timer timer = time_calls(find);
  const auto rows_of = [&](const auto& view) {
    return reference::Rows{scan.size(), 3, as_row(view).values};
  };
  reference::Rows expected = reference::voxel_features(
      reference::voxelize(rows_of(frame.points), size), rows_of(frame.features));
  facts().rows = expected.rows;
  expected.cols *= std::exchange(expected.rows, 1);
  if (reference::relative_error(as_row(find().features), expected) > 1e-6) {
    throw Error("the means differ from the reference");
  }
  return timer;
}

}  // namespace

void add_network_benchmarks() {
  for (const std::string& cloud : selected_clouds()) {
    add_benchmark("voxelize/" + cloud + "/quintet", [=] { return time_voxelising(cloud, false); });
    add_benchmark("voxelize/" + cloud + ":crowded/quintet",
                  [=] { return time_voxelising(cloud, true); });
    if (cloud.starts_with("cube")) continue;
    const auto add = [&](const char* type, auto time, const ConvOptions& options,
                         double tolerance) {
      add_benchmark(detail::concat("network/", cloud, ':', type, "/quintet"),
                    [=] { return time(cloud, options, tolerance); });
    };
    add("fp32", time_network<float>, {}, 1e-4);
#if defined(KOKKOS_ENABLE_CUDA) || defined(KOKKOS_ENABLE_HIP)
    add("tf32", time_network<float>, {.allow_tf32 = true}, 2e-2);
    add("fp16", time_network<Kokkos::Experimental::half_t>, {}, 2e-2);
#endif
  }
}

}  // namespace quintet::perf
