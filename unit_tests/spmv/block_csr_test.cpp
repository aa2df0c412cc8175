// Products of block matrices against the sequential reference on their single entries.
#include "spmv/targets.hpp"
#include "support/matrices.hpp"

namespace quintet::test {
namespace {

/// Unsorted rows of blocks, some empty and one long, whose columns may repeat.
HostMatrix uneven_blocks(std::int64_t rows, std::int64_t cols, int size) {
  const auto length_of = [](std::int64_t row) { return row == 5 ? 150 : row % 5; };
  return with_blocks(scattered_matrix(rows, cols, length_of), size);
}

Problem in_blocks(Problem problem, int size) {
  problem.block = size;
  return problem;
}

QUINTET_SUITE_ON(SpmvBlockCsr, all_targets());

TEST_P(SpmvBlockCsr, EverySizeUnderEveryAlgorithmAndVariant) {
  const Target& target = GetParam();
  for (const int size : {1, 2, 3, 4, 5, 6, 7, 11}) {
    const Problem problem = in_blocks(target.problem(uneven_blocks(23, 31, size)), size);
    for (const SpmvOptions& options : target.configurations(size == 3)) {
      EXPECT_TRUE(target.agrees(problem, options)) << size;
    }
  }
}

TEST_P(SpmvBlockCsr, EveryShapeUnderEveryOp) {
  const Target& target = GetParam();
  for (const auto& [name, A] : awkward_matrices()) {
    if (A.nnz() > 3000 || A.rows + A.cols > 3000) continue;
    for (const Op op : all_ops) {
      const Problem problem = in_blocks(target.problem(with_blocks(A, 2), op), 2);
      for (const Backend backend : target.backends) {
        EXPECT_TRUE(target.agrees(problem, {.backend = backend})) << name;
      }
    }
  }
}

TEST_P(SpmvBlockCsr, UpdatedValuesReachEveryFormatOpAndStorage) {
  const Target& target = GetParam();
  for (const Op op : all_ops) {
    const Problem problem = in_blocks(target.problem(uneven_blocks(40, 25, 3), op), 3);
    for (SpmvOptions options : target.configurations()) {
      EXPECT_TRUE(target.agrees(problem, options, Route::updated_plan));
      options.storage = Storage::float32;
      EXPECT_TRUE(target.agrees(problem, options, Route::updated_plan));
    }
  }
}

TEST_P(SpmvBlockCsr, SeveralVectorsAndTheFusedSteps) {
  const Target& target = GetParam();
  const HostMatrix A = uneven_blocks(30, 30, 3);
  for (const SpmvOptions& options : target.configurations()) {
    for (const auto placement : {Placement::by_columns, Placement::by_rows, Placement::with_gaps}) {
      for (const int vectors : {1, 3, 21}) {
        Problem problem = in_blocks(target.problem(A, Op::none, vectors), 3);
        problem.placement = placement;
        EXPECT_TRUE(target.agrees(problem, options));
      }
    }
    for (const Step step : {Step::residual, Step::dot, Step::relax}) {
      EXPECT_TRUE(target.agrees(in_blocks(target.problem(A, step, 1, 0), 3), options));
    }
  }
}

TEST_P(SpmvBlockCsr, AMatrixLargeEnoughToAnalyseAndToTime) {
  const Target& target = GetParam();
  const Problem problem = in_blocks(target.problem(generate_matrix("fem3dof:12")), 3);
  EXPECT_TRUE(target.agrees(problem, {.expected_calls = 1'000'000}, Route::updated_plan));
  EXPECT_TRUE(target.agrees(problem, {.autotune = true}));
}

}  // namespace
}  // namespace quintet::test
