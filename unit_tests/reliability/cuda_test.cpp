// A GPU of which the caller has only a part: some multiprocessors, or the last of its memory.
#include <cuda.h>

#include "reliability/built_plans.hpp"
#include "support/capture.hpp"
#include "support/own_instance.hpp"
#include "support/spaces.hpp"

namespace quintet::test {
namespace {

class ReliabilityCuda : public OnSpace<Kokkos::Cuda> {};

/// Takes all of the device's memory but about `spare_bytes`, for as long as it lives.
class MemoryHog {
 public:
  explicit MemoryHog(std::size_t spare_bytes) {
    void* spare = nullptr;
    if (spare_bytes > 0) EXPECT_EQ(cudaMalloc(&spare, spare_bytes), cudaSuccess);
    for (std::size_t bytes = std::size_t{1} << 36; bytes >= 512; bytes /= 2) {
      for (void* block = nullptr; cudaMalloc(&block, bytes) == cudaSuccess;)
        blocks_.push_back(block);
    }
    static_cast<void>(cudaGetLastError());
    cudaFree(spare);
  }
  MemoryHog(const MemoryHog&) = delete;
  MemoryHog& operator=(const MemoryHog&) = delete;
  ~MemoryHog() {
    for (void* block : blocks_) cudaFree(block);
  }

 private:
  std::vector<void*> blocks_;
};

// First, so that the kernels have yet to be loaded, which takes memory too.
TEST_F(ReliabilityCuda, AFullDeviceGivesOutOfMemoryErrorsAndNothingElse) {
  const HostMatrix host = reference::with_dominant_diagonal(generate_matrix("rmat:14:8"), true);
  const auto A = to_device<double>(instance, host);
  const auto x = vector(Doubles(host.rows, 1));
  const auto y = vector(Doubles(host.rows));
  const auto levels = view_of(std::vector<int>(host.rows));
  const auto sparse_x = to_device<double>(instance, HostSparseVector{host.cols, {1}, {false, {1}}});
  SparseVector<double, Kokkos::CudaSpace> sparse_y(instance, host.rows);
  int refusals = 0;
  for (const std::size_t spare_bytes : {0, 1 << 21, 1 << 22, 1 << 24, 1 << 30}) {
    const MemoryHog hog(spare_bytes);
    for (const Backend backend : backends_of<Kokkos::Cuda>()) {
      const std::function<void()> calls[] = {
          [&] { SpmvPlan(instance, A, {.backend = backend}).apply(instance, 1, x, 0, y); },
          [&] { spmv(instance, Op::transpose, 1, A, x, 0, y, {.backend = backend}); },
          [&] { SptrsvPlan(instance, A, {.backend = backend}).solve(instance, x, y); },
          [&] { IluPlan(instance, A, {.backend = backend}).apply(instance, x, y); },
          [&] {
            GaussSeidelPlan(instance, A, {.backend = backend})
                .sweep(instance, Sweep::forward, 1, x, y);
          },
          [&] { spgemm(instance, A, A, {.backend = backend}); },
          [&] { transpose(instance, A, {.backend = backend}); },
          [&] {
            SpmspvPlan(instance, A, {.backend = backend}).apply(instance, sparse_x, sparse_y);
          },
          [&] { BfsPlan(instance, A, {.backend = backend}).run(instance, 0, levels); }};
      for (const auto& call : calls) {
        try {
          call();
          instance.fence();
        } catch (const OutOfMemoryError& error) {
          ++refusals;
          EXPECT_LT(spare_bytes, 1U << 30) << error.what();
        }
        EXPECT_EQ(cudaGetLastError(), cudaSuccess);
      }
    }
  }
  EXPECT_GT(refusals, 0);
}

TEST_F(ReliabilityCuda, ACapturedUpdateKeepsThePlansChecksumsUpToDate) {
  const OwnInstance<Kokkos::Cuda> own;
  const auto A = small_matrix();
  const auto x = vector({1, 10, 100});
  const auto y = vector({0, 0});
  SpmvPlan plan(own.exec, A, {SpmvAlgorithm::sliced_ell});
  cudaGraphExec_t graph = nullptr;
  ASSERT_NO_FATAL_FAILURE(capture(own.stream.handle, graph, [&] {
    plan.update_values(own.exec, A);
    plan.apply(own.exec, 1, x, 0, y);
  }));
  Kokkos::deep_copy(own.exec, A.values(), 1.0);
  ASSERT_EQ(cudaGraphLaunch(graph, own.stream.handle), cudaSuccess);
  EXPECT_NO_THROW(plan.check(own.exec));
  EXPECT_EQ(elements(y), (Doubles{101, 110}));
  cudaGraphExecDestroy(graph);
}

#if CUDA_VERSION >= 12050
TEST_F(ReliabilityCuda, EveryFamilyRunsOnAGreenContext) {
  CUdevResource whole = {};
  CUdevResource part = {};
  CUdevResourceDesc description = nullptr;
  CUgreenCtx context = nullptr;
  CUstream stream = nullptr;
  unsigned parts = 1;
  const CUdevice device = instance.cuda_device();
  ASSERT_EQ(cuDeviceGetDevResource(device, &whole, CU_DEV_RESOURCE_TYPE_SM), CUDA_SUCCESS);
  ASSERT_EQ(cuDevSmResourceSplitByCount(&part, &parts, &whole, nullptr, 0, 8), CUDA_SUCCESS);
  ASSERT_EQ(cuDevResourceGenerateDesc(&description, &part, 1), CUDA_SUCCESS);
  ASSERT_EQ(cuGreenCtxCreate(&context, description, device, CU_GREEN_CTX_DEFAULT_STREAM),
            CUDA_SUCCESS);
  ASSERT_EQ(cuGreenCtxStreamCreate(&stream, context, CU_STREAM_NON_BLOCKING, 0), CUDA_SUCCESS);
  {
    const Kokkos::Cuda exec(stream);
    const BuiltPlans plans(exec, Backend::tuned, 0);
    for (const BuiltPlan& plan : plans.all()) {
      plan.run();
      EXPECT_EQ(plan.difference(), "");
    }
    // Large enough for a search and a sort that would take every multiprocessor of the device.
    const HostMatrix host = generate_matrix("grid2d5:220");
    const auto A = to_device<double>(exec, host);
    EXPECT_TRUE(to_host(exec, transpose(exec, A)) == reference::transposed(host));
    const auto levels = view_of(std::vector<int>(host.rows));
    EXPECT_EQ(BfsPlan(exec, A).run(exec, 0, levels).levels, 439);
    exec.fence();
  }
  EXPECT_EQ(cuStreamDestroy(stream), CUDA_SUCCESS);
  EXPECT_EQ(cuGreenCtxDestroy(context), CUDA_SUCCESS);
}
#endif

}  // namespace
}  // namespace quintet::test
