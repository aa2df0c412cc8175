// The model and SpMV's candidates, on a described GPU: no device is needed.
#include <gtest/gtest.h>

#include "model/predict.hpp"
#include "model/profile.hpp"
#include "spmv/candidates.hpp"

namespace quintet::detail {
namespace {

const DeviceProfile round_numbers = {.name = "round",
                                     .bytes_per_second = 100,
                                     .cached_bytes_per_second = 200,
                                     .cache_bytes = 400,
                                     .steps_per_second = 10,
                                     .step_seconds = 1,
                                     .launch_seconds = 3,
                                     .allocation_seconds = 7};

TEST(Model, CountsBytesStepsAndLaunches) {
  EXPECT_DOUBLE_EQ(model::predict(round_numbers, {.bytes = 400}), 2);
  EXPECT_DOUBLE_EQ(model::predict(round_numbers, {.bytes = 1000, .steps = 20, .launches = 2}), 16);
  EXPECT_DOUBLE_EQ(model::predict(round_numbers, {.bytes = 1000, .steps = 200}), 20);
  EXPECT_DOUBLE_EQ(model::predict(round_numbers, {.bytes = 1000, .longest_chain = 50}), 60);
  EXPECT_DOUBLE_EQ(model::predict(round_numbers, {.allocations = 2}), 14);
}

TEST(Model, WeighsSetUpAgainstTheExpectedCalls) {
  const std::vector<model::Candidate> candidates = {{"as is", {.bytes = 1000}, {}},
                                                    {"converted", {.bytes = 500}, {.bytes = 5000}}};
  EXPECT_EQ(model::rank(round_numbers, candidates, 9).best, 0U);
  const model::Ranking many = model::rank(round_numbers, candidates, 11);
  EXPECT_EQ(many.best, 1U);
  EXPECT_EQ(many.predictions.front().candidate, "converted");
}

DeviceProfile large_gpu() { return model::derive_profile({"GPU", true, 270'336, 3.35e12, 50e6}); }

/// Four million rows of 7 entries that share their offsets.
spmv::Features stencil() {
  constexpr Index rows = 4'000'000;
  return {.rows = rows,
          .cols = rows,
          .entries = 7 * rows,
          .longest_row = 7,
          .sampled_lengths = std::vector<Index>(64, 7),
          .slicings = {{1, 7 * rows / 32, 2 * rows}},
          .scalar_bytes = 8,
          .ordinal_bytes = 4,
          .offset_bytes = 4};
}

SpmvAlgorithm choice_for(const spmv::Features& features, const SpmvOptions& options = {}) {
  return spmv::decide(features, large_gpu(), options, false).choice.algorithm;
}

TEST(Model, SlicesAStencilOnlyWhenThatRepays) {
  EXPECT_EQ(choice_for(stencil()), SpmvAlgorithm::sliced_ell);
  EXPECT_TRUE(spmv::runs_from_csr(choice_for(stencil(), {.expected_calls = 1})));
}

TEST(Model, BalancesVeryUnevenRows) {
  spmv::Features skewed = stencil();
  skewed.longest_row = 1'000'000;
  skewed.sampled_lengths.assign(64, 1);
  skewed.sampled_lengths[5] = skewed.sampled_lengths[40] = 193;
  skewed.slicings.clear();
  EXPECT_EQ(choice_for(skewed), SpmvAlgorithm::merge_path);
}

TEST(Model, AllowsForUnevenRowsWhenItHasNotSeenThem) {
  const CsrArrays<double, int, int> unseen{{1'000'000, 1'000'000, 7'000'000}};
  const auto decision = spmv::decide(spmv::assumed_features(unseen), large_gpu(), {}, true);
  EXPECT_EQ(decision.choice.algorithm, SpmvAlgorithm::merge_path);
}

TEST(Model, GivesLongerRowsMoreLanes) {
  const auto lanes_for = [](Index length) {
    spmv::Features features = stencil();
    features.entries = features.rows * length;
    features.longest_row = length;
    features.sampled_lengths.assign(64, length);
    return spmv::decide(features, large_gpu(), {SpmvAlgorithm::csr_vector}, false).choice.lanes;
  };
  EXPECT_LE(lanes_for(2), 2);
  EXPECT_GE(lanes_for(500), 16);
}

}  // namespace
}  // namespace quintet::detail
