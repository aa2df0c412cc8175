// The promises that only CUDA can check, and the sizes that only a GPU can reach in a test's time.
#include "spgemm/factors.hpp"
#include "support/capture.hpp"
#include "support/own_instance.hpp"
#include "support/spaces.hpp"

namespace quintet::test {
namespace {

using Size = std::int64_t;
using Exec = Kokkos::Cuda;

TEST(SpgemmCuda, NewValuesAreCapturedInAGraphAndReplayed) {
  const OwnInstance<Exec> own;
  const Exec& exec = own.exec;
  const HostMatrix host = generate_matrix("rmat:9:8");
  for (const SpgemmOptions& options : product_configurations(backends_of<Exec>())) {
    const auto A = to_device<double>(exec, host);
    const SpgemmPlan plan(exec, A, A, options);
    const auto C = plan.multiply(exec, A, A);
    const auto refresh = [&] { plan.multiply(exec, A, A, C); };
    refresh();

    cudaGraphExec_t graph = nullptr;
    ASSERT_NO_FATAL_FAILURE(capture(exec.cuda_stream(), graph, refresh));
    for (const int seed : {1, 2}) {
      const HostMatrix next = with_new_values(host, false, seed);
      Kokkos::deep_copy(exec, A.values(), to_device<double>(exec, next).values());
      ASSERT_EQ(cudaGraphLaunch(graph, exec.cuda_stream()), cudaSuccess);
      EXPECT_EQ(reference::spgemm(next, next).first_difference(to_host(exec, C)), "")
          << name_of(options);
    }
    cudaGraphExecDestroy(graph);
  }
}

TEST(SpgemmCuda, FillingAndTransposingAreCapturedInAGraphAndReplayed) {
  const OwnInstance<Exec> own;
  const Exec& exec = own.exec;
  const HostMatrix host = generate_matrix("rmat:9:8");
  for (const SpgemmOptions& options : product_configurations(backends_of<Exec>())) {
    const auto A = to_device<double>(exec, host);
    const TransposePlan flip(exec, A, {.backend = options.backend});
    const auto T = flip.transpose(exec, A);
    const auto refreshed = flip.transpose(exec, A);
    const SpgemmPlan plan(exec, A, T, options);
    const auto C = plan.multiply(exec, A, T);

    cudaGraphExec_t graph = nullptr;
    ASSERT_NO_FATAL_FAILURE(capture(exec.cuda_stream(), graph, [&] {
      flip.fill(exec, A, T);
      flip.transpose(exec, A, refreshed);
      plan.fill(exec, A, T, C);
    }));
    const HostMatrix next = with_new_values(host, false, 3);
    Kokkos::deep_copy(exec, A.values(), to_device<double>(exec, next).values());
    for (const auto& filled : {T, C}) Kokkos::deep_copy(exec, filled.columns(), 0);
    ASSERT_EQ(cudaGraphLaunch(graph, exec.cuda_stream()), cudaSuccess);
    const HostMatrix transposed = reference::transposed(next);
    EXPECT_TRUE(to_host(exec, refreshed) == transposed);
    EXPECT_EQ(reference::spgemm(next, transposed).first_difference(to_host(exec, C)), "")
        << name_of(options);
    cudaGraphExecDestroy(graph);
  }
}

/// Entry (i, j) is 2 (i + 1) j.
template <class Matrix>
Size wrong_entries(const Exec& exec, const Matrix& C) {
  const Size cols = C.cols();
  const auto offsets = C.row_offsets();
  const auto columns = C.columns();
  const auto values = C.values();
  Size wrong = 0;
  Kokkos::parallel_reduce(
      Kokkos::RangePolicy<Exec, Kokkos::IndexType<Size>>(exec, 0, C.nnz()),
      KOKKOS_LAMBDA(Size k, Size & count) {
        const Size row = k / cols;
        count += offsets(row + 1) != (row + 1) * cols || columns(k) != k % cols ||
                 values(k) != static_cast<double>(2 * (row + 1) * (k % cols));
      },
      wrong);
  return wrong;
}

TEST(SpgemmCuda, AResultPast2To31EntriesHas64BitOffsets) {
  constexpr Size rows = 540'000;
  constexpr Size cols = 4000;
  std::size_t free_bytes = 0;
  std::size_t total_bytes = 0;
  ASSERT_EQ(cudaMemGetInfo(&free_bytes, &total_bytes), cudaSuccess);
  if (free_bytes < std::size_t{28} << 30) GTEST_SKIP() << "it needs 28 GiB of GPU memory";

  HostMatrix host_A = matrix_by_rows(rows, 2, [](Size /*row*/) { return Columns{0, 1}; });
  HostMatrix host_B = reference::transposed(matrix_by_rows(cols, 2, [](Size /*row*/) {
    return Columns{0, 1};
  }));
  for (Size k = 0; k < host_A.nnz(); ++k) host_A.values.parts[k] = static_cast<double>(k / 2 + 1);
  for (Size k = 0; k < host_B.nnz(); ++k) host_B.values.parts[k] = static_cast<double>(k % cols);
  const Exec exec;
  const auto A = to_device<double>(exec, host_A);
  const auto B = to_device<double>(exec, host_B);
  for (const Backend backend : backends_of<Exec>()) {
    const auto C = spgemm<Size>(exec, A, B, {.backend = backend});
    EXPECT_EQ(C.nnz(), rows * cols);
    EXPECT_EQ(wrong_entries(exec, C), 0);
    Kokkos::deep_copy(exec, C.values(), -1.0);
    SpgemmPlan(exec, A, B, {.algorithm = SpgemmAlgorithm::reg_spgemm, .backend = backend})
        .multiply(exec, A, B, C);
    EXPECT_EQ(wrong_entries(exec, C), 0);
  }
}

TEST(SpgemmCuda, ARowPast2To31ProductsIsSummedWhole) {
  // One row of A names one row of B 70,000 times.
  constexpr Size b_rows = 70'000;
  constexpr Size cols = 32'000;
  HostMatrix host_A = scattered_matrix(1, 1, [](Size /*row*/) { return b_rows; });
  HostMatrix host_B =
      reference::transposed(scattered_matrix(cols, 1, [](Size /*row*/) { return 1; }));
  for (HostMatrix* M : {&host_A, &host_B}) M->values.parts.assign(M->nnz(), 1);
  const Exec exec;
  const auto C = spgemm(exec, to_device<double>(exec, host_A), to_device<double>(exec, host_B));
  EXPECT_EQ(to_host(exec, C).values.parts, Doubles(cols, b_rows));
}

}  // namespace
}  // namespace quintet::test
