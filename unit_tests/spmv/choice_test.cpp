// What SpMV chooses for described matrices on the shipped H100: no device is needed.
#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <quintet/error.hpp>

#include "backends/common/host_device.hpp"
#include "spmv/choice.hpp"
#include "support/errors.hpp"
#include "support/profiles.hpp"

namespace quintet::detail::spmv {
namespace {

using enum SpmvAlgorithm;
using test::h100;

/// Rows of one length that share their offsets.
RowStats stencil(Index rows, Index length) {
  const auto entries = static_cast<double>(rows * length);
  RowStats chunk = {rows, rows * length, length};
  for (int i = 0; i < lane_choices; ++i)
    chunk.warp_rounds[i] = (rows << i) / 32 * ceil_div(length, 1 << i);
  chunk.band_widths = rows / 128 * length;
  chunk.locality = {entries / 4, entries / 10, entries / 8};
  chunk.slicings.fill({chunk.entries / 32, chunk.entries / 4});
  return chunk;
}

/// The same, with columns anywhere in `span` bytes of x.
RowStats scattered(Index rows, Index length, double span) {
  RowStats chunk = stencil(rows, length);
  const auto entries = static_cast<double>(chunk.entries);
  chunk.locality = {entries, entries, 0, entries, entries * std::log2(span)};
  for (SliceTotals& totals : chunk.slicings) totals.code_bytes = 4 * chunk.entries;
  return chunk;
}

/// Rows so uneven that a warp idles nine tenths of the time.
RowStats power_law(Index rows) {
  RowStats chunk = scattered(rows, 8, 1e6);
  chunk.longest_row = chunk.entries / 8;
  for (Index& rounds : chunk.warp_rounds) rounds *= 10;
  chunk.band_widths *= 30;
  chunk.length_changes = rows;
  for (SliceTotals& totals : chunk.slicings) totals = {10 * totals.slots, 10 * totals.code_bytes};
  return chunk;
}

/// Twelve chunks of `first`, and four of `rest`.
Features matrix_of(const RowStats& first, const RowStats& rest) {
  Features features = {.bytes = {8, 4, 4},
                       .is_analysed = true,
                       .chunk_rows = first.rows,
                       .window = 512,
                       .is_slicing_exact = {true, true}};
  features.chunks.assign(12, first);
  features.chunks.resize(16, rest);
  features.rows = features.cols = 16 * first.rows;
  features.entries = features.whole().entries;
  features.hyb_width = first.entries / first.rows;
  features.hyb_overflow =
      features.whole().longest_row > features.hyb_width ? features.entries / 4 : 0;
  return features;
}

Features matrix_of(const RowStats& chunk) { return matrix_of(chunk, chunk); }

/// What a test puts in the place of a device.
struct FakeDevice {
  std::function<void(bool sorted)> analyse_slices = {};
  std::function<double(const Choice&)> time = {};
};

class TestChooser final : public FormatChooser {
 public:
  TestChooser(const Features& features, const SpmvOptions& options, FakeDevice device = {})
      : FormatChooser({features, h100(), options, Backend::tuned}), device_(std::move(device)) {}

 private:
  void analyse_slices(bool sorted) override { device_.analyse_slices(sorted); }
  double time(Choice& choice) override { return device_.time(choice); }
  model::TuningKey key() override { return {"spmv", "H100", key_text(problem, 0xabc, false)}; }

