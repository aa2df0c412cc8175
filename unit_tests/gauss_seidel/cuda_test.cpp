// The promises that only CUDA can check.
#include "gauss_seidel/targets.hpp"
#include "reference/inputs.hpp"
#include "support/capture.hpp"
#include "support/own_instance.hpp"
#include "support/spaces.hpp"

namespace quintet::test {
namespace {

TEST(GaussSeidelCuda, ACapturedSweepIsReplayedWithNewValues) {
  const OwnInstance<Kokkos::Cuda> own;
  const Kokkos::Cuda& exec = own.exec;
  const HostMatrix host = with_ghosts(generate_matrix("fem3dof:4"), 9);
  const auto real_A = to_device<double>(exec, host);
  for (const GaussSeidelOptions& options :
       configurations_of<GaussSeidelOptions>(backends_of<Kokkos::Cuda>())) {
    for (const int vectors : {1, 5}) {
      const HostArray host_b = reference::random_array(host.rows, vectors, false, 9);
      const auto random = [&](int seed) {
        return reference::random_array(host.cols, vectors, false, seed);
      };
      const auto A = to_device<double>(exec, host);
      const auto b = to_device<double>(exec, host_b);
      const auto x = to_device<double>(exec, random(0));
      Kokkos::deep_copy(exec, A.values(), 9.0);
      GaussSeidelPlan plan(exec, A, options);
      const auto sweep = [&] { plan.sweep(exec, Sweep::symmetric, 1.25, b, x); };
      sweep();

      cudaGraphExec_t graph = nullptr;
      ASSERT_NO_FATAL_FAILURE(capture(exec.cuda_stream(), graph, sweep));
      Kokkos::deep_copy(exec, A.values(), real_A.values());
      plan.update_values(exec, A);
      for (const int seed : {1, 2}) {
        const HostArray start = random(seed);
        Kokkos::deep_copy(exec, x, to_device<double>(exec, start));
        ASSERT_EQ(cudaGraphLaunch(graph, exec.cuda_stream()), cudaSuccess);
        EXPECT_EQ(reference::gauss_seidel(host, Sweep::symmetric, 1.25, host_b, start)
                      .first_difference(to_host(exec, x)),
                  "")
            << name_of(options);
      }
      cudaGraphExecDestroy(graph);
    }
  }
}

// Large enough for a row to be overwritten while a row on another multiprocessor still needs its
// old value, as it can where the pattern is not symmetric.
TEST(GaussSeidelCuda, ALargeSweepReadsOldValuesOfLaterRows) {
  const Kokkos::Cuda exec;
  for (const char* recipe : {"uniform:17:3", "rmat:15:8", "grid3d27:32"}) {
    const HostMatrix host = generate_matrix(recipe);
    const HostArray b = reference::random_array(host.rows, 1, false, 1);
    const HostArray start = reference::random_array(host.rows, 1, false, 2);
    const reference::Expected expected =
        reference::gauss_seidel(host, Sweep::symmetric, 1, b, start);
    const auto A = to_device<double>(exec, host);
    const auto device_b = to_device<double>(exec, b);
    for (const GaussSeidelOptions& options :
         configurations_of<GaussSeidelOptions>(backends_of<Kokkos::Cuda>())) {
      if (options.algorithm == SptrsvAlgorithm::sequential ||
          options.algorithm == SptrsvAlgorithm::two_phase)
        continue;
      const auto x = to_device<double>(exec, start);
      const GaussSeidelPlan plan(exec, A, options);
      plan.sweep(exec, Sweep::symmetric, 1, device_b, x);
      EXPECT_EQ(expected.first_difference(to_host(exec, x)), "")
          << recipe << ", " << name_of(options);
    }
  }
}

}  // namespace
}  // namespace quintet::test
