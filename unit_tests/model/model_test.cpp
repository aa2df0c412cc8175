// The model on described devices, with no family and no GPU.
#include <gtest/gtest.h>

#include <cmath>
#include <quintet/error.hpp>
#include <quintet/spmv_options.hpp>
#include <random>

#include "calibrate/calibration.hpp"
#include "model/choose.hpp"
#include "model/partition.hpp"
#include "model/profile.hpp"
#include "model/rank.hpp"
#include "support/errors.hpp"

namespace quintet::detail::model {
namespace {

using test::throws;

const DeviceProfile round_numbers = {
    .device = "round",
    .source = "a test",
    .processors = 4,
    .lanes = 32,
    .bytes_per_second = 100,
    .cached_bytes_per_second = 1000,
    .cache_bytes = 1000,
    .gather_cache_bytes = 1e6,
    .near_cache_bytes = 100,
    .gather_seconds = 1,
    .miss_seconds = 10,
    .allocation_seconds = 7,
    .kernels = {{"plain", {.thread_seconds = 2, .step_seconds = 1, .chain_seconds = 5}},
                {"launched", {.launch_seconds = 30, .start_seconds = 3, .chain_seconds = 5}}}};

/// Within 1%, since every resource adds a little to the one that limits.
void expect_seconds(const std::vector<Work>& call, double seconds) {
  EXPECT_NEAR(predict(round_numbers, call), seconds, seconds / 100);
}

TEST(Model, TheBusiestResourceSetsTheTime) {
  expect_seconds({{.kernel = "plain", .bytes = 1e5, .steps = 40}}, 1000);
  expect_seconds({{.kernel = "plain", .bytes = 1e5, .threads = 1e4, .steps = 2e4}}, 10'000);
  expect_seconds({{.kernel = "plain", .bytes = 1e5, .longest_chain = 1e4}}, 50'000);
  expect_seconds({{.kernel = "plain", .allocations = 2}}, 14);
}

TEST(Model, WhatFitsACacheIsServedFromIt) {
  expect_seconds({{.kernel = "plain", .bytes = 100}}, 0.1);
  expect_seconds({{.kernel = "plain", .gathers = 50, .gather_span = 1e5}}, 50);
  expect_seconds({{.kernel = "plain", .gathers = 50, .gather_span = 1e7}}, 450);
  EXPECT_LT(predict(round_numbers,
                    std::vector<Work>{{.kernel = "plain", .gathers = 50, .gather_span = 10}}),
            0.01);
}

TEST(Model, APartialWaveTakesAsLongAsAFullOne) {
  expect_seconds({{.kernel = "plain", .threads = 40, .block_threads = 10}}, 20);
  expect_seconds({{.kernel = "plain", .threads = 50, .block_threads = 10}}, 40);
  expect_seconds({{.kernel = "plain", .threads = 80, .block_threads = 10}}, 40);
}

TEST(Model, LaunchesSetAFloorThatASharedOnePaysOnce) {
  const Work brief = {.kernel = "launched", .longest_chain = 1};
  const Work lengthy = {.kernel = "launched", .longest_chain = 100};
  Work sharing = lengthy;
  sharing.shares_launch = true;
  expect_seconds({brief, brief}, 60);
  EXPECT_NEAR(predict(round_numbers, std::vector{lengthy, lengthy}), 1006, 0.1);
  EXPECT_NEAR(predict(round_numbers, std::vector{lengthy, sharing}), 503, 0.1);
}

Candidate taking(const char* name, double seconds, double setup_seconds, std::size_t bytes) {
  const auto work = [](double time) {
    return std::vector<Work>{{.kernel = "plain", .steps = 4 * time}};
  };
  return {name, "", work(seconds), work(setup_seconds), bytes};
}

const std::vector<Candidate> ladder = {taking("as is", 10, 0, 0), taking("converted", 6, 40, 500),
                                       taking("slow", 50, 0, 0)};

TEST(Model, WeighsSetUpAgainstTheExpectedCalls) {
  EXPECT_EQ(rank(round_numbers, ladder, {9}).front().index, 0U);
  EXPECT_EQ(rank(round_numbers, ladder, {11}).front().prediction.candidate, "converted");
  EXPECT_EQ(calls_to_repay(41, 4), 11);
  EXPECT_EQ(calls_to_repay(41, 0), std::nullopt);
}

TEST(Model, AMemoryLimitRulesCandidatesOut) {
  EXPECT_EQ(rank(round_numbers, ladder, {99, 600, 100}).front().index, 1U);
  const Ranking limited = rank(round_numbers, ladder, {99, 599, 100});
  EXPECT_EQ(limited.front().index, 0U);
  EXPECT_EQ(limited.back().index, 1U);
  EXPECT_FALSE(limited.back().prediction.fits_memory);
  EXPECT_TRUE(throws<OutOfMemoryError>(
      [] {
        rank(round_numbers, {ladder[1]}, {1, 499});
      },
      {"499", "converted", "500"}));
}

/// Chooses a step of the ladder, of which the first is the fastest when timed.
class LadderChooser final : public Chooser<std::size_t> {
 public:
  std::vector<std::size_t> timed;

 private:
  Candidates<std::size_t> candidates() override {
    Candidates<std::size_t> all;
    for (std::size_t i = 0; i < ladder.size(); ++i) all.add(i, ladder[i]);
    return all;
  }
  Candidate cost(const std::size_t& step) override { return ladder[step]; }
  double time(std::size_t& step) override {
    timed.push_back(step);
    return step == 0 ? 70 : 80;
  }
  TuningKey key() override { return {"ladder", "any", "all"}; }
  std::vector<SavedSetting> to_saved(const std::size_t& step) override {
    return {{std::to_string(step)}};
  }
  std::size_t from_saved(const std::vector<SavedSetting>& saved) override {
    return std::stoul(saved.front().algorithm);
  }
};

TEST(Model, TimingOverrulesPredictionButSkipsTheHopeless) {
  const SpmvOptions options = {.autotune = true, .tuning = Tuning()};
  LadderChooser chooser;
  for (int plan = 0; plan < 2; ++plan) {  // the second recalls the first's choice
    const Decision<std::size_t> decision = chooser.choose(round_numbers, {1000}, options);
    EXPECT_EQ(chooser.timed, (std::vector<std::size_t>{1, 0}));
    EXPECT_EQ(decision.choice, 0U);
    EXPECT_EQ(decision.ranking.front().candidate, "as is");
    EXPECT_EQ(decision.ranking.front().measured_seconds, 70);
  }
}

using Costs = std::vector<std::vector<double>>;  // by chunk and format

double cost_of(const Costs& costs, const Run& run) {
  double sum = 0;
  for (int s = run.first_chunk; s < run.end_chunk; ++s) sum += costs[s][run.format];
  return sum;
}

/// Tries both formats on every chunk.
double cheapest_by_brute_force(const Costs& costs, double cut, int most_runs) {
  double least = INFINITY;
  for (unsigned formats = 0; formats < 1U << costs.size(); ++formats) {
    double sum = 0;
    int runs = 0;
    for (std::size_t s = 0; s < costs.size(); ++s) {
      sum += costs[s][formats >> s & 1];
      runs += s == 0 || (formats >> s & 1) != (formats >> (s - 1) & 1) ? 1 : 0;
    }
    if (runs <= most_runs) least = std::min(least, sum + cut * runs);
  }
  return least;
}

TEST(Model, PartitionsAsWellAsBruteForce) {
  for (unsigned seed = 0; seed < 300; ++seed) {
    std::mt19937 engine(seed);
    const auto below = [&](unsigned limit) { return static_cast<int>(engine() % limit); };
    Costs costs(1 + below(9));
    for (auto& chunk : costs) chunk = {1.0 + below(20), 1.0 + below(20)};
    const double cut = below(12);
    const Splits splits = {static_cast<int>(costs.size()), 2, 1, 1 + below(5)};
    double total = 0;
    int covered = 0;
    for (const model::Run& run :
         cheapest_runs(splits, cut, [&](const model::Run& one) { return cost_of(costs, one); })) {
      ASSERT_EQ(run.first_chunk, covered) << seed;
      covered = run.end_chunk;
      total += cost_of(costs, run) + cut;
    }
    ASSERT_EQ(covered, splits.chunks) << seed;
    ASSERT_EQ(total, cheapest_by_brute_force(costs, cut, splits.most_runs)) << seed;
  }
}

TEST(Model, CutsAnEvenMatrixOnlyOnRequest) {
  const auto even = [](const model::Run& run) { return run.end_chunk - run.first_chunk; };
  EXPECT_EQ(cheapest_runs({6, 1, 1, 8}, 1, even).size(), 1U);
  EXPECT_EQ(cheapest_runs({6, 1, 2, 8}, 1, even).size(), 2U);
  EXPECT_EQ(cheapest_runs({1, 1, 2, 8}, 1, even).size(), 1U);
}

/// Works that each resource limits in turn, timed by a profile.
std::vector<Sample> samples_from(const DeviceProfile& truth, unsigned seed) {
  std::mt19937 engine(seed);
  const auto up_to = [&](double most) {
    return std::pow(most, static_cast<double>(engine() % 1000) / 1000);
  };
  std::vector<Sample> samples;
  for (int i = 0; i < 120; ++i) {
    const std::vector<Work> call = {
        {.kernel = "plain", .bytes = up_to(1e6), .steps = up_to(1e4), .longest_chain = up_to(1e3)}};
    samples.push_back({call, predict(truth, call)});
  }
  return samples;
}

DeviceProfile other_device() {
  DeviceProfile truth = round_numbers;
  truth.bytes_per_second = 37;
  truth.kernels["plain"].step_seconds = 4;
  truth.kernels["plain"].chain_seconds = 2;
  return truth;
}

TEST(Model, AFitFindsTheFiguresDespiteDisturbedTimes) {
  std::vector<Sample> samples = samples_from(other_device(), 1);
  for (std::size_t i = 0; i < samples.size(); i += 20) samples[i].seconds *= 10;
  const DeviceProfile fitted = fit(round_numbers, samples);
  EXPECT_GT(median_error(round_numbers, samples), 0.5);
  EXPECT_LT(median_error(fitted, samples_from(other_device(), 2)), 0.02);
  EXPECT_NEAR(fitted.kernels.at("plain").step_seconds, 4, 0.1);
  EXPECT_EQ(fitted.kernels.at("launched"), round_numbers.kernels.at("launched"));
}

TEST(Model, AFitToFewInputsStaysNearerItsStart) {
  const std::vector<Work> call = {{.kernel = "plain", .steps = 4}};
  const auto step_seconds = [&](double coverage) {
    return fit(round_numbers, {{call, 10}}, coverage).kernels.at("plain").step_seconds;
  };
  EXPECT_NEAR(step_seconds(1), 10, 0.2);
  EXPECT_LT(step_seconds(0.1), 2);
}

TEST(Model, CalibrationReportsProgressAndStopsWhenItsTimeIsUp) {
  const Experiment experiment = {
      100, [](const Conditions& /*conditions*/) { return samples_from(other_device(), 1); }};
  std::vector<double> shares;
  const Calibration all = run_calibration(round_numbers, {experiment, experiment},
                                          {1e9, [&](double share) { shares.push_back(share); }});
  EXPECT_EQ(all.measurements, 240U);
  EXPECT_LT(all.median_error, 0.02);
  ASSERT_EQ(shares.size(), 3U);
  EXPECT_EQ(shares[1], 0.5);
  EXPECT_EQ(shares[2], 1);
  EXPECT_EQ(run_calibration(round_numbers, {experiment, experiment}, {1e-30}).coverage, 0.5);
  EXPECT_TRUE(throws<ArgumentError>([&] { run_calibration(round_numbers, {experiment}, {0}); },
                                    {"positive"}));
}

TEST(Model, ShipsTheH100AndScalesItToOtherGpus) {
  const DeviceProperties h100 = {"NVIDIA H100 80GB HBM3", true, 132, 3.352e12, 50 << 20};
  const DeviceProfile shipped = find_profile(h100);
  EXPECT_EQ(shipped.source, "shipped");
  EXPECT_TRUE(shipped.kernels.contains("spmv/tuned/sliced_ell"));
  const DeviceProfile small =
      find_profile({"other", true, 66, h100.peak_bytes_per_second / 4, 5 << 20});
  EXPECT_EQ(small.name(), "other (derived)");
  EXPECT_EQ(small.processors, 66);
  EXPECT_DOUBLE_EQ(small.bytes_per_second, shipped.bytes_per_second / 4);
  EXPECT_DOUBLE_EQ(small.cache_bytes, shipped.cache_bytes / 10);
  for (const bool is_gpu : {false, true}) {
    const DeviceProfile unknown = derive_profile({"says nothing", is_gpu});
    EXPECT_NO_THROW(require_usable(unknown));
    EXPECT_EQ(unknown.lanes > 1, is_gpu);
  }
}

}  // namespace
}  // namespace quintet::detail::model
