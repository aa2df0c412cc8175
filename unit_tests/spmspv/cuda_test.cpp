// The promises that only CUDA can check.
#include <chrono>
#include <thread>

#include "backends/common/spmspv/layout.hpp"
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
  }
}

}  // namespace
}  // namespace quintet::test
