// Products against the sequential reference, for every space, type, backend and algorithm.
#include <algorithm>
#include <quintet/error.hpp>

#include "backends/common/spmspv/layout.hpp"
#include "reference/inputs.hpp"
#include "spmspv/targets.hpp"
#include "support/errors.hpp"
#include "support/matrices.hpp"

namespace quintet::test {
namespace {

using Size = std::int64_t;

/// Has long rows and columns, full tiles and stray entries.
HostMatrix uneven_matrix() { return generate_matrix("rmat:9:12"); }

QUINTET_SUITE_ON(SpmspvResults, sparse_targets());

TEST_P(SpmspvResults, EveryStructureFromAFullXToAnEmptyOne) {
  for (const auto& [name, A] : awkward_matrices()) {
    for (const Op op : {Op::none, Op::transpose}) {
      EXPECT_TRUE(GetParam().agrees(GetParam().problem(A, {1, 0.4, 0.01, 0}, op))) << name;
    }
  }
}

TEST_P(SpmspvResults, EveryOpByEveryRoute) {
  for (const Op op : all_ops) {
    const SparseProblem problem = GetParam().problem(uneven_matrix(), {0.1, 1}, op);
    EXPECT_TRUE(GetParam().agrees(problem, Route::updated_plan));
    EXPECT_TRUE(GetParam().agrees(problem, Route::one_shot));
    EXPECT_TRUE(GetParam().agrees(problem, Route::updated_plan, true));
  }
}

TEST_P(SpmspvResults, EverySemiringWithAMaskAndItsComplement) {
  SparseProblem problem = GetParam().problem(uneven_matrix(), {1, 0.3, 0.01});
  // A stored zero is an entry, and false.
  for (std::size_t k = 0; k < problem.A.values.parts.size(); ++k) {
    if (k / 2 % 3 == 0) problem.A.values.parts[k] = 0;
  }
  for (const Semiring semiring : semirings_of(GetParam())) {
    problem.semiring = semiring;
    problem.allowed.clear();
    EXPECT_TRUE(GetParam().agrees(problem));
    problem.allowed = random_mask(problem.A.rows, 1);
    for (const bool is_complemented : {false, true}) {
      problem.is_complemented = is_complemented;
      EXPECT_TRUE(GetParam().agrees(problem));
    }
  }
}

TEST_P(SpmspvResults, EverySemiringOnShortRowsThatAllHaveEntries) {
  SparseProblem problem = GetParam().problem(generate_matrix("grid3d7:11"), {1, 1, 0.5});
  std::swap(problem.xs[0].indices[3], problem.xs[0].indices[900]);
  for (const Semiring semiring : semirings_of(GetParam())) {
    problem.semiring = semiring;
    problem.allowed.clear();
    EXPECT_TRUE(GetParam().agrees(problem));
    problem.allowed = random_mask(problem.A.rows, 2);
    EXPECT_TRUE(GetParam().agrees(problem));
  }
}

TEST_P(SpmspvResults, RowsThatJustFitTheirSegmentsAndOneThatIsLongerOrEmpty) {
  constexpr Size fitting = detail::spmspv::pull_segment / detail::word_bits;
  constexpr Size rows = Size{3} * detail::word_bits;
  for (const Size odd_row : {Size{0}, rows - 1}) {
    for (const Size length : {fitting, fitting + 1, Size{0}}) {
      const HostMatrix A =
          scattered_matrix(rows, 500, [&](Size row) { return row == odd_row ? length : fitting; });
      EXPECT_TRUE(GetParam().agrees(GetParam().problem(A, {1}))) << odd_row << ", " << length;
    }
  }
}

TEST_P(SpmspvResults, UnsortedAndRepeatedIndices) {
  SparseProblem problem = GetParam().problem(uneven_matrix(), {1, 0.1});
  const Size length = problem.A.cols;
  const bool is_complex = GetParam().is_complex;
  std::swap(problem.xs[0].indices[300], problem.xs[0].indices[301]);
  problem.xs[1].indices.back() = problem.xs[1].indices.end()[-2];
  for (const Size size : {Size{2}, length, 3 * length}) {
    problem.xs.push_back(jumbled_vector(length, size, is_complex, 3));
  }
  problem.xs.push_back(
      {length, std::vector<Size>(400, 0), reference::random_values(400, is_complex, 4)});
  // Their sum is zero, but each is true.
  problem.xs.push_back({length, {7, 7}, {false, {1, -1}}});
  problem.xs.push_back(reference::random_sparse_vector(length, 9, is_complex, 5));
  for (const Semiring semiring : semirings_of(GetParam())) {
    problem.semiring = semiring;
    EXPECT_TRUE(GetParam().agrees(problem));
  }
  EXPECT_TRUE(GetParam().agrees(problem, Route::one_shot));
}

TEST_P(SpmspvResults, NaNsAndInfinitiesReachOnlyTheRowsThatMeetThem) {
  SparseProblem problem = GetParam().problem(uneven_matrix(), {1, 0.2});
  const std::array odd = {not_a_number, infinity, -infinity};
  auto& entries = problem.A.values.parts;
  for (std::size_t k = 0; k < entries.size(); k += 97) entries[k] = odd.at(k % 3);
  for (HostSparseVector& x : problem.xs) {
    for (std::size_t i = 40; i < x.values.parts.size(); i += 31) x.values.parts[i] = odd.at(i % 3);
  }
  for (const Semiring semiring : semirings_of(GetParam())) {
    problem.semiring = semiring;
    EXPECT_TRUE(GetParam().agrees(problem));
  }
}

// A GPU takes the largest of these in several launches and the others in one, on one plan.
TEST_P(SpmspvResults, ManyChunksAndHubsOfManySegments) {
  constexpr Size n = 120'000;
  const HostMatrix A = matrix_by_rows(n, n, [](Size row) {
    Columns columns = {5, row};
    for (Size col = 0; row == 40'000 && col < n; col += 3) columns.push_back(col);
    return columns;
  });
  SparseProblem problem = GetParam().problem(A, {0.9, 1e-4, 0.9, 0.3});
  std::swap(problem.xs[2].indices.front(), problem.xs[2].indices.back());
  problem.xs.push_back({n, {5}, {false, {2}}});
  // The hub twice, each time after a lower index.
  problem.xs.push_back({n, {4, 5, 4, 5}, {false, {1, 2, 3, 4}}});
  EXPECT_TRUE(GetParam().agrees(problem));
}

// The sizes reach one block, the whole grid, long columns and the pull, among few rows and many.
TEST_P(SpmspvResults, EnqueuedProductsChooseOnTheDevice) {
  constexpr Size n = 140'000;
  const HostMatrix tall = matrix_by_rows(n, n / 7, [](Size row) {
    return row % 50 == 0 ? Columns{5, row / 7} : Columns{row / 7};
  });
  for (const HostMatrix& A : {uneven_matrix(), tall}) {
    SparseProblem problem = GetParam().problem(A, {1, 0, 0.001, 0.02, 0.05, 0.7, 0.3});
    problem.xs[2] = {A.cols, {5}, {false, {2}}};
    problem.is_enqueued = true;
    EXPECT_TRUE(GetParam().agrees(problem, Route::plan, A.rows < n));
  }
}

TEST_P(SpmspvResults, AnIndexOutOfRangeIsNamed) {
  for (const Size bad : {Size{-1}, Size{512}, Size{2'000'000'000}}) {
    for (const double density : {0.1, 1.0}) {
      SparseProblem problem = GetParam().problem(uneven_matrix(), {density});
      problem.xs[0].indices[bad < 0 ? 0 : problem.xs[0].size() - 1] = bad;
      for (const SpmspvOptions& options : sparse_configurations(GetParam().backends)) {
        EXPECT_TRUE(
            throws<StructureError>([&] { GetParam().multiply(problem, options, Route::plan); },
                                   {detail::concat("the index ", bad), "length is 512"}));
      }
    }
  }
}

QUINTET_SUITE_ON(SpmspvProperties, sparse_targets());

TEST_P(SpmspvProperties, RandomProblemsAgreeWithTheReference) {
  const std::vector<Semiring> allowed = semirings_of(GetParam());
  for (std::uint64_t seed = 0; seed < 16; ++seed) {
    SparseProblem problem =
        GetParam().problem(random_matrix(seed), {0.6, 0.003}, all_ops.at(seed % 3));
    problem.semiring = allowed[seed / 2 % allowed.size()];
    problem.is_enqueued = seed % 5 < 2;
    if (const Size length = problem.xs[0].length; length > 0 && !problem.is_enqueued) {
      problem.xs.push_back(jumbled_vector(length, 50, GetParam().is_complex, seed));
    }
    const Size rows = problem.op == Op::none ? problem.A.rows : problem.A.cols;
    if (seed % 2 == 0) problem.allowed = random_mask(rows, seed);
    EXPECT_TRUE(GetParam().agrees(problem)) << "seed " << seed;
  }
}

TEST_P(SpmspvProperties, EveryAlgorithmGivesTheSameBitsOnRequest) {
  SparseProblem problem = GetParam().problem(generate_matrix("rmat:11:16"), {1, 0.3});
  problem.xs.push_back(jumbled_vector(problem.A.cols, 3000, GetParam().is_complex, 1));
  for (const Semiring semiring : semirings_of(GetParam())) {
    problem.semiring = semiring;
    const auto first = GetParam().multiply(problem, {.deterministic = true}, Route::one_shot);
    for (SpmspvOptions options : sparse_configurations(GetParam().backends)) {
      options.deterministic = true;
      EXPECT_TRUE(GetParam().multiply(problem, options, Route::plan) == first) << name_of(options);
    }
  }
}

TEST(SpmspvData, RealMatricesUnderEveryAlgorithm) {
  const auto files = reference::data_files("matrices");
  if (files.empty()) GTEST_SKIP() << "$QUINTET_DATA/matrices is missing";
  for (const auto& file : files) {
    const HostMatrix A = load_matrix(file);
    if (A.nnz() > 1'000'000) continue;  // the benchmarks check those
    for (const SparseTarget& target : sparse_targets()) {
      if (!target.takes_file(A)) continue;
      EXPECT_TRUE(target.agrees(target.problem(A, {0.2, 0.001}))) << file << ' ' << target;
    }
  }
}

// [1 0  2]
// [0 3 -2]
TEST(SpmspvReference, MatchesProductsWorkedByHandAndNoticesErrors) {
  using enum Semiring;
  const HostMatrix A = {2, 3, {0, 2, 4}, {0, 2, 1, 2}, {false, {1, 2, 3, -2}}};
  const auto vector = [](Size length, const Columns& indices, const std::vector<double>& values) {
    return HostSparseVector{length, indices, {false, values}};
  };
  const HostSparseVector x = vector(3, {2, 0, 2}, {1, 5, 3});
  EXPECT_EQ(reference::spmspv(Op::none, plus_times, A, x).y, vector(2, {0, 1}, {13, -8}));
  EXPECT_EQ(reference::spmspv(Op::none, min_plus, A, x).y, vector(2, {0, 1}, {3, -1}));
  EXPECT_EQ(reference::spmspv(Op::none, or_and, A, x, {false, true}).y, vector(2, {1}, {1}));
  const auto expected = reference::spmspv(Op::transpose, plus_times, A, vector(2, {1}, {2}));
  EXPECT_EQ(expected.first_difference(vector(3, {1, 2}, {6, -4})), "");
  EXPECT_EQ(expected.first_difference(vector(3, {1}, {6})), "row 3 lacks its entry");
  EXPECT_EQ(expected.first_difference(vector(3, {0, 1, 2}, {0, 6, -4})),
            "row 1 has an entry too many");
  EXPECT_NE(expected.first_difference(vector(3, {1, 2}, {6, -4.000001})), "");
}

}  // namespace
}  // namespace quintet::test
