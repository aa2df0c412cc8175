// The promises that only CUDA can check.
#include <array>

#include "reference/inputs.hpp"
#include "reference/spmv.hpp"
#include "spmv/targets.hpp"
#include "support/capture.hpp"
#include "support/errors.hpp"
#include "support/own_instance.hpp"
#include "support/spaces.hpp"

namespace quintet::test {
namespace {

class SpmvCuda : public OnSpace<Kokkos::Cuda> {};

void expect_replay(const Kokkos::Cuda& exec, const SpmvOptions& options, Op op, int vectors) {
  const HostMatrix host_A = generate_matrix("rmat:11:8");
  const HostArray host_x = reference::random_array(host_A.rows, vectors, false, 1);
  const auto real_x = to_device<double>(exec, host_x);
  const auto x = to_device<double>(exec, reference::random_array(host_A.rows, vectors, false, 2));
  const auto y = to_device<double>(exec, host_x);
  const auto real_A = to_device<double>(exec, host_A);
  const auto A = to_device<double>(exec, host_A);
  Kokkos::deep_copy(exec, A.values(), 9.0);
  SpmvPlan plan(exec, A, options);
  const auto product = [&] { plan.apply(exec, op, 2, x, 0, y); };
  product();

  cudaGraphExec_t graph = nullptr;
  ASSERT_NO_FATAL_FAILURE(capture(exec.cuda_stream(), graph, product));
  // Only now do x and A get their values, so work that escaped the graph gives a wrong y.
  Kokkos::deep_copy(exec, x, real_x);
  Kokkos::deep_copy(exec, A.values(), real_A.values());
  plan.update_values(exec, A);
  for (int replay = 0; replay < 2; ++replay) {
    ASSERT_EQ(cudaGraphLaunch(graph, exec.cuda_stream()), cudaSuccess);
  }
  EXPECT_EQ(reference::spmv(op, 2, host_A, host_x).first_difference(to_host(exec, y)), "");
  cudaGraphExecDestroy(graph);
}

TEST_F(SpmvCuda, ApplyIsCapturedInAGraphAndReplayed) {
  const OwnInstance<Kokkos::Cuda> own;
  // With so small a cache every matrix streams, which takes the other set of kernels.
  DeviceProfile streaming = device_profile(own.exec);
  streaming.cache_bytes = 1;
  for (SpmvOptions options : configurations_for(backends_of<Kokkos::Cuda>(), true)) {
    SCOPED_TRACE(detail::concat(to_string(options.algorithm), ' ', to_string(options.backend)));
    expect_replay(own.exec, options, Op::none, 1);
    expect_replay(own.exec, options, Op::transpose, 5);
    options.profile = streaming;
    expect_replay(own.exec, options, Op::none, 1);
  }
}

// The graph is captured while the values are constant, and replayed once they have mirrors.
TEST_F(SpmvCuda, AnUpdateAndFusedStepsAreCapturedAndFollowTheValueCode) {
  const OwnInstance<Kokkos::Cuda> own;
  const Kokkos::Cuda& exec = own.exec;
  const HostMatrix host_A = generate_matrix("grid3d7:12");
  const HostArray host_x = reference::random_array(host_A.rows, 1, false, 1);
  const auto real_A = to_device<double>(exec, host_A);
  const auto A = to_device<double>(exec, host_A);
  const auto x = to_device<double>(exec, host_x);
  const auto y = to_device<double>(exec, host_x);
  const auto r = to_device<double>(exec, host_x);
  const View<double> dot("dot");
  for (const SpmvOptions& options : configurations_for(backends_of<Kokkos::Cuda>())) {
    Kokkos::deep_copy(exec, A.values(), 9.0);
    SpmvPlan plan(exec, A, options);
    const auto steps = [&] {
      plan.update_values(exec, A);
      plan.apply_dot(exec, x, y, dot);
      plan.residual(exec, x, x, r);
    };
    cudaGraphExec_t graph = nullptr;
    ASSERT_NO_FATAL_FAILURE(capture(exec.cuda_stream(), graph, steps));
    Kokkos::deep_copy(exec, A.values(), real_A.values());
    ASSERT_EQ(cudaGraphLaunch(graph, exec.cuda_stream()), cudaSuccess);
    const HostArray host_y = to_host(exec, y);
    EXPECT_EQ(reference::spmv(Op::none, 1, host_A, host_x).first_difference(host_y), "");
    EXPECT_EQ(
        reference::spmv(Op::none, -1, host_A, host_x, 1, host_x).first_difference(to_host(exec, r)),
        "");
    const HostArray host_dot = {1, 1, {false, detail::fetch(exec, dot.data(), 1)}};
    EXPECT_EQ(reference::dot(host_x, host_y).first_difference(host_dot), "");
    cudaGraphExecDestroy(graph);
  }
}

// Tiles finish in another order each time, and x changes so that a stale partial sum would show.
TEST_F(SpmvCuda, RowsFinishedWithinTheLaunchRepeatBitForBit) {
  const HostMatrix host_A = generate_matrix("mixed:24");
  const auto A = to_device<double>(instance, host_A);
  const auto random = [&](int seed) {
    return to_device<double>(instance, reference::random_array(host_A.rows, 1, false, seed));
  };
  const std::array inputs = {random(1), random(2)};
  const auto y = random(3);
  for (const SpmvOptions& options : configurations_for(backends_of<Kokkos::Cuda>(), true)) {
    if (options.one_launch != true) continue;
    const SpmvPlan plan(instance, A, options);
    std::array<Doubles, 2> firsts;
    for (int call = 0; call < 40; ++call) {
      plan.apply(instance, 1, inputs[call % 2], 0, y);
      if (call < 2) firsts[call] = elements(y);
      ASSERT_TRUE(elements(y) == firsts[call % 2]) << to_string(options.algorithm) << ' ' << call;
    }
  }
}

TEST_F(SpmvCuda, AOneShotProductWithAWarmWorkspaceDoesNotWait) {
  const OwnInstance<Kokkos::Cuda> own;
  const HostMatrix host_A = generate_matrix("rmat:11:8");
  const HostArray host_x = reference::random_array(host_A.rows, 1, false, 1);
  const auto A = to_device<double>(own.exec, host_A);
  const auto x = to_device<double>(own.exec, host_x);
  const auto y = to_device<double>(own.exec, host_x);
  const SpmvOptions options{.workspace = Workspace()};
  for (const Op op : {Op::none, Op::transpose}) {
    const auto product = [&] { spmv(own.exec, op, 1, A, x, 0, y, options); };
    product();
    cudaGraphExec_t graph = nullptr;
    ASSERT_NO_FATAL_FAILURE(capture(own.stream.handle, graph, product));
    Kokkos::deep_copy(own.exec, y, 0.0);
    ASSERT_EQ(cudaGraphLaunch(graph, own.stream.handle), cudaSuccess);
    EXPECT_EQ(reference::spmv(op, 1, host_A, host_x).first_difference(to_host(own.exec, y)), "");
    cudaGraphExecDestroy(graph);
  }
}

TEST_F(SpmvCuda, TakesUnifiedAndPinnedMemory) {
  const auto A = small_matrix();
  const Kokkos::View<double*, Kokkos::CudaHostPinnedSpace> y("y", 2);
  const CsrMatrix unified(
      3, Kokkos::create_mirror_view_and_copy(Kokkos::CudaUVMSpace(), A.row_offsets()),
      Kokkos::create_mirror_view_and_copy(Kokkos::CudaUVMSpace(), A.columns()),
      Kokkos::create_mirror_view_and_copy(Kokkos::CudaUVMSpace(), A.values()));
  const auto x = vector({1, 10, 100});
  SpmvPlan(instance, unified).apply(instance, 1, x, 0, y);
  instance.fence();
  EXPECT_EQ((Doubles{y(0), y(1)}), (Doubles{201, 430}));
}

TEST_F(SpmvCuda, RefusesHostPointersPassedOffAsDeviceMemory) {
  if (Kokkos::SpaceAccessibility<Kokkos::Cuda, Kokkos::HostSpace>::accessible) {
    GTEST_SKIP() << "this device reaches host memory";
  }
  const auto A = small_matrix();
  Doubles on_host = {1, 2, 3, 4};
  const auto y = vector({0, 0});
  const auto mixed =
      wrap_csr(instance, 2, 3, 4, A.row_offsets().data(), A.columns().data(), on_host.data());
  EXPECT_TRUE(throws<DeviceError>([&] { return SpmvPlan(instance, mixed); }, {"values", "host"}));
  EXPECT_TRUE(throws<DeviceError>(
      [&] { spmv(instance, 1, A, View<double*>(on_host.data(), 3), 0, y); }, {"of x", "host"}));
}

}  // namespace
}  // namespace quintet::test
