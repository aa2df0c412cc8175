// The model's choices for triangles of known structure, with the shipped profiles and no device.
#include <gtest/gtest.h>

#include <cmath>

#include "backends/common/sptrsv/sync_free.hpp"
#include "model/profile.hpp"
#include "sptrsv/model.hpp"
#include "support/errors.hpp"

namespace quintet::test {
namespace {

using namespace detail::sptrsv;
using detail::Index;
using enum SptrsvAlgorithm;

DeviceProfile gpu() {
  return detail::model::derive_profile({.name = "a GPU", .is_gpu = true, .processors = 132});
}

DeviceProfile cpu(int threads) {
  return detail::model::derive_profile({.name = "a CPU", .processors = threads});
}

/// Rows of one length, spread evenly over some of the cells. Row blocks and bins go from 0 to 1.
struct Structure {
  Index rows;
  unsigned length;
  Index levels;
  bool is_scattered;
  std::function<bool(double block, double bin)> has_rows;
  Index chain_length = 1;

  Features analysed() const {
    Features features = {
        .bytes = {8, 4, 4}, .value_bytes = 8, .rows = rows, .entries = rows * (length + 1)};
    const Index chained_rows = rows - rows / chain_length;
    set_row_sums(features, {rows * length, static_cast<double>(rows * length * length),
                            chained_rows, length + 1 >= hybrid_row_length ? rows : 0, length + 1});
    return features;
  }

  void add_levels(Features& features, const DeviceProfile& profile) const {
    constexpr unsigned cell_rows = 16;
    size_histogram(features, levels, profile);
    features.samples = 0;
    std::vector<Cell> cells;
    for (int block = 0; block < features.row_blocks; ++block) {
      for (int bin = 0; bin < features.bins; ++bin) {
        const unsigned count =
            has_rows((block + 0.5) / features.row_blocks, (bin + 0.5) / features.bins) ? cell_rows
                                                                                       : 0;
        cells.push_back({count, count, count * length});
        features.samples += count;
      }
    }
    set_histogram(features, cells);
    features.column_sample = {1, 1, is_scattered ? 0U : 1U, is_scattered ? 1U : 0U};
    if (profile.lanes > 1) add_band_loads(features);
  }

