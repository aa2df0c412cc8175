// Products against the sequential reference, for every space, type, backend and algorithm.
#include <array>
#include <cmath>
#include <limits>
#include <random>

#include "model/profile.hpp"
#include "reference/inputs.hpp"
#include "reference/spmv.hpp"
#include "spmv/choice.hpp"
#include "spmv/targets.hpp"
#include "support/matrices.hpp"

namespace quintet::test {
namespace {

void fill(HostValues& values, double number) { values.parts.assign(values.parts.size(), number); }

/// Has empty rows, padding in every format, and rows that cross tiles.
HostMatrix uneven_matrix() {
  return scattered_matrix(90, 120, [](std::int64_t row) { return row == 40 ? 2500 : row % 6; });
}

void expect_agreement(const Target& target, const Problem& problem) {
  for (const SpmvOptions& options : target.configurations()) {
    EXPECT_TRUE(target.agrees(problem, options, Route::plan));
    EXPECT_TRUE(target.agrees(problem, options, Route::one_shot));
  }
}

QUINTET_SUITE_ON(SpmvResults, all_targets());

TEST_P(SpmvResults, EveryShapeUnderEveryAlgorithmAndVariant) {
  for (const auto& [name, A] : awkward_matrices()) {
    const Problem problem = GetParam().problem(A);
    for (const SpmvOptions& options : GetParam().configurations(true)) {
      EXPECT_TRUE(GetParam().agrees(problem, options)) << name;
    }
  }
}

TEST_P(SpmvResults, EveryShapeUnderEveryOpInOneShotAndAfterAnUpdate) {
  for (const auto& [name, A] : awkward_matrices()) {
    for (const Op op : all_ops) {
      const Problem problem = GetParam().problem(A, op);
      for (const Backend backend : GetParam().backends) {
        EXPECT_TRUE(GetParam().agrees(problem, {.backend = backend}, Route::one_shot)) << name;
        EXPECT_TRUE(GetParam().agrees(problem, {.backend = backend}, Route::updated_plan)) << name;
      }
    }
  }
}

TEST_P(SpmvResults, AMatrixLargeEnoughForHostThreadsToStealWork) {
  const Target& target = GetParam();
  const Problem problem = target.problem(generate_matrix("grid3d27:32"));
  for (const SpmvAlgorithm algorithm :
       {SpmvAlgorithm::csr_vector, SpmvAlgorithm::merge_path, SpmvAlgorithm::sliced_ell}) {
    EXPECT_TRUE(target.agrees(problem, {algorithm}));
  }
}

// With caches this small, GPU kernels take their streaming loads and host kernels prefetch.
TEST_P(SpmvResults, EveryAlgorithmWhenNothingStaysInCache) {
  const auto lengths = [](std::int64_t row) { return row == 7 ? 900 : row < 200 ? row % 9 : 0; };
  const Problem problem = GetParam().problem(scattered_matrix(400, 300'000, lengths));
  for (const bool is_gpu : {false, true}) {
    DeviceProfile profile = detail::model::derive_profile({"cacheless", is_gpu, 2});
    profile.cache_bytes = profile.near_cache_bytes = 1;
    for (SpmvOptions options : GetParam().configurations(true)) {
      options.profile = profile;
      EXPECT_TRUE(GetParam().agrees(problem, options));
    }
  }
}

TEST_P(SpmvResults, UpdatedValuesReachEveryFormatAndOp) {
  for (const HostMatrix& A : {uneven_matrix(), generate_matrix("fem3dof:3")}) {
    for (const Op op : all_ops) {
      for (const SpmvOptions& options : GetParam().configurations()) {
        EXPECT_TRUE(GetParam().agrees(GetParam().problem(A, op), options, Route::updated_plan));
      }
    }
  }
}

TEST_P(SpmvResults, SeveralVectorsInAnyPlacement) {
  for (const int vectors : {0, 3, 5}) {
    for (const auto placement : {Placement::by_columns, Placement::by_rows, Placement::with_gaps}) {
      Problem problem = GetParam().problem(
          uneven_matrix(), placement == Placement::by_rows ? Op::transpose : Op::none, vectors);
      problem.placement = placement;
      expect_agreement(GetParam(), problem);
    }
  }
}

TEST_P(SpmvResults, ZeroBetaOverwritesNanInY) {
  const auto no_entries = [](std::int64_t /*row*/) { return 0; };
  for (const HostMatrix& A : {uneven_matrix(), scattered_matrix(7, 0, no_entries)}) {
    for (const Op op : {Op::none, Op::transpose}) {
      Problem problem = GetParam().problem(A, op);
      problem.beta = 0;
      fill(problem.y.values, not_a_number);
      expect_agreement(GetParam(), problem);
    }
  }
}

TEST_P(SpmvResults, ZeroAlphaReadsNeitherANorX) {
  for (const Op op : {Op::none, Op::transpose}) {
    Problem problem = GetParam().problem(uneven_matrix(), op);
    problem.alpha = 0;
    fill(problem.A.values, not_a_number);
    fill(problem.x.values, not_a_number);
    expect_agreement(GetParam(), problem);
  }
}

TEST_P(SpmvResults, NanAndInfSpreadAsInThePlainLoopAndNotThroughPadding) {
  const auto short_rows = [](std::int64_t row) { return row % 4; };
  for (const HostMatrix& A : {uneven_matrix(), generate_matrix("grid2d5:9"),
                              with_blocks(scattered_matrix(30, 8, short_rows), 3),
                              scattered_matrix(50, 100'000, short_rows)}) {
    Problem problem = GetParam().problem(A);
    auto& x = problem.x.values.parts;
    // Where padding would most likely point: the ends, and a neighbouring row's column.
    x.front() = infinity;
    x.back() = -infinity;
    x[A.columns[A.nnz() / 2] * (GetParam().is_complex ? 2 : 1)] = infinity;
    problem.A.values.parts[7] = not_a_number;
    problem.A.values.parts.back() = 0;  // a stored zero times Inf is NaN
    expect_agreement(GetParam(), problem);
  }
}

TEST_P(SpmvResults, RepeatedRunsGiveTheSameBits) {
  const auto quarter_full = [](std::int64_t /*row*/) { return 75; };
  for (const Op op : {Op::none, Op::transpose}) {
    const Problem problem = GetParam().problem(scattered_matrix(300, 300, quarter_full), op);
    for (SpmvOptions options : GetParam().configurations()) {
      const auto run = [&](Route route) { return GetParam().multiply(problem, options, route); };
      EXPECT_TRUE(run(Route::plan) == run(Route::plan)) << to_string(options.algorithm);
      options.deterministic = true;
      EXPECT_TRUE(run(Route::one_shot) == run(Route::one_shot)) << to_string(options.algorithm);
      EXPECT_TRUE(GetParam().agrees(problem, options, Route::one_shot));
    }
  }
}

QUINTET_SUITE_ON(SpmvProperties, all_targets());

TEST_P(SpmvProperties, RandomProductsMatchTheReference) {
  const std::vector<SpmvOptions> configurations = GetParam().configurations(true);
  for (std::uint64_t seed = 0; seed < 250; ++seed) {
    std::mt19937_64 engine(~seed);
    const Op op = all_ops[engine() % 3];
    Problem problem =
        GetParam().problem(random_matrix(seed), op, 1 + static_cast<int>(engine() % 6), seed);
    problem.placement = static_cast<Placement>(engine() % 3);
    if (engine() % 3 == 0) problem.beta = static_cast<double>(engine() % 2);
    const SpmvOptions& options = configurations[engine() % configurations.size()];
    ASSERT_TRUE(GetParam().agrees(problem, options, static_cast<Route>(engine() % 3)))
        << "seed " << seed;
  }
}

/// Cuts at random multiples of `chunk_rows`, with a random format after each.
detail::spmv::Choice random_partitions(std::int64_t rows, std::int64_t chunk_rows,
                                       std::mt19937_64& engine) {
  constexpr std::array formats = {SpmvAlgorithm::csr_vector, SpmvAlgorithm::merge_path,
                                  SpmvAlgorithm::sliced_ell};
  const auto below = [&](int limit) { return static_cast<int>(engine() % limit); };
  const bool one_launch = below(2) == 0;
  const int shared_block = 128 << below(3);
  detail::spmv::Choice choice = {{.algorithm = SpmvAlgorithm::partitioned,
                                  .one_launch = one_launch,
                                  .block_threads = shared_block}};
  for (std::int64_t row = 0; row < rows; row += chunk_rows * (1 + below(2))) {
    choice.parts.push_back({row,
                            rows,
                            {.algorithm = formats[below(3)],
                             .lanes = 1 << below(6),
                             .sorted = below(2) == 0,
                             .one_launch = one_launch || below(2) == 0,
                             .block_threads = one_launch ? shared_block : 128 << below(3)}});
  }
  return choice;
}

// The model would never pick most of these, so they come in through a saved tuning.
TEST_P(SpmvProperties, AnyPartitionsMatchTheReference) {
  const auto lengths = [](std::int64_t row) {
    return row / 128 == 2 ? 0 : row % 97 == 0 ? 1500 : row % 9;
  };
  std::mt19937_64 engine(1);
  for (const HostMatrix& A : {generate_matrix("mixed:8"), scattered_matrix(901, 700, lengths)}) {
    for (const Backend backend : GetParam().backends) {
      const Tuning tuning;
      const SpmvOptions options = {
          .backend = backend, .autotune = true, .tuning = tuning, .sort_window = 64};
      ASSERT_TRUE(GetParam().agrees(GetParam().problem(A), options));
      const auto key = tuning.table().entries().begin()->first;
      for (std::uint64_t seed = 0; seed < 12; ++seed) {
        tuning.table().set(key, {save_choice(random_partitions(A.rows, 128, engine))});
        Problem problem = GetParam().problem(A, Op::none, 1 + static_cast<int>(seed % 5), seed);
        problem.placement = static_cast<Placement>(seed % 3);
        ASSERT_TRUE(GetParam().agrees(problem, options, static_cast<Route>(seed % 2)))
            << "seed " << seed;
      }
    }
  }
}

// Needs no reference, so it also guards against a fault that the reference shares.
TEST_P(SpmvProperties, ConjugateTransposeIsTheAdjoint) {
  const auto dot = [](const HostArray& a, const HostArray& b) {
    std::complex<double> sum = 0;
    for (std::size_t i = 0; i < a.values.size(); ++i) sum += std::conj(a.values[i]) * b.values[i];
    return sum;
  };
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    Problem forward = GetParam().problem(random_matrix(seed), Op::none, 1, seed);
    forward.alpha = 1;
    forward.beta = 0;
    const Problem back{forward.A, forward.y, forward.x, Op::conjugate_transpose};
    const auto left = dot(forward.y, GetParam().multiply(forward, {}, Route::plan));
    const auto right = dot(GetParam().multiply(back, {}, Route::plan), forward.x);
    EXPECT_LE(std::abs(left - right),
              16 * GetParam().epsilon * static_cast<double>(forward.A.nnz()))
        << "seed " << seed;
  }
}

TEST(SpmvData, RealMatricesUnderEveryAlgorithm) {
  const auto files = reference::data_files("matrices");
  if (files.empty()) GTEST_SKIP() << "$QUINTET_DATA/matrices is missing";
  for (const auto& file : files) {
    const HostMatrix A = load_matrix(file);
    for (const Target& target : all_targets()) {
      if (!target.takes_file(A)) continue;
      for (const Op op : {Op::none, Op::conjugate_transpose}) {
        const Problem p = target.problem(A, op);
        const reference::Expected expected = reference::spmv(op, p.alpha, p.A, p.x, p.beta, p.y);
        for (const SpmvOptions& options : target.configurations()) {
          EXPECT_EQ(expected.first_difference(target.multiply(p, options, Route::plan)), "")
              << file << ' ' << target << ' ' << to_string(options.algorithm) << ' '
              << to_string(options.backend) << ' ' << to_string(op);
        }
      }
    }
  }
}

TEST(SpmvReference, MatchesAProductWorkedByHandAndNoticesErrors) {
  const HostMatrix A{2, 3, {0, 2, 4}, {0, 2, 1, 2}, {false, {1, 2, 3, 4}}};
  const auto expected =
      reference::spmv(Op::none, 2, A, {3, 1, {false, {1, 10, 100}}}, 3, {2, 1, {false, {1, -1}}});
  EXPECT_EQ(expected.y.values.parts, (std::vector<double>{405, 857}));
  EXPECT_EQ(expected.first_difference(expected.y), "");
  EXPECT_NE(expected.first_difference({2, 1, {false, {405, 857.0000001}}}), "");
  EXPECT_NE(expected.first_difference({2, 1, {false, {not_a_number, 857}}}), "");
}

}  // namespace
}  // namespace quintet::test