  FakeDevice device_;
};

Decision decision_for(const Features& features, const SpmvOptions& options = {},
                      const FakeDevice& device = {}) {
  return TestChooser(features, options, device).choose_for_plan(0);
}

Setting setting_for(const Features& features, const SpmvOptions& options = {}) {
  return decision_for(features, options).choice.setting;
}

constexpr Index many = 1 << 18;

TEST(SpmvChoices, SlicesAStencilOnlyWhenThatRepaysAndFits) {
  const Features A = matrix_of(stencil(many, 7));
  EXPECT_EQ(setting_for(A).algorithm, sliced_ell);
  EXPECT_TRUE(runs_from_csr(setting_for(A, {.expected_calls = 1}).algorithm));
  EXPECT_TRUE(runs_from_csr(setting_for(A, {.memory_limit = 10'000'000}).algorithm));
  EXPECT_EQ(setting_for(A, {.memory_limit = 0}).algorithm, csr_vector);
}

TEST(SpmvChoices, BalancesVeryUnevenRowsInOneLaunchWhenTheyAreFew) {
  const Setting large = setting_for(matrix_of(power_law(many)));
  const Setting small = setting_for(matrix_of(power_law(1024)));
  EXPECT_EQ(large.algorithm, merge_path);
  EXPECT_EQ(small.algorithm, merge_path);
  EXPECT_TRUE(small.one_launch);
}

TEST(SpmvChoices, AllowsForUnevenRowsWhenItHasNotSeenThem) {
  const Features unseen = assumed_features(1'000'000, 1'000'000, 7'000'000, {8, 4, 4});
  EXPECT_EQ(TestChooser(unseen, {}).predicted_best(h100(), {}).setting.algorithm, merge_path);
}

TEST(SpmvChoices, AnalysesOnlyWhereAConversionCouldRepayIt) {
  const auto analyses = [](Index rows, const SpmvOptions& options) {
    Features A = assumed_features(rows, rows, 10 * rows, {8, 4, 4});
    A.chunks.front().longest_row = 12;
    A.knows_longest_row = true;
    return is_worth_analysing({A, h100(), options, Backend::tuned});
  };
  EXPECT_FALSE(analyses(19'000, {.expected_calls = 1'000'000'000}));
  EXPECT_FALSE(analyses(300'000, {.expected_calls = 10}));
  EXPECT_TRUE(analyses(300'000, {}));
  EXPECT_TRUE(analyses(100, {.autotune = true}));
  EXPECT_TRUE(analyses(100, {sliced_ell}));
}

TEST(SpmvChoices, GivesLongerRowsMoreLanes) {
  EXPECT_LE(setting_for(matrix_of(stencil(many, 2)), {csr_vector}).lanes, 2);
  EXPECT_GE(setting_for(matrix_of(stencil(512, 2000)), {csr_vector}).lanes, 16);
}

TEST(SpmvChoices, CutsColumnsIntoPanelsOnlyWhenXOutgrowsTheCache) {
  EXPECT_EQ(setting_for(matrix_of(scattered(2 * many, 16, 64e6))).algorithm, column_panels);
  EXPECT_NE(setting_for(matrix_of(scattered(2 * many, 16, 1e6))).algorithm, column_panels);
}

TEST(SpmvChoices, PartitionsWhereTheStructureChanges) {
  for (const Index rows : {Index{8192}, many}) {
    const Decision decision = decision_for(matrix_of(stencil(rows, 27), power_law(rows)));
    const std::vector<Part>& parts = decision.choice.parts;
    ASSERT_EQ(parts.size(), 2U) << decision.ranking.front().candidate;
    EXPECT_EQ(parts[0].setting.algorithm, sliced_ell);
    EXPECT_EQ(parts[1].setting.algorithm, merge_path);
    EXPECT_EQ(parts[1].first_row, 12 * rows);
    EXPECT_TRUE(rows == many || decision.choice.setting.one_launch);
  }
}

TEST(SpmvChoices, FindsTheSameCutForSeparateLaunches) {
  const Features A = matrix_of(stencil(16'384, 27), power_law(16'384));
  const std::vector<Part> parts =
      decision_for(A, {.algorithm = partitioned, .one_launch = false}).choice.parts;
  ASSERT_EQ(parts.size(), 2U);
  EXPECT_EQ(parts[0].setting.algorithm, sliced_ell);
  EXPECT_EQ(parts[1].first_row, 12 * 16'384);
}

TEST(SpmvChoices, AnalysesOnlyASlicingThatCouldWin) {
  const auto analyses_of = [](Features features) {
    features.is_slicing_exact = {};
    int analyses = 0;
    const auto analyse = [&](bool sorted) {
      features.is_slicing_exact[sorted] = true;
      ++analyses;
    };
    decision_for(features, {}, {analyse, {}});
    return analyses;
  };
  EXPECT_EQ(analyses_of(matrix_of(stencil(many, 7))), 1);
  EXPECT_EQ(analyses_of(matrix_of(power_law(many))), 0);
}

TEST(SpmvChoices, ATunedChoiceIsSavedAndThenNotTimedAgain) {
  const Features A = matrix_of(stencil(8192, 27), power_law(8192));
  std::vector<Choice> timed;
  const FakeDevice last_is_fastest = {{}, [&](const Choice& choice) {
                                        timed.push_back(choice);
                                        return 1.0 / static_cast<double>(timed.size());
                                      }};
  SpmvOptions options = {.autotune = true, .tuning = Tuning()};
  const Decision first = decision_for(A, options, last_is_fastest);
  EXPECT_EQ(first.choice.setting, timed.back().setting);
  const std::size_t trials = timed.size();
  EXPECT_GT(trials, 1U);

  const Decision again = decision_for(A, options, last_is_fastest);
  EXPECT_EQ(timed.size(), trials);
  EXPECT_EQ(again.choice.setting, timed.back().setting);
  EXPECT_EQ(again.choice.parts, timed.back().parts);
  EXPECT_EQ(again.reason, "saved by an earlier tuning");
  options.autotune = false;
  options.algorithm = coo;
  EXPECT_EQ(setting_for(A, options).algorithm, coo);
}

/// With a key as version 1 of the tuning file spells it, which every later release must find.
SpmvOptions with_saved(const std::vector<model::SavedSetting>& choice) {
  const Tuning tuning;
  tuning.table().set(
      {"spmv", "H100",
       "16384 x 16384, 114688 entries, pattern abc, real, bytes 8/4/4, tuned, automatic"},
      {choice, 1});
  return {.tuning = tuning};
}

TEST(SpmvChoices, ASavedChoiceHoldsAndTuningUnderALimitLeavesItAlone) {
  const Features A = matrix_of(stencil(1024, 7));
  const SpmvOptions options =
      with_saved({{"column_panels", {{"panels", 5}, {"block_threads", 128}}}});
  EXPECT_EQ(setting_for(A, options),
            (Setting{.algorithm = column_panels, .panels = 5, .block_threads = 128}));
  SpmvOptions limited = options;
  limited.memory_limit = 0;
  limited.autotune = true;
  const auto one_second = [](const Choice& /*choice*/) { return 1.0; };
  EXPECT_EQ(decision_for(A, limited, {{}, one_second}).choice.setting.algorithm, csr_vector);
  EXPECT_EQ(setting_for(A, options).algorithm, column_panels);
}

TEST(SpmvChoices, ARecalledChoiceHasTheCacheHintsOfATimedOne) {
  const Features A = matrix_of(stencil(many, 27));
  const SpmvOptions options = {.autotune = true, .tuning = Tuning()};
  const auto one_second = [](const Choice& /*choice*/) { return 1.0; };
  EXPECT_TRUE(decision_for(A, options, {{}, one_second}).choice.hints.streams);
  const Decision recalled = decision_for(A, options);
  EXPECT_EQ(recalled.reason, "saved by an earlier tuning");
  EXPECT_TRUE(recalled.choice.hints.streams);
}

TEST(SpmvChoices, ADamagedSavedChoiceIsRefused) {
  const auto refuses = [](const std::vector<model::SavedSetting>& choice, const char* phrase) {
    const auto plan = [&] { decision_for(matrix_of(stencil(1024, 7)), with_saved(choice)); };
    return test::throws<ArgumentError>(plan, {"damaged", phrase});
  };
  const model::SavedSetting split = {"partitioned"};
  const model::SavedSetting first = {"csr_vector"};
  EXPECT_TRUE(refuses({{"fastest"}}, "'fastest'"));
  EXPECT_TRUE(refuses({{"csr_vector", {{"lanes_per_row", 3}}}}, "lanes_per_row is 3"));
  EXPECT_TRUE(refuses({{"csr_vector", {{"lanes", 4}}}}, "'lanes'"));
  EXPECT_TRUE(refuses({{"ell", {{"block_threads", Index{1} << 40}}}}, "block_threads"));
  EXPECT_TRUE(refuses({{"column_panels"}}, "0 panels"));
  EXPECT_TRUE(refuses({split}, "0 partitions"));
  EXPECT_TRUE(refuses({first, first}, "1 partitions"));
  EXPECT_TRUE(refuses({split, {"coo"}}, "coo"));
  EXPECT_TRUE(refuses({{"partitioned", {{"one_launch", 1}}}, {"merge_path"}}, "share the launch"));
  for (const Index row : {-1024, 0, 1000, 16'384}) {
    EXPECT_TRUE(refuses({split, first, {"merge_path", {{"first_row", row}}}}, "starts at row"));
  }
}

}  // namespace
}  // namespace quintet::detail::spmv
