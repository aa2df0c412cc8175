// Every target and configuration against the sequential reference.
#include <algorithm>
#include <numeric>
#include <quintet/error.hpp>

#include "model/tuning_table.hpp"
#include "reference/inputs.hpp"
#include "spgemm/factors.hpp"
#include "support/errors.hpp"

namespace quintet::test {
namespace {

using Size = std::int64_t;
using enum SpgemmAlgorithm;

constexpr std::size_t least_limit = 1 << 16;

HostMatrix matrix_of(Size cols, const Columns& offsets, const Columns& columns,
                     const std::vector<double>& values) {
  return {std::ssize(offsets) - 1, cols, offsets, columns, {false, values}};
}

TEST(SpgemmReference, MultipliesByHandAndKeepsWhatCancels) {
  // [1 2]   [4  0 2]   [4 10 0]
  // [0 3] * [0  5 -1] = [0 15 -3]
  const auto expected = reference::spgemm(matrix_of(2, {0, 2, 3}, {1, 0, 1}, {2, 1, 3}),
                                          matrix_of(3, {0, 2, 4}, {2, 0, 1, 2}, {2, 4, 5, -1}));
  EXPECT_EQ(expected.C, matrix_of(3, {0, 3, 5}, {0, 1, 2, 1, 2}, {4, 10, 0, 15, -3}));
  EXPECT_EQ(expected.first_difference(expected.C), "");
  for (const HostMatrix& wrong :
       {matrix_of(3, {0, 2, 4}, {0, 1, 1, 2}, {4, 10, 15, -3}),
        matrix_of(3, {0, 2, 5}, {0, 1, 2, 1, 2}, {4, 10, 0, 15, -3}),
        matrix_of(3, {0, 3, 5}, {0, 1, 2, 2, 1}, {4, 10, 0, -3, 15}),
        matrix_of(3, {0, 3, 5}, {0, 1, 2, 1, 2}, {4, 10, 1e-9, 15, -3})}) {
    EXPECT_NE(expected.first_difference(wrong), "");
  }
}

TEST(SpgemmReference, NeedsNoMemoryForEmptyColumns) {
  constexpr Size last = Size{1} << 60;
  const auto expected =
      reference::spgemm(matrix_of(2, {0, 2}, {1, 0}, {2, 1}),
                        matrix_of(last + 1, {0, 2, 4}, {last, 7, 9, last}, {2, 4, 5, 3}));
  EXPECT_EQ(expected.C, matrix_of(last + 1, {0, 3}, {7, 9, last}, {4, 10, 8}));
}

TEST(SpgemmReference, TransposesByHand) {
  EXPECT_EQ(reference::transposed(matrix_of(3, {0, 3, 4}, {2, 0, 2, 0}, {1, 2, 3, 4})),
            matrix_of(2, {0, 2, 2, 4}, {0, 1, 0, 0}, {2, 4, 1, 3}));
}

QUINTET_SUITE_ON(SpgemmResults, product_targets());

TEST_P(SpgemmResults, AwkwardMatricesOnEitherSide) {
  int turn = 0;
  for (const auto& [name, M] : awkward_matrices()) {
    const auto lengths = [](Size row) { return row % 4; };
    const HostMatrix right = strictly_sorted(scattered_matrix(M.cols, 90, lengths));
    const HostMatrix left = scattered_matrix(7, M.rows, [](Size row) { return 2 * row; });
    for (const Factors& factors : {Factors{M, right}, {left, M}, {left, strictly_sorted(M)}}) {
      EXPECT_TRUE(GetParam().agrees(factors, all_routes[turn++ % 3])) << name;
    }
    ++turn;
  }
}

TEST_P(SpgemmResults, SquaresOfStencilsAndGraphs) {
  for (const char* recipe :
       {"grid2d5:19", "grid3d7:7", "grid3d27:6", "fem3dof:3", "rmat:8:8", "uniform:9:8"}) {
    const HostMatrix A = generate_matrix(recipe);
    for (const Route route : {Route::one_shot, Route::updated_plan}) {
      EXPECT_TRUE(GetParam().agrees({A, A}, route)) << recipe;
    }
  }
}

TEST_P(SpgemmResults, RowsOnBothSidesOfEveryBin) {
  Factors factors = ladder_factors();
  for (const Route route : all_routes) EXPECT_TRUE(GetParam().agrees(factors, route));
  std::reverse(factors.B.columns.end() - 128, factors.B.columns.end());
  EXPECT_TRUE(GetParam().agrees(factors, Route::updated_plan)) << "unsorted";
}

TEST_P(SpgemmResults, EveryBindingOfRowsOfBToThreads) {
  for (const Size b_rows : {1, 4, 5, 6, 8, 9, 16, 17, 33, 64, 65, 128, 129, 256, 257, 1024, 1025}) {
    EXPECT_TRUE(GetParam().agrees(even_factors(35, b_rows, 3, 200), Route::updated_plan)) << b_rows;
  }
}

TEST_P(SpgemmResults, RowsLargerThanSharedMemory) {
  // 44,000 entries in a row of C, over more columns than one bitmap takes.
  EXPECT_TRUE(GetParam().agrees(even_factors(2, 30, 2000, 2'500'000), Route::updated_plan));
  EXPECT_TRUE(GetParam().agrees(even_factors(2, 3, 25'000, 50'000)));
}

TEST_P(SpgemmResults, LongRowsWhoseProductsMeetInAFewEntries) {
  // As in A * A^T where A has dense rows. There are more entries than sums in scratch.
  constexpr Size inner = 9000;
  const HostMatrix B = matrix_by_rows(inner, inner + 3000, [](Size row) {
    return Columns{0, 1, 1024, 2048 + row % 2, 3000 + row};
  });
  const Factors factors = {scattered_matrix(3, inner, [](Size /*row*/) { return inner; }), B};
  EXPECT_TRUE(GetParam().agrees(factors, Route::updated_plan));
}

TEST_P(SpgemmResults, LongRowsThatSelectDenseRowsOfB) {
  // As in the square of a matrix with a dense border. Two of those rows are neighbours.
  constexpr Size inner = 34'000;
  const HostMatrix B = matrix_by_rows(inner, 2 * inner, [](Size row) {
    Columns columns(row == 0 || row >= inner - 2 ? 2 * inner - row : 2);
    std::iota(columns.begin(), columns.end(), row);
    return columns;
  });
  const HostMatrix A = matrix_by_rows(3, inner, [](Size row) {
    Columns columns(row == 1 ? 3 : inner - row);
    std::iota(columns.begin(), columns.end(), inner - std::ssize(columns));
    return columns;
  });
  EXPECT_TRUE(GetParam().agrees({A, B}, Route::updated_plan));
}

TEST_P(SpgemmResults, ColumnsUpToTheLargestIndex) {
  const Size cols =
      GetParam().name.find("col64") == std::string::npos ? 0x7fff'ffff : Size{1} << 62;
  for (const Size b_rows : {3, 40}) {
    Factors factors = GetParam().typed(even_factors(20, b_rows, 10, 11));
    auto expected = reference::spgemm(factors.A, factors.B);
    for (HostMatrix* wide : {&factors.B, &expected.C}) {
      for (Size& col : wide->columns) col = cols - 1 - (9 - col) * (cols / 10);
      wide->cols = cols;
    }
    for (const Route route : all_routes) EXPECT_TRUE(GetParam().gives(factors, expected, route));
  }
}

TEST_P(SpgemmResults, ForcedAccumulatorsTakeTheRowsThatTheyCan) {
  for (const SpgemmOptions& options : product_configurations(GetParam().backends)) {
    if (options.algorithm == automatic) continue;
    Factors factors = GetParam().typed(even_factors(50, 7, 6, 100));
    const Report report = GetParam().multiply(factors, options, Route::plan).report;
    EXPECT_EQ(report.algorithm, to_string(options.algorithm));
    EXPECT_EQ(report.reason, "forced by the options");

    std::swap(factors.B.columns[0], factors.B.columns[1]);
    const bool is_merge = options.algorithm == reg_spgemm || options.algorithm == smem_spgemm ||
                          options.algorithm == reg_merge;
    const std::string reason = GetParam().multiply(factors, options, Route::plan).report.reason;
    EXPECT_EQ(reason.ends_with("not strictly sorted"), is_merge) << reason;
  }
}

TEST_P(SpgemmResults, EntriesThatCancelOrAreStoredZerosStay) {
  const Factors factors = {matrix_of(2, {0, 2, 3}, {0, 1, 0}, {1, -1, 0}),
                           matrix_of(3, {0, 2, 4}, {0, 2, 0, 1}, {5, 0, 5, 7})};
  ASSERT_EQ(reference::spgemm(factors.A, factors.B).C.nnz(), 5);
  EXPECT_TRUE(GetParam().agrees(factors));
}

TEST_P(SpgemmResults, FactorsWithEntriesMayHaveAnEmptyProduct) {
  const Factors factors = {matrix_of(3, {0, 2, 2, 3, 3}, {0, 1, 1}, {1, 2, 3}),
                           matrix_of(4, {0, 0, 0, 2}, {1, 3}, {4, 5})};
  for (const Route route : all_routes) EXPECT_TRUE(GetParam().agrees(factors, route));
}

TEST_P(SpgemmResults, NaNAndInfinityReachOnlyTheirOwnEntries) {
  Factors factors = even_factors(40, 6, 5, 60);
  factors.A.values.parts[0] = infinity;
  factors.A.values.parts[100] = not_a_number;
  factors.B.values.parts[0] = not_a_number;
  factors.B.values.parts.back() = -infinity;
  for (const Route route : all_routes) EXPECT_TRUE(GetParam().agrees(factors, route));
}

TEST_P(SpgemmResults, AWorkspaceLimitTakesRowsInBatches) {
  const auto length = [](Size row) { return row % 999 == 0 ? 60 : row % 3; };
  const HostMatrix B = even_factors(1, 60, 4, 500).B;
  const Factors factors = {scattered_matrix(9000, B.rows, length), B};
  for (const Route route : all_routes) EXPECT_TRUE(GetParam().agrees(factors, route, least_limit));
  const Report report =
      GetParam()
          .multiply(GetParam().typed(factors), {.workspace_limit = least_limit}, Route::plan)
          .report;
  EXPECT_EQ(report.features.back().name, "batches");
  EXPECT_GE(report.features.back().value, 3);
}

TEST_P(SpgemmResults, ATimedChoiceAgreesWithTheReference) {
  for (const Factors& real :
       {ladder_factors(), even_factors(50, 7, 6, 100), even_factors(0, 7, 6, 100)}) {
    const Factors factors = GetParam().typed(real);
    const auto expected = reference::spgemm(factors.A, factors.B);
    for (const Backend backend : GetParam().backends) {
      const Tuning tuning;
      const auto [C, report] = GetParam().multiply(
          factors, {.backend = backend, .autotune = true, .tuning = tuning}, Route::updated_plan);
      EXPECT_EQ(expected.first_difference(C, GetParam().epsilon), "");
      ASSERT_EQ(tuning.size(), factors.A.rows > 0 ? 1U : 0U);
      if (factors.A.rows == 0) continue;
      EXPECT_EQ(report.reason, "least measured time");
      EXPECT_TRUE(report.ranking.front().measured_seconds);
      EXPECT_EQ(report.ranking.front().bytes, report.bytes_held);
      EXPECT_EQ(tuning.table().entries().begin()->second.choice.front().algorithm,
                report.ranking.front().candidate);
    }
  }
}

TEST_P(SpgemmResults, EverySavedChoiceRunsInEveryBatch) {
  const auto length = [](Size row) { return row % 999 == 0 ? 60 : row % 3; };
  const HostMatrix B = even_factors(1, 60, 4, 500).B;
  const Factors factors = GetParam().typed({scattered_matrix(9000, B.rows, length), B});
  const auto expected = reference::spgemm(factors.A, factors.B);
  for (const Backend backend : GetParam().backends) {
    const Tuning tuning;
    SpgemmOptions options = {
        .backend = backend, .workspace_limit = least_limit, .autotune = true, .tuning = tuning};
    EXPECT_TRUE(GetParam().gives(factors, expected, {options}, Route::plan));
    ASSERT_EQ(tuning.size(), 1U);
    options.autotune = false;
    for (const SpgemmAlgorithm algorithm : spgemm_algorithms) {
      const std::string name(to_string(algorithm));
      tuning.table().set(tuning.table().entries().begin()->first,
                         {{detail::model::SavedSetting{name}}, 1});
      const auto [C, report] = GetParam().multiply(factors, options, Route::updated_plan);
      EXPECT_EQ(expected.first_difference(C, GetParam().epsilon), "") << name;
      EXPECT_EQ(report.reason, "saved by an earlier tuning");
      EXPECT_GT(std::ranges::count(report.bins, name, &RowBin::algorithm), 0) << name;
    }
  }
}

TEST_P(SpgemmResults, DeterministicProductsRepeatBitForBit) {
  Factors unsorted = even_factors(30, 200, 20, 40);
  for (Size& col : unsorted.B.columns) col = col * 7 % 13;
  for (const Factors& factors : {even_factors(30, 300, 40, 90), unsorted}) {
    for (SpgemmOptions options : product_configurations(GetParam().backends)) {
      if (!std::exchange(options.deterministic, true) && options.algorithm == automatic) continue;
      const Factors given = GetParam().typed(factors);
      const HostMatrix first = GetParam().multiply(given, options, Route::one_shot).C;
      for (const Route route : all_routes) {
        EXPECT_TRUE(GetParam().multiply(given, options, route).C == first) << name_of(options);
      }
    }
  }
}

/// Of the same size, with the entries in `rows` rows, and with `is_sorted` in rising columns.
HostMatrix crowded(HostMatrix A, Size rows, bool is_sorted) {
  const Size each = (A.nnz() + rows - 1) / rows;
  for (Size row = 0; row <= A.rows; ++row) A.row_offsets[row] = std::min(row * each, A.nnz());
  for (Size k = 0; is_sorted && k < A.nnz(); ++k) A.columns[k] = k % each * A.cols / each;
  return A;
}

TEST_P(SpgemmResults, AnotherPatternNeverMakesAPlanWriteOutOfBounds) {
  for (const Factors& factors : {even_factors(60, 3, 4, 5000), even_factors(20, 30, 12, 900),
                                 even_factors(9, 100, 40, 4000)}) {
    const Factors planned = GetParam().typed(factors);
    HostMatrix on_first_rows = crowded(planned.A, 2, false);
    for (Size& col : on_first_rows.columns) col %= 2;
    HostMatrix elsewhere = planned.B;
    for (Size& col : elsewhere.columns) col = (col * 31 + 7) % elsewhere.cols;
    for (const Factors& given : {Factors{on_first_rows, crowded(planned.B, 2, true)},
                                 {crowded(planned.A, 1, true), elsewhere},
                                 {planned.A, crowded(planned.B, 1, false)}}) {
      for (const SpgemmOptions& options : product_configurations(GetParam().backends)) {
        SCOPED_TRACE(name_of(options));
        GetParam().misuse(planned, given, options);
      }
    }
  }
}

TEST_P(SpgemmResults, TransposesOfAwkwardMatrices) {
  int turn = 0;
  for (const auto& [name, M] : awkward_matrices()) {
    // Small whole numbers, which every type holds exactly.
    HostMatrix A = with_new_values(M, GetParam().is_complex, 1);
    for (double& part : A.values.parts) part = std::round(100 * part);
    for (const Backend backend : GetParam().backends) {
      for (const bool conjugate : {false, true}) {
        EXPECT_TRUE(GetParam().transpose(A, conjugate, backend, all_routes[turn++ % 3]) ==
                    reference::transposed(A, conjugate))
            << name;
      }
    }
  }
}

TEST_P(SpgemmResults, TransposesOfPatternsThatAreSymmetricOrNearlySo) {
  const auto test = [&](const char* name, const HostMatrix& pattern) {
    HostMatrix A = with_new_values(pattern, GetParam().is_complex, 1);
    for (double& part : A.values.parts) part = std::round(100 * part);
    EXPECT_TRUE(GetParam().transpose(A, true, Backend::automatic, Route::one_shot) ==
                reference::transposed(A, true))
        << name;
  };
  const HostMatrix grid = generate_matrix("grid2d5:70");
  const std::int64_t last = grid.row_offsets[1001] - 1;
  test("symmetric", grid);
  HostMatrix changed = grid;
  ++changed.columns[last];
  test("one entry has no image", changed);
  changed.columns[last] = changed.columns[last - 1];
  test("one entry is repeated", changed);
  changed = grid;
  std::swap(changed.columns[last], changed.columns[last - 1]);
  test("one row is not sorted", changed);
}

QUINTET_SUITE_ON(SpgemmProperties, product_targets());

TEST_P(SpgemmProperties, RandomFactorsAgreeWithTheReference) {
  for (std::uint64_t seed = 0; seed < 48; ++seed) {
    EXPECT_TRUE(GetParam().agrees(random_factors(seed), all_routes[seed / 6 % 3]))
        << "seed " << seed;
  }
}

TEST_P(SpgemmProperties, TheTransposeOfAProductIsTheProductOfTheTransposes) {
  const ProductTarget& target = GetParam();
  const auto transposed = [&](const HostMatrix& M) {
    return target.transpose(M, true, Backend::automatic, Route::one_shot);
  };
  for (std::uint64_t seed = 100; seed < 124; ++seed) {
    const auto [A, B] = target.typed(random_factors(seed));
    const HostMatrix C = target.multiply({transposed(B), transposed(A)}, {}, Route::one_shot).C;
    EXPECT_EQ(reference::spgemm(A, B).first_difference(transposed(C), target.epsilon), "")
        << "seed " << seed;
  }
}

TEST(SpgemmData, RealMatricesTimesThemselves) {
  // Beyond this only the model's choice is run, which keeps the suite to seconds on a CPU.
  constexpr Size most_entries_for_all = 200'000;
  const auto files = reference::data_files("matrices");
  if (files.empty()) GTEST_SKIP() << "$QUINTET_DATA/matrices is missing";
  std::vector<ProductTarget> targets = product_targets();
  std::erase_if(targets, [](const ProductTarget& target) {
    return !target.name.ends_with("double_col32_off32");
  });
  if (targets.empty()) GTEST_SKIP() << "the files need double with 32-bit indices";
  int multiplied = 0;
  for (const auto& path : files) {
    const HostMatrix A = load_matrix(path);
    for (const ProductTarget& target : targets) {
      if (!target.takes_file(A)) continue;
      const Factors factors = {A, A.rows == A.cols ? A : reference::transposed(A)};
      const auto expected = reference::spgemm(factors.A, factors.B);
      if (A.nnz() <= most_entries_for_all) {
        EXPECT_TRUE(target.gives(factors, expected, Route::one_shot)) << path << ' ' << target;
      }
      for (const Backend backend : target.backends) {
        const auto run = target.multiply(factors, {.backend = backend}, Route::updated_plan);
        EXPECT_EQ(expected.first_difference(run.C), "") << path << ' ' << target;
      }
      ++multiplied;
    }
  }
  EXPECT_GT(multiplied, 0) << "none of the " << files.size() << " files was multiplied";
}

}  // namespace
}  // namespace quintet::test
