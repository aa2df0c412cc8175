// The promises that only CUDA can check.
#include <chrono>
#include <cmath>
#include <thread>

#include "conv/transfer.hpp"
#include "support/capture.hpp"
#include "support/errors.hpp"
#include "support/own_instance.hpp"

namespace quintet::test {
namespace {

using Kokkos::Cuda;
using reference::relative_error;

/// Holds back what follows on the stream, so that work which strays from it runs too soon.
void stall(const Cuda& exec) {
  const cudaHostFn_t sleep = [](void*) {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  };
  EXPECT_EQ(cudaLaunchHostFunc(exec.cuda_stream(), sleep, nullptr), cudaSuccess);
}

void expect_replay(const Cuda& exec, const ConvOptions& options, const MapProblem& map, int inputs,
                   int outputs) {
  Scene scene(exec, map, inputs, outputs);
  scene.problem.epilogue =
      reference::ConvEpilogue{.bias = random_rows(1, outputs, 3).values, .relu = true};
  const auto bias = device_array<float>(exec, scene.problem.epilogue.bias, outputs);
  const auto real_features = device_rows(exec, scene.problem.features);
  Kokkos::deep_copy(exec, scene.input.features, 9.0F);
  const ConvLayer layer(exec, scene.weights, options);
  const auto forward = [&] {
    layer.forward(exec, scene.map, scene.input, scene.output, {.bias = bias, .relu = true});
  };
  forward();

  cudaGraphExec_t graph = nullptr;
  ASSERT_NO_FATAL_FAILURE(capture(exec.cuda_stream(), graph, forward));
  // Only now does the input get its values, so work that escaped the graph gives a wrong output.
  Kokkos::deep_copy(exec, scene.input.features, real_features);
  for (int replay = 0; replay < 2; ++replay) {
    ASSERT_EQ(cudaGraphLaunch(graph, exec.cuda_stream()), cudaSuccess);
    EXPECT_LE(scene.error(exec), options.allow_tf32 ? tf32_tolerance : float_tolerance);
  }
  cudaGraphExecDestroy(graph);
}

TEST(ConvCuda, ForwardIsCapturedInAGraphAndReplayed) {
  const OwnInstance<Cuda> own;
  const Voxels cloud = random_voxels(900);
  for (ConvOptions options : conv_configurations<Cuda>()) {
    for (const bool allow_tf32 : {false, true}) {
      SCOPED_TRACE(name_of(options) + (allow_tf32 ? ", TF32" : ""));
      options.allow_tf32 = allow_tf32;
      expect_replay(own.exec, options, {cloud}, 32, 64);
      expect_replay(own.exec, options, {cloud, {.stride = 2}}, 3, 5);
    }
  }
}

TEST(ConvCuda, EveryStepWaitsForSlowWorkOnItsOwnStream) {
  const OwnInstance<Cuda> own;
  const Cuda& exec = own.exec;
  const Rows points = random_rows(3000, 3, 1);
  const Rows features = random_rows(3000, 8, 2);
  const Rows weights = random_rows(27 * 8, 16, 3);
  const MapProblem map = {reference::voxelize(points, 0.1), {.stride = 2}};
  const Rows expected =
      ConvProblem{map, reference::voxel_features(map.input, features), weights}.expected();
  // A copy of `real` that is all zeros until the stream gets past a stall.
  const auto late = [&](const auto& real) {
    const auto copy = Kokkos::create_mirror(Kokkos::CudaSpace(), real);
    Kokkos::fence();
    stall(exec);
    Kokkos::deep_copy(exec, copy, real);
    return copy;
  };
  const auto real_points = device_rows<double>(exec, points);
  const auto real_features = device_rows(exec, features);
  const auto real_weights = device_weights(exec, weights, 27);
  for (const ConvOptions& options : conv_configurations<Cuda>()) {
    const auto cloud =
        voxelize(exec, late(real_points), real_features, 0.1, {.backend = options.backend});
    stall(exec);
    const KernelMap halved(exec, cloud.coordinates, {.stride = 2, .backend = options.backend});
    ConvLayer layer(exec, late(real_weights), options);
    layer.prepare(exec, halved);
    const SparseTensor<float, Kokkos::CudaSpace> output(exec, halved.output(), 16);
    const SparseTensor input(cloud.coordinates, late(cloud.features));
    layer.forward(exec, halved, input, output);
    EXPECT_LE(relative_error(host_rows(exec, output.features), expected), float_tolerance)
        << name_of(options);
    EXPECT_EQ(cudaGetLastError(), cudaSuccess);
  }
}

TEST(ConvCuda, LayersOnTwoThreadsAndStreamsShareANewMap) {
  const std::array<OwnInstance<Cuda>, 2> own;
  for (const ConvOptions& options : conv_configurations<Cuda>()) {
    const Scene scene(own[0].exec, {random_voxels(3000)});
    const Rows expected = scene.problem.expected();
    std::array<Rows, 2> results;
    const auto run = [&](int i) {
      const Cuda& exec = own.at(i).exec;
      const ConvLayer layer(exec, scene.weights, options);
      results.at(i) = host_rows(exec, layer.forward(exec, scene.map, scene.input).features);
    };
    std::thread other(run, 1);
    run(0);
    other.join();
    for (const Rows& result : results) {
      EXPECT_LE(relative_error(result, expected), float_tolerance) << name_of(options);
    }
  }
}

TEST(ConvCuda, AMapsMemoryIsNotLentAgainWhileAnotherStreamReadsIt) {
  const OwnInstance<Cuda> loader;
  const OwnInstance<Cuda> network;
  const auto next_cloud = device_map(loader.exec, {reference::find_voxels(all_cells(14))}).input();
  for (const ConvOptions& options : conv_configurations<Cuda>()) {
    Scene scene(loader.exec, {random_voxels(3000)});
    const Workspace workspace;
    const ConvLayer layer(network.exec, scene.weights, options);
    {
      const KernelMap map(loader.exec, scene.map.input(), {.workspace = workspace});
      layer.forward(network.exec, map, scene.input, scene.output);
      Kokkos::deep_copy(network.exec, scene.output.features, 0.0F);
      stall(network.exec);
      layer.forward(network.exec, map, scene.input, scene.output);
    }
    EXPECT_EQ(cudaStreamQuery(network.exec.cuda_stream()), cudaSuccess);
    const KernelMap next(loader.exec, next_cloud, {.workspace = workspace});
    EXPECT_LE(scene.error(network.exec), float_tolerance) << name_of(options);
  }
}

TEST(ConvCuda, RefusesHostPointersPassedOffAsDeviceMemory) {
  if (Kokkos::SpaceAccessibility<Cuda, Kokkos::HostSpace>::accessible) {
    GTEST_SKIP() << "this device reaches host memory";
  }
  const Cuda exec;
  const Scene scene(exec, {reference::find_voxels(all_cells(2))}, 3, 3);
  std::vector<float> on_host(27 * 3 * 3);
  const SparseTensor stray(scene.map.input(), RowView<Cuda, float**>(on_host.data(), 8, 3));
  const RowView<Cuda, float*> channels(on_host.data(), 3);
  const ConvLayer layer(exec, scene.weights);
  const auto refuses = [](const auto& call) { return throws<DeviceError>(call, {"host"}); };
  EXPECT_TRUE(refuses([&] { voxelize(exec, stray.features, scene.input.features, 1); }));
  EXPECT_TRUE(refuses([&] { voxelize(exec, scene.input.features, stray.features, 1); }));
  EXPECT_TRUE(
      refuses([&] { return ConvLayer(exec, RowView<Cuda, float***>(on_host.data(), 27, 3, 3)); }));
  EXPECT_TRUE(refuses([&] { layer.forward(exec, scene.map, stray, scene.output); }));
  EXPECT_TRUE(refuses([&] { layer.forward(exec, scene.map, scene.input, stray); }));
  EXPECT_TRUE(refuses([&] { layer.forward(exec, scene.map, scene.input, {.bias = channels}); }));
  EXPECT_TRUE(refuses([&] { layer.forward(exec, scene.map, scene.input, {.residual = stray}); }));
  EXPECT_LE(scene.error_of(exec, layer), float_tolerance);
}

/// Exact in every precision. Its period is a prime, so an index that wraps reads another value.
KOKKOS_INLINE_FUNCTION float feature_at(std::int64_t element) {
  return static_cast<float>(element % 127 - 63) / 64;
}

template <class Scalar>
struct WriteFeatures {
  Scalar* features;

