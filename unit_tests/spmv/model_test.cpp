// The model on a device: its features, its account of memory, tuning and calibration.
#include <cmath>

#include "spmv/analysis.hpp"
#include "spmv/targets.hpp"
#include "support/errors.hpp"
#include "support/matrices.hpp"
#include "support/scratch_folder.hpp"
#include "support/spaces.hpp"

namespace quintet::test {
namespace {

using detail::Index;
using detail::spmv::Features;
using detail::spmv::Locality;

template <class Exec>
class SpmvModel : public OnSpace<Exec> {
 public:
  Features features_of(const HostMatrix& host) const {
    const auto A = to_device<double>(this->instance, host);
    const auto arrays = detail::canonical_matrix<Exec>(A);
    detail::Context<Exec> context(this->instance, Backend::generic, std::nullopt, nullptr);
    Features features = detail::spmv::assumed_features<double>(arrays.pattern);
    detail::spmv::analyse(context, arrays.pattern, 1, features);
    return features;
  }

  Report report_of(const HostMatrix& A, const SpmvOptions& options) const {
    return SpmvPlan(this->instance, to_device<double>(this->instance, A), options).report();
  }
};
TYPED_TEST_SUITE(SpmvModel, Spaces, SpaceName);

/// Over each `group` of rows, the rounds that the longest takes with `lanes`.
Index rounds_of(const HostMatrix& A, Index group, Index lanes) {
  Index rounds = 0;
  for (Index first = 0; first < A.rows; first += group) {
    Index longest = 0;
    for (Index row = first; row < std::min(first + group, A.rows); ++row) {
      longest = std::max(longest, A.row_offsets[row + 1] - A.row_offsets[row]);
    }
    rounds += detail::ceil_div(longest, lanes);
  }
  return rounds;
}

TYPED_TEST(SpmvModel, CountsRowsAsAPlainLoopDoes) {
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    const HostMatrix A = random_matrix(seed);
    if (A.nnz() == 0) continue;
    const auto whole = this->features_of(A).whole();
    EXPECT_EQ(whole.rows, A.rows);
    EXPECT_EQ(whole.entries, A.nnz());
    EXPECT_EQ(whole.longest_row, rounds_of(A, A.rows, 1));
    EXPECT_EQ(whole.band_widths, rounds_of(A, 128, 1));
    for (int i = 0; i < detail::spmv::lane_choices; ++i) {
      EXPECT_EQ(whole.warp_rounds[i], rounds_of(A, 32 >> i, 1 << i)) << seed;
    }
  }
}

TYPED_TEST(SpmvModel, TellsAStencilFromAScatteredMatrixAndFindsItsSpan) {
  const Locality stencil = this->features_of(generate_matrix("grid2d5:100")).whole().locality;
  EXPECT_LT(stencil.far_sectors, 500);
  EXPECT_LT(stencil.slot_lines, 7500);  // 3 lines in 32 entries would be 4650
  for (const Index cols : {1'000'000, 50'000'000}) {
    const HostMatrix A = scattered_matrix(5000, cols, [](Index /*row*/) { return 10; });
    const Locality reads = this->features_of(A).whole().locality;
    EXPECT_GT(std::min({reads.far_sectors, reads.row_lines, reads.slot_lines}), 45'000);
    EXPECT_NEAR(reads.far_log_span / reads.far_sectors, std::log2(8 * cols), 0.4);
  }
}

TYPED_TEST(SpmvModel, KnowsWhatEachPlanWillHoldAndKeepsToALimit) {
  for (const HostMatrix& A :
       {generate_matrix("mixed:12"), generate_matrix("fem3dof:6"), generate_matrix("rmat:10:4")}) {
    for (SpmvOptions options : configurations_for(backends_of<TypeParam>(), true)) {
      options.storage = A.rows == 1024 ? Storage::float32 : Storage::exact;
      const Report free = this->report_of(A, options);
      const std::size_t predicted = free.ranking.front().bytes;
      SCOPED_TRACE(free.ranking.front().candidate);
      // The panels' share of the entries is known only once they are made.
      EXPECT_TRUE(free.algorithm == "column_panels" ? free.bytes_held <= predicted
                                                    : free.bytes_held == predicted)
          << free.bytes_held << " held, " << predicted << " predicted";
      options.memory_limit = predicted;
      EXPECT_LE(this->report_of(A, options).bytes_held, predicted);
    }
    for (const std::size_t limit : {0, 1000, 100'000}) {
      EXPECT_LE(this->report_of(A, {.memory_limit = limit}).bytes_held, limit);
    }
  }
}

TYPED_TEST(SpmvModel, WhatCannotFitTheLimitIsRefusedAndThePlanLivesOn) {
  const auto& exec = this->instance;
  const auto A = this->small_matrix();
  EXPECT_TRUE(throws<OutOfMemoryError>(
      [&] { return SpmvPlan(exec, A, {.algorithm = SpmvAlgorithm::ell, .memory_limit = 50}); },
      {"memory_limit is 50", "ell"}));
  SpmvPlan plan(exec, A, {.memory_limit = 50});
  EXPECT_TRUE(throws<OutOfMemoryError>([&] { plan.prepare(exec, Op::transpose); },
                                       {"memory_limit is 50", "transposed"}));
  const auto y = this->vector({0, 0});
  plan.apply(exec, 1, this->vector({1, 10, 100}), 0, y);
  EXPECT_EQ(this->elements(y), (Doubles{201, 430}));
}

TYPED_TEST(SpmvModel, PartitionsTileTheMatrix) {
  const HostMatrix A = generate_matrix("mixed:12");
  for (const SpmvOptions& options : configurations_for(backends_of<TypeParam>(), true)) {
    const Report report = this->report_of(A, options);
    Index area = 0;
    Partition before;
    for (const Partition& part : report.partitions) {
      EXPECT_TRUE(part.first_row == before.end_row || part.first_col == before.end_col);
      area += (part.end_row - part.first_row) * (part.end_col - part.first_col);
      before = part;
    }
    EXPECT_EQ(area, A.rows * A.cols);
    EXPECT_EQ(report.partitions.size() > 1,
              report.algorithm == "partitioned" || report.algorithm == "column_panels");
  }
}

TYPED_TEST(SpmvModel, ATuningServesOnlyItsOwnMatrixAfterAFileAndAnotherProfile) {
  const ScratchFolder folder;
  const HostMatrix A = generate_matrix("mixed:10");
  const Tuning tuning;
  const Report timed = this->report_of(A, {.autotune = true, .tuning = tuning});
  EXPECT_GT(timed.ranking.front().measured_seconds, 0);
  EXPECT_EQ(timed.bytes_held == 0, timed.algorithm == "csr_vector");
  save(folder.path("tuning.json"), tuning);

  SpmvOptions options = {.profile = device_profile(this->instance),
                         .tuning = load_tuning(folder.path("tuning.json"))};
  options.profile->kernels.clear();
  const Report loaded = this->report_of(with_new_values(A, false, 5), options);
  EXPECT_EQ(loaded.reason, "saved by an earlier tuning");
  EXPECT_EQ(loaded.ranking.front().candidate, timed.ranking.front().candidate);
  HostMatrix other = A;
  other.columns.front() = 5;
  EXPECT_NE(this->report_of(other, options).reason, loaded.reason);
  EXPECT_EQ(options.tuning->size(), 1U);
}

TYPED_TEST(SpmvModel, ACalibratedProfileIsSavedLoadedAndNamedInReports) {
  const ScratchFolder folder;
  const Calibration calibration = calibrate(this->instance, {.seconds = 0.05});
  EXPECT_GT(calibration.measurements, 0U);
  EXPECT_NE(calibration.profile.kernels, device_profile(this->instance).kernels);
  save(folder.path("p.json"), calibration.profile);
  const DeviceProfile loaded = load_profile(this->instance, folder.path("p.json"));
  EXPECT_EQ(loaded.kernels, calibration.profile.kernels);
  EXPECT_EQ(this->report_of(generate_matrix("grid2d5:9"), {.profile = loaded}).profile,
            calibration.profile.device + " (" + folder.path("p.json").string() + ")");
}

}  // namespace
}  // namespace quintet::test
