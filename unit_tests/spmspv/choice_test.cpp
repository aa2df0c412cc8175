// What SpMSpV chooses for described matrices on the shipped H100: no device is needed.
#include <gtest/gtest.h>

#include "backends/common/spmspv/layout.hpp"
#include "spmspv/choice.hpp"
#include "support/errors.hpp"
#include "support/profiles.hpp"

namespace quintet::detail::spmspv {
namespace {

using enum SpmspvAlgorithm;
using test::h100;

constexpr Index row_length = 7;

/// A stencil too thin to fill tiles.
Features stencil(Index rows) {
  return {.rows = rows,
          .cols = rows,
          .entries = rows * row_length,
          .bytes = {8, 4, 4},
          .longest_row = row_length,
          .has_whole_rows = true};
}

std::vector<model::Work> call_of(const Features& features, SpmspvAlgorithm algorithm, Index x_size,
                                 Backend backend = Backend::tuned) {
  return count_work({features, h100(), backend}, {algorithm}, x_size).call;
}

double launches_of(const std::vector<model::Work>& call) {
  double launches = 0;
  for (const model::Work& work : call) launches += work.shares_launch ? 0 : work.launches;
  return launches;
}

TEST(SpmspvChoices, AFewEntriesArePushedIfThatRepaysATransposeAndAFullXIsPulled) {
  const Features features = stencil(4'000'000);
  for (const Backend backend : {Backend::tuned, Backend::generic}) {
    const auto chosen = [&](Index calls, Index x_size) {
      const auto decision = decide({features, h100(), backend}, {.expected_calls = calls});
      return decision.choice.method_for(x_size).algorithm;
    };
    EXPECT_EQ(chosen(10'000, 100), push);
    EXPECT_EQ(chosen(10'000, features.cols), pull);
    EXPECT_EQ(chosen(1, 100), pull);
  }
}

TEST(SpmspvChoices, XIsSampledOnlyWhereItsRunsWouldChangeTheWinner) {
  const Features features = stencil(4'000'000);
  const auto moved = [&](const DeviceProfile& profile, Backend backend) {
    const Problem problem = {features, profile, backend};
    const Choice choice = decide(problem, {.expected_calls = 100'000}).choice;
    return clustered_crossover(problem, choice) - choice.crossover;
  };
  EXPECT_LT(moved(model::derive_profile({"server", false, 16}), Backend::generic), 0);
  EXPECT_EQ(moved(h100(), Backend::tuned), 0);
}

TEST(SpmspvChoices, OnlyASmallTunedPushIsPricedAsOneLaunch) {
  const Features features = stencil(4'000'000);
  EXPECT_EQ(launches_of(call_of(features, push, 100)), 1);
  EXPECT_GT(launches_of(call_of(features, push, 1'000'000)), 1);
  EXPECT_GT(launches_of(call_of(features, push, 100, Backend::generic)), 1);
  const Index most_rows = Index{h100().processors} * small_product_chunks * chunk_rows;
  EXPECT_EQ(launches_of(call_of(stencil(most_rows), push, 100)), 1);
  EXPECT_GT(launches_of(call_of(stencil(most_rows + 1), push, 100)), 1);
}

TEST(SpmspvChoices, ATunedPullOfWholeRowsSavesTheCollectingOnlyForAFullX) {
  Features whole = stencil(100'000);
  whole.longest_row = pull_segment / 2;  // among short ones
  Features cut = whole;
  cut.has_whole_rows = false;
  const auto saving = [&](Index x_size, Backend backend) {
    return model::predict(h100(), call_of(cut, pull, x_size, backend)) -
           model::predict(h100(), call_of(whole, pull, x_size, backend));
  };
  EXPECT_GT(saving(whole.cols, Backend::tuned), 0);
  EXPECT_EQ(saving(whole.cols - 1, Backend::tuned), 0);
  EXPECT_EQ(saving(whole.cols, Backend::generic), 0);
}

TEST(SpmspvChoices, TheShippedProfileHasTheCostsOfEveryRouteThatPredictionCanChoose) {
  for (const bool has_whole_rows : {true, false}) {
    Features features = stencil(4'000'000);
    features.has_whole_rows = has_whole_rows;
    for (const Backend backend : {Backend::tuned, Backend::generic}) {
      for (const SpmspvAlgorithm algorithm : {push, pull}) {
        for (const Index x_size : {Index{1}, features.cols / 2, features.cols}) {
          for (const model::Work& work : call_of(features, algorithm, x_size, backend)) {
            EXPECT_TRUE(h100().kernels.contains(work.kernel)) << work.kernel;
          }
        }
      }
    }
  }
}

TEST(SpmspvChoices, TilesWinOnlyByTimingAndTheirCrossoverIsSaved) {
  Features features = stencil(1'000'000);
  features.tiles.widths.fill({.tiles = 100'000, .entries = 7'000'000});
  const Problem problem = {features, h100(), Backend::tuned};
  const Choice predicted = decide(problem, {}).choice;
  EXPECT_EQ(predicted.sparse.algorithm, push);
  EXPECT_EQ(predicted.dense.algorithm, pull);

  // Tiles by columns are the fastest up to a density of 0.01, and a pull from 0.1.
  Tuner tuner;
  tuner.time = [](const Method& method, const std::vector<Index>& sizes) {
    std::vector<double> seconds;
    for (const Index size : sizes) {
      const double by_columns = (method.shift > 0 ? 1e-7 : 1e-6) * model::real(size);
      seconds.push_back(method.is_by_rows() ? 5e-3 : by_columns);
    }
    return seconds;
  };
  const Tuning tuning;
  const Choice timed = decide(problem, {.autotune = true, .tuning = tuning}, tuner).choice;
  EXPECT_EQ(timed.method_for(10'000).algorithm, tile_columns);
  EXPECT_EQ(timed.method_for(100'000).algorithm, pull);

  const Choice recalled = decide(problem, {.autotune = true, .tuning = tuning}).choice;
  EXPECT_EQ(recalled.sparse, timed.sparse);
  EXPECT_EQ(recalled.dense, timed.dense);
  EXPECT_EQ(recalled.crossover, timed.crossover);
}

TEST(SpmspvChoices, ADamagedTuningIsRefusedByName) {
  const Features features = stencil(1000);
  const Problem problem = {features, h100(), Backend::tuned};
  Tuner tuner;
  tuner.time = [](const Method& /*method*/, const std::vector<Index>& sizes) {
    return std::vector<double>(sizes.size(), 1e-5);
  };
  const SpmspvOptions options = {.autotune = true, .tuning = Tuning()};
  decide(problem, options, tuner);
  model::TuningTable& table = options.tuning->table();
  const model::TuningKey key = table.entries().begin()->first;
  using Saved = model::SavedSetting;
  const auto is_refused = [&](const std::vector<Saved>& choice, const char* cause) {
    table.set(key, {choice});
    return test::throws<ArgumentError>([&] { decide(problem, options); },
                                       {key.problem, "damaged", cause});
  };
  EXPECT_TRUE(is_refused({Saved{"shove"}}, "shove"));
  EXPECT_TRUE(is_refused({Saved{"pull", {{"lanes", 4}}}}, "lanes"));
  EXPECT_TRUE(is_refused({Saved{"tile_rows", {{"tile_width", 8}}}}, "tile_width of 8"));
  EXPECT_TRUE(is_refused({Saved{"push"}, Saved{"pull", {{"from_size", 1001}}}}, "is 1001"));
  EXPECT_TRUE(is_refused({Saved{"push"}, Saved{"pull"}, Saved{"pull"}}, "3 algorithms"));
}

}  // namespace
}  // namespace quintet::detail::spmspv