  /// Each row depends on a row of the level before, which lies `levels` times nearer than the end.
  void add_band_loads(Features& features) const {
    BandLoads& sample = features.band_loads;
    sample.bands = {1, 33, 132, 528, 2112};
    sample.levels = features.bins;
    sample.work = static_cast<double>(rows * (length + 4));
    sample.distances[0] = DistanceClass{1, static_cast<std::uint64_t>(sample.work) / levels};
    for (const int bands : sample.bands) {
      for (int bin = 0; bin < sample.levels; ++bin) {
        unsigned working = 0;
        for (int band = 0; band < bands; ++band) {
          working += has_rows((band + 0.5) / bands, (bin + 0.5) / sample.levels) ? 1 : 0;
        }
        working = std::max(working, 1U);
        const auto lanes = static_cast<unsigned>(detail::ceil_div(rows / levels, working));
        sample.loads.push_back({lanes, working, working * ((lanes + 31) / 32)});
      }
    }
  }
};

const Structure plane = {4'000'000, 2, 4000, false, [](double block, double bin) {
                           return std::abs(2 * bin - block - 0.5) < 0.5;
                         }};
/// Each band holds a few levels of its own, so that only a few are at work at a time.
const Structure colours = {4'000'000, 4, 32, true, [](double block, double bin) {
                             return std::abs(block - bin) < 1.0 / 60;
                           }};

struct Outcome {
  Choice choice;
  bool found_levels;
};

Outcome choose(const Structure& structure, const DeviceProfile& profile, Index calls) {
  Features features = structure.analysed();
  const Backend backend = profile.lanes > 1 ? Backend::tuned : Backend::generic;
  const auto find_levels = [&] { structure.add_levels(features, profile); };
  const auto decision =
      decide({features, profile, backend}, {.expected_calls = calls}, {find_levels});
  return {decision.choice, features.has_levels};
}

TEST(SptrsvChoices, ManyThinLevelsGoInBands) {
  for (const DeviceProfile& profile : {gpu(), cpu(32)}) {
    const Choice choice = choose(plane, profile, 1000).choice;
    EXPECT_EQ(choice.algorithm, level_bands) << profile.device;
    EXPECT_GE(choice.bands, 32) << profile.device;
  }
}

TEST(SptrsvChoices, BandsThatWouldRunOneAfterAnotherAreNotChosen) {
  const Choice choice = choose(colours, gpu(), 1000).choice;
  EXPECT_TRUE(choice.algorithm != level_bands || choice.bands > 132) << choice.bands;
}

TEST(SptrsvChoices, LevelsThatLieInFewRowsGetMoreBandsThanProcessors) {
  const Structure narrow = {1'300'000, 8, 6000, false, [](double block, double bin) {
                              return std::abs(block - bin) < 1.0 / 100;
                            }};
  const Choice choice = choose(narrow, gpu(), 1000).choice;
  EXPECT_EQ(choice.algorithm, level_bands);
  EXPECT_GT(choice.bands, 132);
}

TEST(SptrsvChoices, AChainCrossesBandsNoMoreOftenThanItsDependenciesAllow) {
  // A cube of 100^3: a third of the dependencies each lie 1, 100 and 10,000 rows back.
  BandLoads cube = {.work = 1e6};
  cube.distances[0] = DistanceClass{10, 10};
  cube.distances[7] = DistanceClass{10, 1000};
  cube.distances[14] = DistanceClass{10, 100'000};
  EXPECT_EQ(cube.hops(297, 1), 0);
  EXPECT_NEAR(cube.hops(297, 50), 49, 1);
  EXPECT_NEAR(cube.hops(297, 1000), 99 + 10, 1);
}

TEST(SptrsvChoices, OneDenseRowRepaysItsPartialSumsInOneSolveOnAGpu) {
  const DeviceProfile profile = gpu();
  Features features = plane.analysed();
  RowSums sums = features.sums;
  sums.lengths += sums.longest = plane.rows;
  sums.squared_lengths += std::pow(static_cast<double>(plane.rows), 2);
  set_row_sums(features, sums);
  const auto find_levels = [&] { plane.add_levels(features, profile); };
  const Problem problem = {features, profile, Backend::tuned};
  EXPECT_TRUE(needs_levels(decide_once(problem, {.expected_calls = 1}, {find_levels}).algorithm));
}

TEST(SptrsvChoices, LevelsAreSoughtOnlyWhereTheCallsCanRepayThem) {
  const Structure small = {10'000, 2, 200, false, plane.has_rows};
  EXPECT_FALSE(choose(small, gpu(), 1).found_levels);
  EXPECT_TRUE(choose(small, gpu(), 1000).found_levels);
  const Outcome once = choose(plane, cpu(8), 1);
  EXPECT_FALSE(once.found_levels);
  EXPECT_EQ(once.choice.algorithm, sequential);
}

TEST(SptrsvChoices, LongChainsRepayTheirLevelsInOneSolveOnAGpu) {
  Structure chained = plane;
  chained.chain_length = 2000;
  EXPECT_EQ(choose(chained, gpu(), 1).choice.algorithm, level_bands);
}

TEST(SptrsvChoices, LongRowsGetAWarpEachUnlessTheyFormChains) {
  Structure long_rows = {800'000, 40, 1300, false, plane.has_rows};
  EXPECT_EQ(choose(long_rows, gpu(), 1).choice.algorithm, hybrid);
  long_rows.chain_length = 200;
  EXPECT_NE(choose(long_rows, gpu(), 1).choice.algorithm, hybrid);
}

TEST(SptrsvChoices, ASlightGainIsNotWorthACopyOfTheTriangle) {
  const Structure tiny = {100, 1, 2, false, plane.has_rows};
  const auto choice_if_faster_by = [&](double gain) {
    // A launch for each of the two levels, or one in all.
    DeviceProfile profile = gpu();
    for (auto& [name, costs] : profile.kernels) costs.launch_seconds = 1;
    profile.kernels["sptrsv/tuned/sequential"].launch_seconds = 10;
    profile.kernels["sptrsv/tuned/level"].launch_seconds = 0.5 / gain;
    Features features = tiny.analysed();
    tiny.add_levels(features, profile);
    return decide({features, profile, Backend::tuned}, {}, {[] {}}).choice.algorithm;
  };
  EXPECT_FALSE(needs_levels(choice_if_faster_by(1.1)));
  EXPECT_EQ(choice_if_faster_by(1.3), level_schedule);
}

TEST(SptrsvChoices, RowsThatCannotBeSortedByLevelStayInCsr) {
  const Structure deep = {Index{1} << 30, 1, Index{1} << 30, false, colours.has_rows};
  EXPECT_FALSE(needs_levels(choose(deep, gpu(), 1000).choice.algorithm));
}

/// The choices that `autotune` times on a GPU, where each takes longer than the one before.
std::vector<Choice> timed_choices(const Structure& structure, SptrsvOptions options) {
  const DeviceProfile profile = gpu();
  Features features = structure.analysed();
  std::vector<Choice> timed;
  const auto find_levels = [&] { structure.add_levels(features, profile); };
  const auto time = [&](const Choice& choice) {
    EXPECT_TRUE(features.has_levels || !needs_levels(choice.algorithm));
    timed.push_back(choice);
    return static_cast<double>(timed.size());
  };
  options.autotune = true;
  decide({features, profile, Backend::tuned}, options, {find_levels, time});
  return timed;
}

TEST(SptrsvChoices, NothingHopelessIsTimed) {
  const std::vector<Choice> timed = timed_choices(plane, {});
  EXPECT_FALSE(timed.empty());
  for (const Choice& choice : timed) {
    EXPECT_NE(choice.algorithm, sequential);
    EXPECT_NE(choice.algorithm, two_phase);
  }
  EXPECT_TRUE(timed_choices(plane, {.algorithm = sequential}).empty());
  EXPECT_TRUE(timed_choices(plane, {.algorithm = two_phase}).empty());
  EXPECT_FALSE(timed_choices(plane, {.algorithm = level_bands}).empty());
}

Choice recalled(const std::vector<detail::model::SavedSetting>& saved, SptrsvOptions options = {}) {
  const DeviceProfile profile = gpu();
  Features features = plane.analysed();
  const auto key = [] { return detail::model::TuningKey{"sptrsv", "a GPU", "a plane"}; };
  options.tuning = Tuning();
  options.tuning->table().set(key(), {saved, 1});
  const auto find_levels = [&] { plane.add_levels(features, profile); };
  const Choice choice =
      decide({features, profile, Backend::tuned}, options, {find_levels, {}, key}).choice;
  EXPECT_EQ(features.has_levels, needs_levels(choice.algorithm));
  return choice;
}

TEST(SptrsvChoices, ASavedChoiceIsRecalledWithItsParameters) {
  EXPECT_EQ(recalled({{"hybrid"}}).algorithm, hybrid);
  EXPECT_EQ(recalled({{"level_slices"}}).processors, 132);
  EXPECT_EQ(recalled({{"level_bands", {{"bands", 77}}}}).bands, 77);
}

TEST(SptrsvChoices, ADamagedSavedChoiceIsRefusedByName) {
  const auto refuses = [](const std::vector<detail::model::SavedSetting>& saved, const char* phrase,
                          const SptrsvOptions& options) {
    return throws<ArgumentError>([&] { recalled(saved, options); },
                                 {"'a plane'", "damaged", phrase});
  };
  const detail::model::SavedSetting sound = {"hybrid"};
  EXPECT_TRUE(refuses({{"fastest"}}, "'fastest'", {}));
  EXPECT_TRUE(refuses({{"hybrid", {{"lanes", 4}}}}, "'lanes'", {}));
  EXPECT_TRUE(refuses({sound, sound}, "2 settings", {}));
  EXPECT_TRUE(refuses({{"hybrid", {{"bands", 4}}}}, "hybrid with 4 bands", {}));
  EXPECT_TRUE(refuses({{"level_bands"}}, "with 0 bands", {}));
  EXPECT_TRUE(refuses({{"level_bands", {{"bands", 65537}}}}, "with 65537 bands", {}));
  EXPECT_TRUE(refuses({{"level_bands", {{"bands", 4}}}}, "with 4 bands", {.bands = 3}));
  EXPECT_TRUE(refuses({sound}, "hybrid", {.algorithm = level_bands}));
}

// The figures of two matrices in the paper's comparison: lp1 and cant.
TEST(SptrsvChoices, ParallelGranularityIsCapellinis) {
  const auto granularity = [](Index rows, Index levels, double row_entries) {
    const auto dependencies = static_cast<Index>(static_cast<double>(rows) * (row_entries - 1));
    return Features{.rows = rows, .dependencies = dependencies, .levels = levels}
        .parallel_granularity();
  };
  EXPECT_NEAR(granularity(534'388, 9, 2.0), 1.19, 0.01);
  EXPECT_NEAR(granularity(62'451, 2397, 32.6), -0.02, 0.01);
}

TEST(SptrsvChoices, BandsOverlapOnlyAsFarAsTheirLevelsDo) {
  Features features = {
      .rows = 4, .has_levels = true, .levels = 2, .row_blocks = 2, .bins = 2, .samples = 4};
  const Cell one = {1, 1, 1};
  const Cell two = {2, 2, 2};
  set_histogram(features, std::vector{one, one, one, one});
  EXPECT_EQ(simulate_bands(features, 2, 2, 0, 0).stretch, 1);
  set_histogram(features, std::vector{two, Cell{}, Cell{}, two});
  EXPECT_EQ(simulate_bands(features, 2, 2, 0, 0).stretch, 2);
  EXPECT_EQ(simulate_bands(features, 2, 1, 0, 0).stretch, 1);
}

}  // namespace
}  // namespace quintet::test
