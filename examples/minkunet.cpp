// Times MinkUNet42 by step, and checks its scores.
// Usage: minkunet [--tf32] [SCAN [COLUMNS]]
// SCAN is a cloud in metres, or a generator such as gen:lidar:8000. COLUMNS is for a raw file.
#include "networks/minkunet.hpp"

using networks::agree;

enum class Timing { printed, none };

template <class Exec>
std::vector<double> scores(const quintet::HostCloud& cloud, const quintet::ConvOptions& options,
                           Timing timing) {
  const Exec exec;
  const auto scan = quintet::to_device(exec, cloud);
  const networks::MinkUNet<Exec> network(exec, static_cast<int>(cloud.channels), options);
  // The first pass allocates, and on a GPU it loads the kernels.
  if (timing == Timing::printed)
    network.segment(scan.points, scan.features, [](const auto&... /*lap*/) {});
  networks::Stopwatch<Exec> watch(exec);
  const auto output = network.segment(
      scan.points, scan.features,
      [&](const std::string& step, std::int64_t voxels) { watch.lap(step, voxels); });
  if (timing == Timing::printed) {
    std::cout << cloud.size() << " points on " << Exec::name() << ", by step:\n";
    watch.print();
  }
  return quintet::to_host(exec, output.features).values.parts;
}

bool segment_and_check(const quintet::HostCloud& cloud, bool allow_tf32) {
  using Device = Kokkos::DefaultExecutionSpace;
  using Host = Kokkos::DefaultHostExecutionSpace;
  using quintet::ConvAlgorithm;
  constexpr double tolerance = 1e-4;
  constexpr double tf32_tolerance = 2e-2;
  const auto chosen = scores<Device>(cloud, {.allow_tf32 = allow_tf32}, Timing::printed);
  if (!std::is_same_v<Device, Host>) {
    return agree("the GPU and the host", chosen, scores<Host>(cloud, {}, Timing::none),
                 allow_tf32 ? tf32_tolerance : tolerance);
  }
  const auto fused = scores<Host>(cloud, {.algorithm = ConvAlgorithm::fused}, Timing::none);
  const auto gathered =
      scores<Host>(cloud, {.algorithm = ConvAlgorithm::gather_scatter}, Timing::none);
  return agree("the model's choices and fused", chosen, fused, tolerance) &&
         agree("gather_scatter and fused", gathered, fused, tolerance);
}

int main(int argc, char** argv) {
  return networks::run_on_scan("minkunet", argc, argv, segment_and_check);
}
