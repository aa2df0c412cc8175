// Sweeps against the sequential reference, for every space, type, backend and algorithm.
#include <quintet/error.hpp>

#include "gauss_seidel/targets.hpp"
#include "reference/inputs.hpp"
#include "sptrsv/triangles.hpp"
#include "support/errors.hpp"

namespace quintet::test {
namespace {

/// Each is exact in float.
constexpr std::array omegas = {1.0, 0.75, 1.25};

QUINTET_SUITE_ON(GaussSeidelResults, sweep_targets());

TEST_P(GaussSeidelResults, EveryStructure) {
  int turn = 0;
  for (const auto* matrices : {&awkward_triangles(), &blocked_triangles()}) {
    for (const auto& [name, A] : *matrices) {
      const HostMatrix wide = with_ghosts(A, turn / 3 % 2 * 9);
      const SweepProblem problem = GetParam().problem(wide, Sweep::symmetric, omegas[turn++ % 3]);
      EXPECT_TRUE(GetParam().agrees(problem)) << name;
    }
  }
}

TEST_P(GaussSeidelResults, EverySweepAndOmegaByEitherRoute) {
  const HostMatrix A = jumbled(with_ghosts(uneven_matrix(), 40), 1);
  for (const Sweep sweep : all_sweeps) {
    for (const double omega : omegas) {
      const Route route = omega < 1 ? Route::plan : Route::updated_plan;
      EXPECT_TRUE(GetParam().agrees(GetParam().problem(A, sweep, omega), route));
    }
  }
}

TEST_P(GaussSeidelResults, FromZeroReadsNoX) {
  int turn = 0;
  for (const HostMatrix& A : {jumbled(with_ghosts(uneven_matrix(), 40), 1), chain(0),
                              with_ghosts(arrow(3000, 1500), 1), generate_matrix("fem3dof:2")}) {
    for (const Sweep sweep : all_sweeps) {
      SweepProblem problem =
          GetParam().problem(A, sweep, omegas[(turn + turn / 3) % 3], 1 + turn % 2);
      problem.is_from_zero = true;
      problem.x = problem.b;
      problem.x.values.parts.assign(problem.x.values.parts.size(), not_a_number);
      EXPECT_TRUE(GetParam().agrees(problem, turn++ % 2 == 0 ? Route::updated_plan : Route::plan));
    }
  }
}

TEST_P(GaussSeidelResults, GhostsOfAnyNumber) {
  const HostMatrix lower = reference::with_dominant_diagonal(uneven_matrix(), false);
  for (const HostMatrix& A :
       {with_ghosts(chain(0), 5), with_ghosts(chain(1), 1), with_ghosts(lower, 3),
        with_ghosts(chain(300), 70'000, 299), with_ghosts(arrow(3000, 1500), 1)}) {
    EXPECT_TRUE(GetParam().agrees(GetParam().problem(A, Sweep::symmetric, 0.75)))
        << A.rows << " rows";
  }
}

TEST_P(GaussSeidelResults, BlocksOfVectorsInAnyLayout) {
  const std::array matrices = {with_ghosts(generate_matrix("grid2d5:9"), 11),
                               generate_matrix("fem3dof:2")};
  int turn = 0;
  for (const int vectors : block_widths) {
    for (const Placement placement : all_placements) {
      SweepProblem problem = GetParam().problem(matrices[turn % 2], all_sweeps[turn / 2 % 3],
                                                omegas[turn / 5 % 3], vectors);
      problem.placement = placement;
      EXPECT_TRUE(GetParam().agrees(problem));
      ++turn;
    }
  }
}

TEST_P(GaussSeidelResults, ANaNSpreadsOnlyToTheRowsThatReadIt) {
  const std::size_t parts = GetParam().is_complex ? 2 : 1;
  for (const Sweep sweep : {Sweep::forward, Sweep::backward}) {
    SweepProblem problem =
        GetParam().problem(with_ghosts(generate_matrix("grid2d5:9"), 81), sweep, 0.75);
    problem.b.values.parts[40 * parts] = not_a_number;
    problem.x.values.parts[(81 + 7 * 42 % 81) * parts] = not_a_number;
    EXPECT_TRUE(GetParam().agrees(problem));
  }
}

TEST_P(GaussSeidelResults, AMissingOrZeroDiagonalNamesItsFirstRow) {
  for (const auto& [row_35, cause] : {std::pair(Columns{3, 52}, "no diagonal entry"),
                                      std::pair(Columns{35, 2, 35}, "a zero on the diagonal")}) {
    HostMatrix A = matrix_by_rows(50, 53, [columns = row_35](std::int64_t row) {
      return row == 35 ? columns : row == 44 ? Columns{} : Columns{row / 2, row, 49};
    });
    A.values.parts.assign(A.values.size(), 1);
    A.values.parts[A.row_offsets[35]] = -1;
    const SweepProblem problem = {A, reference::random_array(50, 1, false, 1),
                                  reference::random_array(53, 1, false, 1)};
    for (const GaussSeidelOptions& options : GetParam().configurations()) {
      EXPECT_TRUE(throws<SingularError>([&] { GetParam().sweep(problem, options, Route::plan); },
                                        {"row 35,", cause}));
    }
  }
}

QUINTET_SUITE_ON(GaussSeidelProperties, sweep_targets());

TEST_P(GaussSeidelProperties, RandomProblemsAgreeWithThePlainLoop) {
  for (std::uint64_t seed = 0; seed < 18; ++seed) {
    const HostMatrix A =
        with_ghosts(random_triangles(seed), static_cast<std::int64_t>(seed % 2 * seed));
    EXPECT_TRUE(
        GetParam().agrees(GetParam().problem(A, all_sweeps[seed % 3], omegas[seed / 3 % 3])))
        << "seed " << seed;
  }
}

TEST_P(GaussSeidelProperties, AnUpdatedPlanRepeatsTheBitsOfANewOne) {
  const SweepProblem problem =
      GetParam().problem(with_ghosts(random_triangles(7), 9), Sweep::symmetric, 1.25, 2);
  for (const GaussSeidelOptions& options : GetParam().configurations()) {
    EXPECT_TRUE(GetParam().sweep(problem, options, Route::plan) ==
                GetParam().sweep(problem, options, Route::updated_plan))
        << name_of(options);
  }
}

// [2 1 1]
// [1 4 0], whose last column is a ghost.
TEST(GaussSeidelReference, MatchesSweepsWorkedByHandAndNoticesErrors) {
  const HostMatrix A{2, 3, {0, 3, 5}, {0, 1, 2, 0, 1}, {false, {2, 1, 1, 1, 4}}};
  const auto swept = [&](Sweep sweep, double omega) {
    return reference::gauss_seidel(A, sweep, omega, {2, 1, {false, {14, 12}}},
                                   {3, 1, {false, {0, 4, 2}}});
  };
  EXPECT_EQ(swept(Sweep::forward, 1).y.values.parts, (std::vector<double>{4, 2, 2}));
  EXPECT_EQ(swept(Sweep::backward, 1).y.values.parts, (std::vector<double>{4.5, 3, 2}));
  EXPECT_EQ(swept(Sweep::symmetric, 1).y.values.parts, (std::vector<double>{5, 2, 2}));
  EXPECT_EQ(swept(Sweep::forward, 0.5).y.values.parts, (std::vector<double>{2, 3.25, 2}));
  EXPECT_NE(swept(Sweep::forward, 1).first_difference({3, 1, {false, {4, 2 + 1e-12, 2}}}), "");
}

}  // namespace
}  // namespace quintet::test
