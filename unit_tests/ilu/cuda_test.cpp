// The promises that only CUDA can check.
#include "ilu/targets.hpp"
#include "reference/inputs.hpp"
#include "sptrsv/triangles.hpp"
#include "support/capture.hpp"
#include "support/own_instance.hpp"
#include "support/spaces.hpp"

namespace quintet::test {
namespace {

TEST(IluCuda, ACapturedSolveIsReplayedWithNewFactors) {
  const OwnInstance<Kokkos::Cuda> own;
  const Kokkos::Cuda& exec = own.exec;
  const HostMatrix host = generate_matrix("fem3dof:4");
  const auto A = to_device<double>(exec, host);
  const auto stale = to_device<double>(exec, with_identity_values(host));
  for (const IluOptions& options : configurations_of<IluOptions>(backends_of<Kokkos::Cuda>())) {
    for (const int vectors : {1, 5}) {
      const auto random = [&](int seed) {
        return reference::random_array(host.rows, vectors, false, seed);
      };
      const auto z = to_device<double>(exec, random(0));
      IluPlan plan(exec, stale, options);
      const auto apply = [&] { plan.apply(exec, z, z); };
      apply();

      cudaGraphExec_t graph = nullptr;
      ASSERT_NO_FATAL_FAILURE(capture(exec.cuda_stream(), graph, apply));
      plan.update_values(exec, A);
      const HostMatrix LU = to_host(exec, plan.factors());
      for (const int seed : {1, 2}) {
        const HostArray r = random(seed);
        Kokkos::deep_copy(exec, z, to_device<double>(exec, r));
        ASSERT_EQ(cudaGraphLaunch(graph, exec.cuda_stream()), cudaSuccess);
        EXPECT_EQ(reference::ilu_apply(LU, r).first_difference(to_host(exec, z)), "")
            << name_of(options);
      }
      cudaGraphExecDestroy(graph);
    }
  }
}

// Large enough for rows to wait for others on every multiprocessor.
TEST(IluCuda, ALargeFactorisationIsRightAndRepeatsItsBits) {
  const Kokkos::Cuda exec;
  for (const char* recipe : {"grid3d27:32", "fem3dof:12", "grid2d5:400"}) {
    const HostMatrix host = generate_matrix(recipe);
    const reference::ExpectedFactors expected = reference::ilu(host);
    const auto A = to_device<double>(exec, host);
    for (const Backend backend : backends_of<Kokkos::Cuda>()) {
      IluPlan plan(exec, A, {.backend = backend});
      const HostMatrix first = to_host(exec, plan.factors());
      EXPECT_EQ(expected.first_difference(first), "") << recipe;
      for (int repeat = 0; repeat < 3; ++repeat) {
        plan.update_values(exec, A);
        EXPECT_TRUE(to_host(exec, plan.factors()) == first) << recipe;
      }
    }
  }
}

}  // namespace
}  // namespace quintet::test
