// The model's choices, and the kernels that only some profile would choose.
#include <algorithm>
#include <map>
#include <random>

#include "model/profile.hpp"
#include "spgemm/factors.hpp"
#include "spgemm/model.hpp"

namespace quintet::test {
namespace {

using namespace detail::spgemm;
using detail::Index;
using enum SpgemmAlgorithm;

DeviceProfile shipped(bool is_gpu) {
  return detail::model::derive_profile(
      {.name = "a device", .is_gpu = is_gpu, .processors = is_gpu ? 132 : 8});
}

/// Rows that are all alike.
struct Rows {
  Index count;
  Index b_rows;
  Index entries;
  Index span;
  bool is_stencil;

  Problem problem(const DeviceProfile& profile, bool is_sorted) const {
    const bool is_gpu = profile.lanes > 1;
    const Index cols = std::max(count, span);
    const detail::MatrixSize size = {cols, cols, cols * b_rows};
    return {.A = size,
            .B = size,
            .types = {8, 4, 4},
            .machine = is_gpu ? Machine{Backend::tuned, true, 270'336, 227 << 10, 228 << 10}
                              : Machine{Backend::generic, false, 8, 1 << 20, 4 << 20},
            .profile = &profile,
            .algorithm = automatic,
            .is_deterministic = false,
            .workspace_limit = std::nullopt,
            .is_sorted = is_sorted,
            .band = {.slope = 1, .below = span / 4, .above = span / 4},
            .longest_b_row = b_rows};
  }

  RowStats stats() const {
    const auto each = [&](Index amount) { return Amount{count * amount, amount}; };
    return {count,          each(b_rows),  each(b_rows * b_rows),
            each(span / 2), each(entries), is_stencil ? count : 0};
  }

  Launch numeric(bool is_gpu, bool is_sorted = true) const {
    const Bins bins = {stats()};
    return choose_launches(problem(shipped(is_gpu), is_sorted), Phase::numeric, bins).front();
  }
};

constexpr Rows five_points = {4'000'000, 5, 13, 8000, true};
constexpr Rows elements = {100'000, 81, 375, 13'000, true};
constexpr Rows few_and_long = {4, 3000, 90'000, 100'000, false};

TEST(SpgemmChoices, ShortRowsAreMergedByOneThreadIfTheyAreSorted) {
  for (const bool is_gpu : {true, false}) {
    const Shape shape = five_points.numeric(is_gpu).shape;
    EXPECT_EQ(shape.algorithm, reg_spgemm) << is_gpu;
    EXPECT_EQ(shape.threads, 1);
    EXPECT_NE(five_points.numeric(is_gpu, false).shape.algorithm, reg_spgemm);
  }
}

TEST(SpgemmChoices, ProductsThatMostlyCombineGoIntoATable) {
  const SpgemmAlgorithm on_gpu = elements.numeric(true).shape.algorithm;
  EXPECT_TRUE(on_gpu == bitmap || on_gpu == reg_hash) << to_string(on_gpu);
  EXPECT_EQ(elements.numeric(false).shape.algorithm, bitmap);
}

TEST(SpgemmChoices, AFewLongRowsAreCutIntoPartsOnAGpu) {
  EXPECT_GT(few_and_long.numeric(true).shape.parts, 1);
  EXPECT_EQ(few_and_long.numeric(false).shape.parts, 1);
}

Report report_on(const Problem& problem, const std::vector<Bins>& batches) {
  Report report;
  report.bytes_held = std::size_t{1} << 40;
  explain(report, problem, batches);
  return report;
}

TEST(SpgemmChoices, NumericReuseHasCostsOfItsOwnInTheTunedKernels) {
  constexpr double delay_seconds = 1;
  DeviceProfile profile = shipped(true);
  const Problem problem = elements.problem(profile, true);
  const Report before = report_on(problem, {{elements.stats()}});
  for (auto& [name, costs] : profile.kernels) {
    if (name.starts_with("spgemm/tuned/values_")) costs.start_seconds += delay_seconds;
  }
  const Report after = report_on(problem, {{elements.stats()}});
  EXPECT_NEAR(after.predicted_seconds - before.predicted_seconds, delay_seconds, 1e-3);
  EXPECT_EQ(after.unplanned_seconds, before.unplanned_seconds);
  EXPECT_EQ(after.layout, before.layout);
}

TEST(SpgemmChoices, TheShippedProfileHasNumericReuseForEveryTunedNumericKernel) {
  const std::string numeric = "spgemm/tuned/fill_";
  const DeviceProfile profile = shipped(true);
  int kernels = 0;
  for (const auto& [name, costs] : profile.kernels) {
    if (!name.starts_with(numeric)) continue;
    ++kernels;
    EXPECT_TRUE(profile.kernels.contains("spgemm/tuned/values_" + name.substr(numeric.size())))
        << name;
  }
  EXPECT_GT(kernels, 0);
}

TEST(SpgemmChoices, TheGenericKernelsPriceNumericReuseAsNumeric) {
  const DeviceProfile profile = shipped(false);
  EXPECT_EQ(report_on(elements.problem(profile, true), {{elements.stats()}}).predicted_seconds,
            elements.numeric(false).seconds);
}

TEST(SpgemmChoices, TunedLaunchesOverlapWithinABatchOnly) {
  const DeviceProfile profile = shipped(true);
  const Problem problem = elements.problem(profile, true);
  const Bins both = {five_points.stats(), elements.stats()};
  ASSERT_EQ(choose_launches(problem, Phase::numeric, both).size(), 2U);
  const auto seconds = [&](const std::vector<Bins>& batches) {
    return report_on(problem, batches).predicted_seconds;
  };
  const double first = seconds({{five_points.stats()}});
  const double second = seconds({{elements.stats()}});
  EXPECT_GT(seconds({both}), std::max(first, second));
  EXPECT_LT(seconds({both}), 0.99 * (first + second));
  EXPECT_NEAR(seconds({{five_points.stats()}, {elements.stats()}}), first + second, 1e-3 * first);
}

/// Bins of any sizes, each with rows that belong there.
Bins random_bins(std::mt19937_64& engine, Index cols) {
  Bins bins;
  for (int draw = 0; draw < 12; ++draw) {
    const auto any = [&](int bits) {
      return 1 + static_cast<Index>(engine() % (1 << engine() % bits));
    };
    const Index rows = any(16);
    const Index b_rows = any(10);
    const Index products = b_rows * any(8);
    const auto each = [&](Index amount) { return Amount{rows * amount, amount}; };
    bins.at(bin_of(b_rows, products))
        .add({rows, each(b_rows), each(products), each(any(18)),
              each(std::min(1 + products / any(3), cols)), rows / any(4)});
  }
  return bins;
}

TEST(SpgemmChoices, LaunchesTakeEachRowOnceInTheOrderOfTheBins) {
  for (const bool is_gpu : {true, false}) {
    const DeviceProfile profile = shipped(is_gpu);
    for (std::uint64_t seed = 0; seed < 300; ++seed) {
      std::mt19937_64 engine(seed);
      Problem problem = elements.problem(profile, seed % 3 != 0);
      problem.is_deterministic = seed % 5 == 0;
      if (seed % 2 == 0) problem.algorithm = spgemm_algorithms[engine() % spgemm_algorithms.size()];
      const Bins bins = random_bins(engine, problem.B.cols);
      for (const Phase phase : {Phase::symbolic, Phase::numeric}) {
        RowStats taken;
        int bin = bin_count;
        for (const Launch& launch : choose_launches(problem, phase, bins)) {
          ASSERT_EQ(launch.first_position, taken.rows) << "seed " << seed;
          RowStats own;
          while (own.rows < launch.stats.rows) own.add(bins.at(--bin));
          ASSERT_EQ(launch.stats.rows, own.rows) << "seed " << seed;
          ASSERT_EQ(launch.stats.products.most, own.products.most) << "seed " << seed;
          taken.add(own);
        }
        ASSERT_EQ(taken.rows, total_of(bins).rows) << "seed " << seed;
      }
    }
  }
}

constexpr double penalty_seconds = 1;

/// In which every other kernel of the same backend and phase is hopeless.
DeviceProfile favouring(DeviceProfile profile, const std::string& kernel) {
  const std::string rivals = kernel.substr(0, kernel.find('_'));
  for (auto& [name, costs] : profile.kernels) {
    if (name != kernel && name.starts_with(rivals)) costs.start_seconds = 2 * penalty_seconds;
  }
  return profile;
}

/// An automatic choice passes over those that have never won on such rows.
SpgemmAlgorithm algorithm_for(std::string_view kernel) {
  if (kernel.ends_with("far_hash")) return global_hash;
  if (kernel.ends_with("hash")) return reg_hash;
  if (kernel.ends_with("squad_merge")) return reg_spgemm;
  if (kernel.ends_with("staged_merge")) return reg_merge;
  return kernel.ends_with("two_level_merge") ? smem_spgemm : automatic;
}

QUINTET_SUITE_ON(SpgemmKernels, product_targets());

TEST_P(SpgemmKernels, EachCanBeChosenAndAgreesWithTheReference) {
  const ProductTarget& target = GetParam();
  const DeviceProfile profile = shipped(target.is_gpu);
  std::map<std::string, int> uses;
  for (const Factors& real : {even_factors(300, 4, 5, 300), even_factors(70, 40, 9, 500),
                              even_factors(3, 300, 70, 5000)}) {
    const Factors factors = target.typed(real);
    const auto expected = reference::spgemm(factors.A, factors.B);
    for (const auto& [kernel, costs] : profile.kernels) {
      if (!kernel.starts_with("spgemm/") || kernel.ends_with("analysis")) continue;
      if (kernel.starts_with("spgemm/tuned/values_")) continue;  // which the numeric phase chooses
      const SpgemmOptions options = {
          .algorithm = algorithm_for(kernel),
          .backend = kernel.starts_with("spgemm/tuned") ? Backend::tuned : Backend::generic,
          .profile = favouring(profile, kernel)};
      if (std::count(target.backends.begin(), target.backends.end(), options.backend) == 0)
        continue;
      for (const Route route : {Route::plan, Route::updated_plan}) {
        const auto [C, report] = target.multiply(factors, options, route);
        EXPECT_EQ(expected.first_difference(C, target.epsilon), "") << kernel;
        uses[kernel] += report.unplanned_seconds < penalty_seconds ? 1 : 0;
      }
    }
  }
  EXPECT_GE(uses.size(), 14U);
  for (const auto& [kernel, count] : uses) EXPECT_GT(count, 0) << kernel;
}

}  // namespace
}  // namespace quintet::test