  KOKKOS_FUNCTION void operator()(std::int64_t i) const { features[i] = Scalar(feature_at(i)); }
};

/// On a full box of just over 2^21 voxels. The kernel lies along z, so the reference for one line
/// of voxels needs no other.
template <class Scalar>
void expect_huge_agreement(int inputs, int outputs, double tolerance) {
  constexpr int side = 128;
  constexpr int line = 130;
  constexpr std::int64_t lines = side * side;
  std::size_t free_bytes = 0;
  std::size_t all_bytes = 0;
  ASSERT_EQ(cudaMemGetInfo(&free_bytes, &all_bytes), cudaSuccess);
  // The operands, and a gathered copy and a float product for each of two offsets.
  const std::size_t needed =
      lines * line * (inputs + outputs) * (sizeof(Scalar) + 3 * sizeof(float));
  if (free_bytes < needed) GTEST_SKIP() << "this needs " << needed << " bytes of device memory";

  const Cuda exec;
  const MapOptions geometry = {.kernel_size = {1, 1, 2}};
  const KernelMap map = device_map(exec, {{all_cells({side, side, line})}, geometry});
  ASSERT_EQ(map.pairs(), lines * (2 * line - 1));
  const SparseTensor<Scalar, Kokkos::CudaSpace> input(exec, map.input(), inputs);
  const SparseTensor<Scalar, Kokkos::CudaSpace> output(exec, map.output(), outputs);
  Kokkos::parallel_for(
      "features",
      Kokkos::RangePolicy<Cuda, Kokkos::IndexType<std::int64_t>>(exec, 0, lines * line * inputs),
      WriteFeatures<Scalar>{input.features.data()});
  ConvProblem one = {{{all_cells({1, 1, line})}, geometry},
                     Rows::zeros(line, inputs),
                     random_rows(2 * inputs, outputs, 1)};
  for (double& weight : one.weights.values) weight = std::round(64 * weight) / 64;
  const auto weights = device_weights<Scalar>(exec, one.weights, 2);

  for (const ConvOptions& options : conv_configurations<Cuda>()) {
    ASSERT_EQ(cudaMemsetAsync(output.features.data(), 0xff, lines * line * outputs * sizeof(Scalar),
                              exec.cuda_stream()),
              cudaSuccess);
    const ConvLayer layer(exec, weights, options);
    layer.forward(exec, map, input, output);
    for (const std::int64_t first : {std::int64_t{0}, lines / 2 * line,
                                     std::int64_t{1 << 21} / line * line, (lines - 1) * line}) {
      for (int i = 0; i < line * inputs; ++i)
        one.features.values[i] = feature_at(first * inputs + i);
      const RowView<Cuda, Scalar**> rows(output.features.data() + first * outputs, line, outputs);
      EXPECT_LE(relative_error(host_rows(exec, rows), one.expected()), tolerance)
          << name_of(options) << ", from row " << first;
    }
  }
}

TEST(ConvCuda, AHugeInputOfOver2GB) { expect_huge_agreement<float>(256, 8, float_tolerance); }

TEST(ConvCuda, AHugeOutputOfOver2GB) { expect_huge_agreement<float>(8, 256, float_tolerance); }

TEST(ConvCuda, AHugeInputOfMoreElementsThanAnIntCounts) {
  expect_huge_agreement<Kokkos::Experimental::half_t>(1024, 8, half_tolerance);
}

TEST(ConvCuda, AHugeOutputOfMoreElementsThanAnIntCounts) {
  expect_huge_agreement<Kokkos::Experimental::half_t>(8, 1024, half_tolerance);
}

}  // namespace
}  // namespace quintet::test
