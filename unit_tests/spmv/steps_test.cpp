// Value codes, mixed precision, blocks of vectors and fused steps, against the sequential
// reference.
#include <array>
#include <cmath>
#include <quintet/config.hpp>
#include <random>

#include "model/profile.hpp"
#include "reference/inputs.hpp"
#include "reference/spmv.hpp"
#include "spmv/targets.hpp"
#include "support/matrices.hpp"
#include "support/profiles.hpp"

namespace quintet::test {
namespace {

constexpr std::array fused_steps = {Step::residual, Step::residual_in_place, Step::dot,
                                    Step::relax};

/// Has empty rows, padding in every format, and rows that cross tiles.
HostMatrix uneven_square() {
  return scattered_matrix(300, 300, [](std::int64_t row) {
    return row == 40 ? 2500 : row % 50 == 7 ? 90 + row : row % 6;
  });
}

/// Sets each value from its row, its column and a seeded number that is the same across the
/// diagonal.
template <class ValueAt>
HostMatrix with_values(HostMatrix A, bool is_complex, const ValueAt& value_at) {
  const HostValues numbers = reference::random_values(4999, is_complex, 7);
  A.values = {is_complex, {}};
  for (std::int64_t row = 0; row < A.rows; ++row) {
    for (std::int64_t k = A.row_offsets[row]; k < A.row_offsets[row + 1]; ++k) {
      const std::int64_t col = A.columns[k];
      const std::int64_t pair = std::min(row, col) * 31 + std::max(row, col) * 17;
      A.values.push_back(value_at(row, col, numbers[pair % numbers.size()]));
    }
  }
  return A;
}

/// Values for every code, and some that only just miss one.
std::vector<NamedMatrix> codable(const HostMatrix& A, bool is_complex) {
  using Number = std::complex<double>;
  const auto with = [&](const auto& value_at) { return with_values(A, is_complex, value_at); };
  const auto few = [&](int count) {
    return with(
        [=](auto row, auto col, Number) { return Number(0.1 * ((row * 7 + col) % count)); });
  };
  const HostMatrix symmetric = with([](auto, auto, Number any) { return any; });
  const auto but_for = [](HostMatrix B, double part) {
    B.values.parts[B.values.parts.size() / 4 * 2] = part;
    return B;
  };
  return {{"constant", few(1)},
          {"another constant", with([](auto, auto, Number) { return Number(0.3); })},
          {"constant but for one", but_for(few(1), 0.7)},
          {"256 values", few(256)},
          {"257 values", few(257)},
          {"few, and Inf", but_for(few(5), infinity)},
          {"all NaN", with([](auto, auto, Number) { return Number(not_a_number); })},
          {"float", reference::rounded_to_float(with_new_values(A, is_complex, 1))},
          {"float but for one", but_for(reference::rounded_to_float(symmetric), 0.1)},
          {"symmetric", symmetric},
          {"symmetric but for NaN", but_for(symmetric, not_a_number)},
          {"symmetric float", reference::rounded_to_float(symmetric)},
          {"Hermitian",
           with([](auto row, auto col, Number any) { return row < col ? any : conj(any); })},
          {"skew", with([](auto row, auto col, Number any) { return row < col ? any : -any; })},
          {"symmetric but for rows",
           with([](auto row, auto, Number any) { return row % 97 == 3 ? any / 3.0 : any; })}};
}

/// A 5-point stencil whose lines differ in length.
HostMatrix ragged_stencil() {
  return matrix_by_rows(700, 700, [](std::int64_t row) {
    const std::int64_t line = 150 + row / 13 % 9;
    Columns columns = {row - line, row - 1, row, row + 1, row + line};
    std::erase_if(columns,
                  [=](auto col) { return col < 0 || col >= 700 || (row + col) % 41 == 0; });
    return columns;
  });
}

// Under a GPU's profile a CPU has mirrors too.
QUINTET_SUITE_ON(SpmvCodes, all_targets());

TEST_P(SpmvCodes, EveryValueCodeUnderEveryColumnCode) {
  const auto five = [](std::int64_t row) { return 5 - row % 3; };
  int turn = 0;
  for (const HostMatrix& pattern :
       {generate_matrix("grid2d5:45"), generate_matrix("fem3dof:4"),
        with_blocks(generate_matrix("grid2d5:9"), 7), ragged_stencil(),
        with_blocks(scattered_matrix(60, 60, five), 3), scattered_matrix(150, 30'000, five),
        scattered_matrix(150, 100'000, five)}) {
    for (const auto& [name, A] : codable(pattern, GetParam().is_complex)) {
      for (const Backend backend : GetParam().backends) {
        // The four periods share no factor, so their combinations come in turn.
        ++turn;
        const int vectors = A.cols < 10'000 ? std::array{1, 2, 1, 3, 1}[turn % 5] : 1;
        const Problem problem = GetParam().problem(A, Op::none, vectors);
        const SpmvOptions options = {
            .algorithm = turn % 7 == 0 ? SpmvAlgorithm::partitioned : SpmvAlgorithm::sliced_ell,
            .backend = backend,
            .profile = h100(),
            .sort_window = turn % 11 == 0 ? 64 : 1};
        EXPECT_TRUE(GetParam().agrees(problem, options, all_routes[turn % 3]))
            << name << ", " << A.rows << " rows";
      }
    }
  }
}

TEST_P(SpmvCodes, CodedValuesLetNoInfOfXThroughPadding) {
  for (const auto& [name, A] : codable(generate_matrix("grid2d5:19"), GetParam().is_complex)) {
    Problem problem = GetParam().problem(A);
    problem.x.values.parts.front() = problem.x.values.parts[38] = infinity;
    for (const Backend backend : GetParam().backends) {
      EXPECT_TRUE(GetParam().agrees(
          problem, {.algorithm = SpmvAlgorithm::sliced_ell, .backend = backend, .profile = h100()}))
          << name;
    }
  }
}

QUINTET_SUITE_ON(SpmvPrecision, all_targets());

TEST_P(SpmvPrecision, FloatValuesTimesDoubleVectorsInEveryFormat) {
  if (GetParam().is_complex && !QUINTET_ENABLE_COMPLEX_DOUBLE) GTEST_SKIP() << "no such vectors";
  int turn = 0;
  for (const HostMatrix& A : {uneven_square(), generate_matrix("mixed:6")}) {
    for (SpmvOptions options : GetParam().configurations(true)) {
      options.storage = Storage::float32;
      for (const Route route : all_routes) {
        ++turn;
        Problem problem = GetParam().problem(A, all_ops[turn / 3 % 3], turn % 4 == 0 ? 9 : 1);
        problem.has_double_vectors = true;
        EXPECT_TRUE(GetParam().agrees(problem, options, route));
      }
    }
  }
}

QUINTET_SUITE_ON(SpmvBlocks, all_targets());

TEST_P(SpmvBlocks, AnyNumberOfVectorsInEitherLayout) {
  const auto long_rows = [](std::int64_t row) { return 60 + row; };
  int turn = 0;
  for (const HostMatrix& A :
       {generate_matrix("grid2d5:11"), uneven_square(), scattered_matrix(21, 50, long_rows)}) {
    for (const int vectors : {2, 4, 7, 8, 12, 20, 33, 68, 132}) {
      for (int layout = 0; layout < 4; ++layout) {
        Problem problem = GetParam().problem(A, Op::none, vectors);
        problem.placement = static_cast<Placement>(layout % 3);
        problem.has_aligned_rows = layout == 3;
        if (++turn % 5 == 0) problem.beta = 0;
        for (const Backend backend : GetParam().backends) {
          EXPECT_TRUE(GetParam().agrees(problem, {.backend = backend}, all_routes[turn % 3]))
              << A.rows << " rows, layout " << layout;
        }
      }
    }
  }
}

// They then go through the matrix a few at a time, or one by one.
TEST_P(SpmvBlocks, VectorsThatOutgrowTheCache) {
  const HostMatrix A = scattered_matrix(200, 40'000, [](std::int64_t row) { return row % 9; });
  for (const double cache_bytes : {1e4, 3e6}) {
    DeviceProfile profile = detail::model::derive_profile({"small", false, 2});
    profile.gather_cache_bytes = cache_bytes;
    EXPECT_TRUE(GetParam().agrees(GetParam().problem(A, Op::none, 11), {.profile = profile}));
  }
}

QUINTET_SUITE_ON(SpmvSteps, all_targets());

TEST_P(SpmvSteps, EveryStepInEveryFormat) {
  const auto no_entries = [](std::int64_t /*row*/) { return 0; };
  for (const HostMatrix& A :
       {uneven_square(), scattered_matrix(5, 5, no_entries), scattered_matrix(0, 0, no_entries)}) {
    for (const Step step : fused_steps) {
      const Problem problem = GetParam().problem(A, step, 1, 0);
      for (const SpmvOptions& options : GetParam().configurations(A.nnz() > 0)) {
        EXPECT_TRUE(GetParam().agrees(problem, options));
      }
    }
  }
}

TEST_P(SpmvSteps, OnlyAMomentumReadsTheOutput) {
  for (const Step step : {Step::residual, Step::dot, Step::relax}) {
    Problem problem = GetParam().problem(uneven_square(), step, 1, 0);
    problem.beta = 0;
    problem.y.values.parts.assign(problem.y.values.parts.size(), not_a_number);
    for (const SpmvOptions& options : GetParam().configurations()) {
      EXPECT_TRUE(GetParam().agrees(problem, options));
    }
  }
}

TEST_P(SpmvSteps, TheDotProductRepeatsBitForBit) {
  Problem problem = GetParam().problem(generate_matrix("mixed:10"), Step::dot, 1, 0);
  for (const SpmvOptions& options : GetParam().configurations()) {
    std::array<HostArray, 2> dots;
    for (HostArray& dot : dots) {
      problem.dot = &dot;
      GetParam().multiply(problem, options, Route::plan);
    }
    EXPECT_TRUE(dots[0] == dots[1] && dots[0].rows == 1) << to_string(options.algorithm);
  }
}

TEST_P(SpmvSteps, RandomStepsMatchTheReference) {
  const std::vector<SpmvOptions> configurations = GetParam().configurations(true);
  for (std::uint64_t seed = 0; seed < 120; ++seed) {
    std::mt19937_64 engine(seed);
    HostMatrix A = random_matrix(seed);
    const Step step = A.rows == A.cols ? fused_steps[engine() % 4] : fused_steps[engine() % 2];
    const int vectors = step == Step::dot ? 1 : 1 + static_cast<int>(engine() % 10);
    Problem problem = GetParam().problem(std::move(A), step, vectors, seed);
    problem.placement = static_cast<Placement>(engine() % 3);
    problem.has_aligned_rows = engine() % 4 == 0;
    if (engine() % 8 == 0) problem.alpha = 0;
    SpmvOptions options = configurations[engine() % configurations.size()];
    if (engine() % 2 == 0) options = {.backend = options.backend};
    if (engine() % 3 == 0) options.storage = Storage::float32;
    ASSERT_TRUE(GetParam().agrees(problem, options, static_cast<Route>(engine() % 2)))
        << "seed " << seed;
  }
}

TEST(SpmvReference, MatchesStepsWorkedByHand) {
  const HostMatrix A{2, 2, {0, 2, 3}, {0, 1, 1}, {false, {1, 2, 3}}};
  const auto vector = [](double first, double second) {
    return HostArray{2, 1, {false, {first, second}}};
  };
  const auto next =
      reference::relax(A, vector(25, 20), vector(1, 0.5), vector(1, 10), vector(0, 4), 2, 0.5);
  EXPECT_EQ(next.y, vector(9.5, 3));
  EXPECT_EQ(reference::dot({1, 1, {true, {0, 1}}}, {1, 1, {true, {2, 3}}}).y.values.parts,
            (std::vector<double>{3, -2}));
}

}  // namespace
}  // namespace quintet::test
