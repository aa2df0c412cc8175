// Factors and their solves against the sequential reference, for every space, type, backend and
// algorithm.
#include <cmath>
#include <quintet/error.hpp>

#include "ilu/targets.hpp"
#include "reference/inputs.hpp"
#include "reference/spgemm.hpp"
#include "sptrsv/triangles.hpp"

namespace quintet::test {
namespace {

using Size = std::int64_t;

/// Whether the sum of the squares of its rows' lengths, which bounds the work, is small.
bool is_quick_to_factor(const HostMatrix& A) {
  double work = 0;
  for (Size row = 0; row < A.rows; ++row)
    work += std::pow(A.row_offsets[row + 1] - A.row_offsets[row], 2);
  return work < 300'000;
}

/// Every configuration, or for a slow matrix the automatic choice on each backend.
::testing::AssertionResult agrees_in_time(const IluTarget& target, const IluProblem& problem,
                                          Route route = Route::plan) {
  std::vector<IluOptions> configurations = target.configurations();
  if (!is_quick_to_factor(problem.A)) {
    std::erase_if(configurations, [](const IluOptions& options) {
      return options.algorithm != SptrsvAlgorithm::automatic;
    });
  }
  return target.agrees(problem, configurations, route);
}

QUINTET_SUITE_ON(IluResults, ilu_targets());

TEST_P(IluResults, EveryStructure) {
  for (const auto& [name, A] : awkward_triangles())
    EXPECT_TRUE(agrees_in_time(GetParam(), GetParam().problem(A))) << name;
}

TEST_P(IluResults, DenseDiagonalBlocks) {
  int turn = 0;
  for (const auto& [name, A] : blocked_triangles()) {
    const IluProblem problem = GetParam().problem(A, both_factorizations[turn++ % 2]);
    EXPECT_TRUE(agrees_in_time(GetParam(), problem, Route::updated_plan)) << name;
  }
}

TEST_P(IluResults, OneVeryLongRowAndColumn) {
  for (const Factorization factorization : both_factorizations)
    EXPECT_TRUE(agrees_in_time(GetParam(), GetParam().problem(arrow(5000, 4900), factorization)));
}

TEST_P(IluResults, EveryShiftAndStorageByEitherRoute) {
  for (const Factorization factorization : both_factorizations) {
    IluProblem problem = GetParam().problem(jumbled(uneven_matrix(), 1), factorization);
    for (const Route route : {Route::plan, Route::updated_plan}) {
      for (const Storage storage : {Storage::exact, Storage::float32}) {
        problem.storage = storage;
        problem.shift = (route == Route::plan) == (storage == Storage::exact) ? 2.5 : -0.25;
        EXPECT_TRUE(GetParam().agrees(problem, route));
      }
    }
  }
}

TEST_P(IluResults, BlocksOfVectorsInAnyLayoutAndInPlace) {
  const std::array matrices = {generate_matrix("grid2d5:9"), generate_matrix("fem3dof:2")};
  int turn = 0;
  for (const int vectors : block_widths) {
    for (const Placement placement : all_placements) {
      IluProblem problem = GetParam().problem(matrices[turn % 2], Factorization::ilu0, vectors);
      problem.placement = placement;
      problem.is_in_place = turn++ % 5 < 2;
      EXPECT_TRUE(GetParam().agrees(problem));
    }
  }
}

TEST_P(IluResults, Ic0ReadsOneTriangle) {
  IluProblem whole = GetParam().problem(uneven_matrix(), Factorization::ic0);
  change_values(whole.A, [](Size row, Size col, double& value) {
    if (col > row) value = not_a_number;
  });
  EXPECT_TRUE(GetParam().agrees(whole));
  HostMatrix lower = reference::with_dominant_diagonal(generate_matrix("grid3d27:4"), false);
  change_values(lower, [](Size row, Size col, double& value) { value += row == col ? 13 : 0; });
  for (const HostMatrix& A : {lower, reference::transposed(lower), chain(0), chain(1)}) {
    const IluProblem half = GetParam().problem(jumbled(A, 1), Factorization::ic0);
    EXPECT_TRUE(GetParam().agrees(half, Route::updated_plan));
  }
}

/// A chain of 50 rows whose pivots are all 1, and exact, until `change` alters it.
HostMatrix unit_pivots(const std::function<void(Size, Size, double&)>& change,
                       Size without_diagonal = -1) {
  HostMatrix A = matrix_by_rows(50, 50, [&](Size row) {
    Columns columns = {row + 1, row, row - 1};
    std::erase_if(columns, [&](Size col) {
      return col < 0 || col >= 50 || (col == row && row == without_diagonal);
    });
    return columns;
  });
  change_values(A,
                [](Size row, Size col, double& value) { value = row == col && row > 0 ? 2 : 1; });
  change_values(A, change);
  return A;
}

HostMatrix with_diagonal_entry(Size at, double entry, Size without_diagonal = -1) {
  const auto set = [=](Size row, Size col, double& value) {
    if (row == at && col == at) value = entry;
  };
  return unit_pivots(set, without_diagonal);
}

void expect_singular(const IluTarget& target, const IluProblem& problem, Size row,
                     bool is_missing = false) {
  ASSERT_EQ(reference::ilu(problem.A, problem.factorization, problem.shift).singular_row, row);
  for (const IluOptions& options : target.configurations()) {
    // A missing entry is refused before any update.
    for (const Route route : {Route::plan, is_missing ? Route::plan : Route::updated_plan}) {
      try {
        target.solve(problem, options, route);
        ADD_FAILURE() << "nothing was thrown for row " << row << " by " << name_of(options);
      } catch (const SingularError& error) {
        EXPECT_EQ(error.row(), row) << name_of(options);
        EXPECT_EQ(error.is_missing(), is_missing) << name_of(options);
        EXPECT_NE(std::string(error.what()).find(detail::concat("row ", row)), std::string::npos);
      }
    }
  }
}

TEST_P(IluResults, ABadPivotNamesItsFirstRow) {
  const HostArray r = reference::random_array(50, 1, false, 1);
  const auto spoil_row_20 = [](Size row, Size col, double& value) {
    if (row == 20 && col == 19) value = not_a_number;
  };
  for (const Factorization factorization : both_factorizations) {
    SCOPED_TRACE(to_string(factorization));
    const auto expect = [&](const HostMatrix& A, Size row, bool is_missing = false) {
      expect_singular(GetParam(), {A, r, factorization}, row, is_missing);
    };
    expect(with_diagonal_entry(0, 0), 0);
    expect(with_diagonal_entry(35, 1), 35);  // which cancels
    expect(with_diagonal_entry(49, 1), 49);
    expect(with_diagonal_entry(7, infinity), 7);
    expect(unit_pivots(spoil_row_20), 20);
    expect(with_diagonal_entry(44, 1, 35), 35, true);
    expect_singular(GetParam(), {with_diagonal_entry(0, 3), r, factorization, -3}, 0);
  }
}

TEST_P(IluResults, OnlyIc0RefusesANegativePivotAndAShiftMendsAZeroOne) {
  const HostArray r = reference::random_array(50, 1, GetParam().is_complex, 1);
  const HostMatrix indefinite = with_diagonal_entry(35, -7);
  expect_singular(GetParam(), {indefinite, r, Factorization::ic0}, 35);
  EXPECT_TRUE(GetParam().agrees({with_diagonal_entry(49, -7), r, Factorization::ilu0, 2}));
  for (const Factorization factorization : both_factorizations)
    EXPECT_TRUE(GetParam().agrees({with_diagonal_entry(0, 0), r, factorization, 2}));
}

QUINTET_SUITE_ON(IluProperties, ilu_targets());

TEST_P(IluProperties, RandomProblemsAgreeWithElimination) {
  for (std::uint64_t seed = 0; seed < 24; ++seed) {
    IluProblem problem = GetParam().problem(random_triangles(seed), both_factorizations[seed % 2]);
    problem.is_in_place = seed % 5 == 0;
    EXPECT_TRUE(agrees_in_time(GetParam(), problem)) << "seed " << seed;
  }
}

TEST_P(IluProperties, ARefactorisationRepeatsTheBitsOfANewPlan) {
  for (const Factorization factorization : both_factorizations) {
    const IluProblem problem =
        GetParam().problem(jumbled(generate_matrix("grid3d27:6"), 1), factorization, 2);
    for (const IluOptions& options : GetParam().configurations()) {
      EXPECT_TRUE(GetParam().solve(problem, options, Route::plan) ==
                  GetParam().solve(problem, options, Route::updated_plan))
          << name_of(options);
    }
  }
}

// [4 2 2]   [1      ] [4 2 2]
// [2 5 0] ~ [1/2 1  ] [  4  ]
// [2 0 3]   [1/2   1] [    2]
TEST(IluReference, MatchesFactorsWorkedByHandAndNoticesErrors) {
  const HostMatrix A{
      3, 3, {0, 3, 6, 8}, {2, 1, 0, 0, 1, 1, 0, 2}, {false, {2, 2, 4, 2, 1, 4, 2, 3}}};
  const HostMatrix lower{3, 3, {0, 1, 3, 5}, {0, 0, 1, 0, 2}, {false, {3, 2, 4, 2, 2}}};
  HostMatrix LU{3, 3, {0, 3, 5, 7}, {0, 1, 2, 0, 1, 0, 2}, {false, {4, 2, 2, 0.5, 4, 0.5, 2}}};
  EXPECT_TRUE(reference::ilu(A).LU == LU);
  EXPECT_TRUE(reference::ilu(lower, Factorization::ic0, 1).LU == LU);
  EXPECT_TRUE(reference::ilu(reference::transposed(lower), Factorization::ic0, 1).LU == LU);

  const reference::Expected z = reference::ilu_apply(LU, {3, 1, {false, {14, 15, 13}}});
  EXPECT_EQ(z.y.values.parts, (std::vector<double>{1, 2, 3}));
  EXPECT_NE(z.first_difference({3, 1, {false, {1 + 1e-12, 2, 3}}}), "");
  EXPECT_EQ(reference::ilu(A).first_difference(LU), "");
  LU.values.parts.back() += 1e-12;
  EXPECT_NE(reference::ilu(A).first_difference(LU), "");
  EXPECT_NE(reference::ilu(A).first_difference(lower), "");
}

}  // namespace
}  // namespace quintet::test
