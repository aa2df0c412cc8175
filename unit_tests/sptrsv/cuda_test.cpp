// The promises that only CUDA can check.
#include "reference/inputs.hpp"
#include "sptrsv/targets.hpp"
#include "support/capture.hpp"
#include "support/own_instance.hpp"
#include "support/spaces.hpp"

namespace quintet::test {
namespace {

TEST(SptrsvCuda, SolveIsCapturedInAGraphAndReplayed) {
  const OwnInstance<Kokkos::Cuda> own;
  const Kokkos::Cuda& exec = own.exec;
  const HostMatrix host_A = generate_matrix("rmat:9:8");
  const auto real_A = to_device<double>(exec, host_A);
  const auto random = [&](int seed) {
    return reference::random_array(host_A.rows, 2, false, seed);
  };
  for (const SptrsvOptions& options : solve_configurations(backends_of<Kokkos::Cuda>())) {
    for (const Op op : {Op::none, Op::transpose}) {
      const auto A = to_device<double>(exec, host_A);
      const auto x = to_device<double>(exec, random(0));
      Kokkos::deep_copy(exec, A.values(), 9.0);
      SptrsvPlan plan(exec, A, options);
      const auto solve = [&] { plan.solve(exec, op, x, x); };
      solve();

      cudaGraphExec_t graph = nullptr;
      ASSERT_NO_FATAL_FAILURE(capture(exec.cuda_stream(), graph, solve));
      // Only now do A and b get their values, so work that escaped the graph gives a wrong x.
      Kokkos::deep_copy(exec, A.values(), real_A.values());
      plan.update_values(exec, A);
      for (const int seed : {1, 2}) {
        const HostArray b = random(seed);
        Kokkos::deep_copy(exec, x, to_device<double>(exec, b));
        ASSERT_EQ(cudaGraphLaunch(graph, exec.cuda_stream()), cudaSuccess);
        EXPECT_EQ(
            reference::sptrsv({.A = host_A, .b = b, .op = op}).first_difference(to_host(exec, x)),
            "")
            << name_of(options);
      }
      cudaGraphExecDestroy(graph);
    }
  }
}

}  // namespace
}  // namespace quintet::test
