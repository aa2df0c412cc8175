// The promises that only CUDA can check.
#include <chrono>
#include <thread>

#include "backends/common/spmspv/layout.hpp"
#include "support/capture.hpp"
#include "support/errors.hpp"
#include "support/own_instance.hpp"
#include "support/spaces.hpp"

namespace quintet::test {
namespace {

TEST(SpmspvCuda, EachProductWaitsForItsOwnSizeBehindSlowWork) {
  const OwnInstance<Kokkos::Cuda> own;
  const Kokkos::Cuda& exec = own.exec;
  const HostMatrix host_A = {2, 3, {0, 2, 4}, {0, 2, 1, 2}, {false, {1, 2, 3, 4}}};
  const SpmspvPlan plan(exec, to_device<double>(exec, host_A));
  const HostSparseVector first = {3, {0}, {false, {5}}};
  const HostSparseVector last = {3, {2}, {false, {5}}};
  const auto meets_one_row = to_device<double>(exec, first);
  const auto meets_both_rows = to_device<double>(exec, last);
  SparseVector<double, Kokkos::CudaSpace> y(exec, 2);

  plan.apply(exec, meets_one_row, y);
  EXPECT_EQ(y.size(), 1);
  const cudaHostFn_t stall = [](void*) {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  };
  ASSERT_EQ(cudaLaunchHostFunc(exec.cuda_stream(), stall, nullptr), cudaSuccess);
  plan.apply(exec, meets_both_rows, y);
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
  const HostSparseVector expected = {2, {0, 1}, {false, {10, 20}}};
  EXPECT_EQ(to_host(exec, y), expected);
}

TEST(SpmspvCuda, ACapturedLoopWalksOnWithEachReplay) {
  const OwnInstance<Kokkos::Cuda> own;
  const Kokkos::Cuda& exec = own.exec;
  // Vertex i leads to i + 1, and the last to none.
  const HostMatrix path = {6, 6, {0, 0, 1, 2, 3, 4, 5}, {0, 1, 2, 3, 4}, {false, Doubles(5, 2)}};
  for (const Backend backend : {Backend::tuned, Backend::generic}) {
    const SpmspvPlan plan(exec, to_device<double>(exec, path), {.backend = backend});
    auto x = to_device<double>(exec, HostSparseVector{6, {0}, {false, {1}}});
    SparseVector<double, Kokkos::CudaSpace> y(exec, 6);
    const auto two_steps = [&] {
      plan.enqueue(exec, x, y);
      plan.enqueue(exec, y, x);
    };
    two_steps();
    cudaGraphExec_t graph = nullptr;
    capture(exec.cuda_stream(), graph, two_steps);
    ASSERT_EQ(cudaGraphLaunch(graph, exec.cuda_stream()), cudaSuccess);
    EXPECT_EQ(to_host(exec, x), (HostSparseVector{6, {4}, {false, {16}}}));
    ASSERT_EQ(cudaGraphLaunch(graph, exec.cuda_stream()), cudaSuccess);
    EXPECT_EQ(x.size(), 0);
    cudaGraphExecDestroy(graph);

    x.resize(1);
    capture(exec.cuda_stream(), graph,
            [&] { EXPECT_TRUE(throws<StateError>(two_steps, {"device_size"})); });
    cudaGraphExecDestroy(graph);
  }
}

TEST(SpmspvCuda, AFewEntriesAmongAsManyRowsAsOneLaunchCollectsAndOneMore) {
  namespace tuned = detail::spmspv;
  const Kokkos::Cuda exec;
  const std::int64_t most = std::int64_t{exec.cuda_device_prop().multiProcessorCount} *
                            tuned::small_product_chunks * tuned::chunk_rows;
  for (const std::int64_t rows : {most, most + 1}) {
    const HostMatrix wide = {2, rows, {0, 2, 4}, {0, rows / 2, 7, rows - 1}, {false, {1, 2, 3, 4}}};
    const SpmspvPlan plan(exec, to_device<double>(exec, wide),
                          {.algorithm = SpmspvAlgorithm::push});
    SparseVector<double, Kokkos::CudaSpace> y(exec, rows, 4);
    const auto product = [&](const HostSparseVector& x) {
      plan.apply(exec, Op::transpose, to_device<double>(exec, x), y);
      return to_host(exec, y);
    };
    const HostSparseVector of_both = {rows, {0, 7, rows / 2, rows - 1}, {false, {5, 18, 10, 24}}};
    EXPECT_EQ(product({2, {1, 0}, {false, {6, 5}}}), of_both);
    const HostSparseVector of_last = {rows, {7, rows - 1}, {false, {3, 4}}};
    EXPECT_EQ(product({2, {1}, {false, {1}}}), of_last);
    auto x = to_device<double>(exec, HostSparseVector{2, {0, 1}, {false, {5, 6}}});
    x.device_size(exec);
    plan.enqueue(exec, Op::transpose, x, y);
    EXPECT_EQ(to_host(exec, y), of_both);
  }
}

}  // namespace
}  // namespace quintet::test
