// What SpMSpV chooses for described matrices on the shipped H100: no device is needed.
#include <gtest/gtest.h>

#include "backends/common/spmspv/layout.hpp"
#include "spmspv/model/decision.hpp"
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
          .survey = {.scatter = 0.03, .longest_row = row_length},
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
      const Decision decision = decide({features, h100(), backend}, {.expected_calls = calls}, {});
      return decision.kept[decision.place_for(x_size, features.cols)].algorithm;
    };
    EXPECT_EQ(chosen(10'000, 100), push);
    EXPECT_EQ(chosen(10'000, features.cols), pull);
    EXPECT_EQ(chosen(1, 100), pull);
  }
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
  whole.survey.longest_row = pull_segment / 2;  // among short ones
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

TEST(SpmspvChoices, TheShippedProfileHasTheCostsOfEveryRoute) {
  Features features = stencil(4'000'000);
  features.survey.widths.fill({.tiles = 100'000, .entries = 5'000'000});
  for (const Backend backend : {Backend::tuned, Backend::generic}) {
    for (const Choice& choice : list_choices({})) {
      for (const Index x_size : {Index{1}, features.cols / 2, features.cols}) {
        const auto candidate = count_work({features, h100(), backend}, choice, x_size);
        for (const model::Work& work : candidate.call) {
          EXPECT_TRUE(h100().kernels.contains(work.kernel)) << work.kernel;
        }
      }
    }
  }
}

}  // namespace
}  // namespace quintet::detail::spmspv
