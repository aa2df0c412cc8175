// Solves against the sequential reference, for every space, type, backend and algorithm.
#include <algorithm>
#include <bit>
#include <cmath>
#include <quintet/error.hpp>

#include "reference/inputs.hpp"
#include "reference/spmv.hpp"
#include "sptrsv/targets.hpp"
#include "sptrsv/triangles.hpp"
#include "support/errors.hpp"

namespace quintet::test {
namespace {

using Size = std::int64_t;

QUINTET_SUITE_ON(SptrsvResults, solve_targets());

TEST_P(SptrsvResults, EveryStructureInBothTriangles) {
  for (const auto& [name, A] : awkward_triangles()) {
    for (const Triangle triangle : both_triangles) {
      EXPECT_TRUE(GetParam().agrees(GetParam().problem(A, triangle))) << name;
    }
  }
}

TEST_P(SptrsvResults, EveryOpByEveryRoute) {
  for (const Triangle triangle : both_triangles) {
    for (const Op op : all_ops) {
      const SolveProblem problem = GetParam().problem(jumbled(uneven_matrix(), 1), triangle, op);
      EXPECT_TRUE(GetParam().agrees(problem, Route::updated_plan));
      EXPECT_TRUE(GetParam().agrees(problem, Route::one_shot));
    }
  }
}

TEST_P(SptrsvResults, DenseDiagonalBlocks) {
  int turn = 0;
  for (const auto& [name, A] : blocked_triangles()) {
    for (const Triangle triangle : both_triangles) {
      SolveProblem problem =
          GetParam().problem(A, triangle, all_ops[turn % 3], 1 + turn % 4 / 3 * 2);
      if (turn++ % 5 == 0) {
        problem.diagonal = Diagonal::unit;
        change_values(problem.A, [](Size /*row*/, Size /*col*/, double& value) { value /= 128; });
      }
      EXPECT_TRUE(GetParam().agrees(problem, Route::updated_plan)) << name;
    }
  }
}

// Inverting a block would lose all accuracy here, which the check of each row's residual shows.
TEST_P(SptrsvResults, AnIllConditionedBlockIsSolvedAsAccuratelyAsBySubstitution) {
  SolveProblem problem = GetParam().problem(with_blocks(chain(4), 12));
  change_values(problem.A, [](Size row, Size col, double& value) {
    if (row == col) value = 0.3;
  });
  const HostArray smooth = reference::random_array(problem.A.rows, 1, GetParam().is_complex, 3);
  HostMatrix lower = problem.A;
  change_values(lower, [](Size row, Size col, double& value) { value = col > row ? 0 : value; });
  problem.b = reference::spmv(Op::none, 1, lower, smooth).y;
  EXPECT_TRUE(GetParam().agrees(problem));
}

TEST_P(SptrsvResults, OneVeryLongRow) {
  constexpr Size rows = 20'000;
  EXPECT_TRUE(GetParam().agrees(GetParam().problem(arrow(rows, rows - 1)), Route::one_shot));
  const HostMatrix A = jumbled(arrow(rows / 4, rows / 8), 1);
  EXPECT_TRUE(
      GetParam().agrees(GetParam().problem(A, Triangle::upper, Op::none, 2), Route::updated_plan));
}

TEST_P(SptrsvResults, MoreBandsThanRows) {
  std::vector<SptrsvOptions> many_bands;
  for (const Backend backend : GetParam().backends) {
    for (const int bands : {41, 8448, 65536})
      many_bands.push_back(
          {.algorithm = SptrsvAlgorithm::level_bands, .backend = backend, .bands = bands});
  }
  for (const HostMatrix& A : {chain(0), chain(1), chain(40), generate_matrix("fem3dof:3")})
    EXPECT_TRUE(GetParam().agrees(GetParam().problem(A), many_bands, Route::plan));
}

TEST_P(SptrsvResults, BlocksOfVectorsInAnyLayoutAndInPlace) {
  const std::array matrices = {uneven_matrix(), generate_matrix("fem3dof:3")};
  int turn = 0;
  for (const int vectors : block_widths) {
    for (const Placement placement : all_placements) {
      SolveProblem problem = GetParam().problem(matrices[turn % 2], both_triangles[turn / 2 % 2],
                                                all_ops[turn / 4 % 3], vectors);
      problem.placement = placement;
      problem.is_in_place = turn % 5 < 2;
      EXPECT_TRUE(GetParam().agrees(problem, ++turn % 7 == 0 ? Route::one_shot : Route::plan));
    }
  }
}

TEST_P(SptrsvResults, ABlockOfVectorsThroughManyStepsAndBands) {
  for (const Placement placement : {Placement::by_columns, Placement::by_rows}) {
    SolveProblem problem =
        GetParam().problem(generate_matrix("grid2d5:48"), Triangle::lower, Op::none, 5);
    problem.placement = placement;
    EXPECT_TRUE(GetParam().agrees(problem));
  }
}

TEST_P(SptrsvResults, FloatStorageByEveryRoute) {
  int turn = 0;
  for (const HostMatrix& A : {jumbled(uneven_matrix(), 1), generate_matrix("fem3dof:3")}) {
    for (const Route route : all_routes) {
      SolveProblem problem =
          GetParam().problem(A, both_triangles[turn % 2], all_ops[turn / 2], 1 + turn % 3);
      problem.storage = Storage::float32;
      EXPECT_TRUE(GetParam().agrees(problem, route));
      ++turn;
    }
  }
}

TEST_P(SptrsvResults, FloatStorageKeepsTheVectorsPrecision) {
  SolveProblem problem = GetParam().problem(uneven_matrix(), Triangle::lower, Op::none, 2);
  change_values(problem.A, [](Size /*row*/, Size /*col*/, double& value) {
    value = static_cast<float>(value);
  });
  problem.storage = Storage::float32;
  const reference::Expected expected = reference::sptrsv(problem.system());
  for (const SptrsvOptions& options : solve_configurations(GetParam().backends)) {
    const HostArray x = GetParam().solve(problem, options, Route::plan);
    EXPECT_EQ(expected.first_difference(x, GetParam().epsilon), "") << name_of(options);
  }
}

TEST_P(SptrsvResults, TheOtherTriangleAndAUnitDiagonalAreNotUsed) {
  for (const Triangle triangle : both_triangles) {
    for (const Op op : {Op::none, Op::conjugate_transpose}) {
      SolveProblem problem = GetParam().problem(uneven_matrix(), triangle, op);
      problem.diagonal = Diagonal::unit;
      change_values(problem.A, [&](Size row, Size col, double& value) {
        const bool is_used = triangle == Triangle::lower ? col < row : col > row;
        value = is_used ? value / 16 : row == col && row % 2 == 0 ? 0 : not_a_number;
      });
      ASSERT_TRUE(std::isfinite(reference::sptrsv(problem.system()).y.values.parts.back()));
      EXPECT_TRUE(GetParam().agrees(problem));
    }
  }
}

TEST_P(SptrsvResults, AUnitDiagonalNeedsNoEntries) {
  for (const Op op : {Op::none, Op::transpose}) {
    SolveProblem problem = GetParam().problem(
        matrix_by_rows(40, 40, [](Size /*row*/) { return Columns{}; }), Triangle::lower, op);
    problem.diagonal = Diagonal::unit;
    EXPECT_TRUE(GetParam().agrees(problem));
  }
}

// The first two have the bits that mean "not solved yet", as a double and when made a float.
TEST_P(SptrsvResults, NaNsOfAnyBitsAndInfinitiesSpreadAndNothingWaits) {
  for (const std::uint64_t bits : {0xffffffffffffffffU, 0xffffffffe0000000U, 0x7fffffffffffffffU,
                                   0xfff0000000000001U, 0x7ff0000000000000U}) {
    const auto special = std::bit_cast<double>(bits);
    for (const Diagonal diagonal : {Diagonal::stored, Diagonal::unit}) {
      SolveProblem in_b = GetParam().problem(generate_matrix("grid2d5:9"));
      in_b.diagonal = diagonal;
      SolveProblem in_A = in_b;
      const std::size_t parts = GetParam().is_complex ? 2 : 1;
      for (const std::size_t part : {4 * parts, 28 * parts - 1})
        in_b.b.values.parts[part] = special;
      EXPECT_TRUE(GetParam().agrees(in_b)) << std::hex << bits;
      change_values(in_A.A, [&](Size row, Size col, double& value) {
        if (row == 30 && col == 29) value = special;
        if (row == 6 && col == 6 && std::isnan(special)) value = special;
      });
      EXPECT_TRUE(GetParam().agrees(in_A)) << std::hex << bits;
    }
  }
}

TEST_P(SptrsvResults, DiagonalsWhoseReciprocalsAreOutOfRange) {
  const SolveTarget& target = GetParam();
  const bool is_single = target.epsilon > 1e-10;
  for (const int exponent : {is_single ? -135 : -1040, is_single ? 126 : 1022}) {
    const auto values = [&](double real, double imaginary) {
      HostValues one{target.is_complex, {}};
      one.push_back(std::complex(real, imaginary) * std::ldexp(1.0, exponent));
      return one;
    };
    const SolveProblem problem = {{1, 1, {0, 1}, {0}, values(2, 2)}, {1, 1, values(1, 1)}};
    for (const SptrsvOptions& options : solve_configurations(target.backends)) {
      EXPECT_EQ(target.solve(problem, options, Route::plan).values[0], 0.5) << name_of(options);
    }
  }
}

TEST_P(SptrsvResults, AMissingOrZeroDiagonalNamesItsFirstRow) {
  const auto with_rows = [&](const Columns& of_row_35) {
    HostMatrix A = matrix_by_rows(50, 50, [&](Size row) {
      return row == 35 ? of_row_35 : row == 44 ? Columns{} : Columns{row / 2, row, 49};
    });
    A.values.parts.assign(A.values.size(), 1);
    A.values.parts[A.row_offsets[35]] = -1;
    return SolveProblem{A, reference::random_array(50, 1, false, 1)};
  };
  for (auto [problem, cause] : {std::pair(with_rows({3, 40}), "no diagonal entry"),
                                std::pair(with_rows({35, 2, 35}), "a zero on the diagonal")}) {
    for (const SptrsvOptions& options : solve_configurations(GetParam().backends)) {
      for (const Route route : {Route::plan, Route::one_shot}) {
        problem.triangle = route == Route::plan ? Triangle::lower : Triangle::upper;
        problem.op = route == Route::plan ? Op::none : Op::transpose;
        const SolveProblem& p = problem;
        EXPECT_TRUE(throws<SingularError>([&] { GetParam().solve(p, options, route); },
                                          {"row 35,", cause}));
      }
    }
  }
}

QUINTET_SUITE_ON(SptrsvProperties, solve_targets());

TEST_P(SptrsvProperties, RandomProblemsAgreeWithSubstitution) {
  for (std::uint64_t seed = 0; seed < 24; ++seed) {
    SolveProblem problem =
        GetParam().problem(random_triangles(seed), both_triangles[seed % 2], all_ops[seed % 3]);
    problem.is_in_place = seed % 5 == 0;
    EXPECT_TRUE(GetParam().agrees(problem)) << "seed " << seed;
  }
}

TEST_P(SptrsvProperties, ScalingByAPowerOfTwoIsExact) {
  const SolveProblem problem = GetParam().problem(random_triangles(7));
  SolveProblem scaled = problem;
  for (double& part : scaled.b.values.parts) part *= 8;
  for (double& part : scaled.A.values.parts) part *= 8;
  for (const SptrsvOptions& options : solve_configurations(GetParam().backends)) {
    EXPECT_TRUE(GetParam().solve(problem, options, Route::plan) ==
                GetParam().solve(scaled, options, Route::updated_plan))
        << name_of(options);
  }
}

TEST(SptrsvData, RealMatricesUnderEveryAlgorithm) {
  const auto files = reference::data_files("matrices");
  if (files.empty()) GTEST_SKIP() << "$QUINTET_DATA/matrices is missing";
  for (const auto& file : files) {
    const HostMatrix read = load_matrix(file);
    if (read.rows != read.cols) continue;
    const HostMatrix A = reference::with_dominant_diagonal(read, true);
    for (const SolveTarget& target : solve_targets()) {
      if (!target.takes_file(A)) continue;
      for (const auto& [triangle, op] :
           {std::pair(Triangle::upper, Op::none), {Triangle::upper, Op::conjugate_transpose}}) {
        const SolveProblem p = target.problem(A, triangle, op);
        const reference::Expected expected = reference::sptrsv(p.system());
        for (const SptrsvOptions& options : solve_configurations(target.backends)) {
          const bool is_slow = target.is_gpu && options.algorithm == SptrsvAlgorithm::sequential;
          if (options.bands > 0 || (is_slow && A.nnz() > 200'000)) continue;
          EXPECT_EQ(expected.first_difference(target.solve(p, options, Route::one_shot)), "")
              << file << ' ' << target << ' ' << name_of(options) << ' ' << to_string(op);
        }
      }
    }
  }
}

// [2 7 0]
// [1 4 5]
// [0 3 8]
TEST(SptrsvReference, MatchesSolvesWorkedByHandAndNoticesErrors) {
  const HostMatrix A{3, 3, {0, 2, 5, 7}, {0, 1, 0, 1, 2, 1, 2}, {false, {2, 7, 1, 4, 5, 3, 8}}};
  const auto x_for = [&](const std::vector<double>& b, Triangle triangle, Diagonal diagonal,
                         Op op) {
    const HostArray array{3, 1, {false, b}};
    return reference::sptrsv({A, array, triangle, diagonal, op}).y.values.parts;
  };
  const std::vector<double> x = {1, 2, 3};
  EXPECT_EQ(x_for({2, 9, 30}, Triangle::lower, Diagonal::stored, Op::none), x);
  EXPECT_EQ(x_for({1, 3, 9}, Triangle::lower, Diagonal::unit, Op::none), x);
  EXPECT_EQ(x_for({16, 23, 24}, Triangle::upper, Diagonal::stored, Op::none), x);
  EXPECT_EQ(x_for({4, 17, 24}, Triangle::lower, Diagonal::stored, Op::transpose), x);
  EXPECT_EQ(x_for({2, 15, 34}, Triangle::upper, Diagonal::stored, Op::transpose), x);

  const HostArray b{3, 1, {false, {2, 9, 30}}};
  const HostArray right{3, 1, {false, x}};
  const HostArray wrong{3, 1, {false, {1, 2 + 1e-12, 3}}};
  EXPECT_EQ(reference::sptrsv_given({A, b}, right).first_difference(right), "");
  EXPECT_NE(reference::sptrsv_given({A, b}, wrong).first_difference(wrong), "");
  EXPECT_NE(reference::sptrsv({A, b}).first_difference(wrong), "");
}

TEST(SptrsvReference, AcceptsASumThatOverflowsOnlyInItsOwnOrder) {
  const HostMatrix A{4, 4, {0, 3, 3, 3, 3}, {1, 2, 3}, {false, {1, 1, -1}}};
  const HostArray b{4, 1, {false, {0, 1e308, 1e308, 1e308}}};
  const HostArray x{4, 1, {false, {-1e308, 1e308, 1e308, 1e308}}};
  const reference::TriangularSystem system = {A, b, Triangle::upper, Diagonal::unit};
  EXPECT_EQ(reference::sptrsv_given(system, x).first_difference(x), "");
  const HostArray wrong{4, 1, {false, {-1e308, infinity, 1e308, 1e308}}};
  EXPECT_NE(reference::sptrsv_given(system, wrong).first_difference(wrong), "");
}

}  // namespace
}  // namespace quintet::test
