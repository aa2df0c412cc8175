// The ways to multiply, and how one is chosen. No Kokkos here.
#pragma once

#include <quintet/report.hpp>
#include <quintet/spmv_options.hpp>
#include <string>
#include <vector>

#include "backends/common/spmv/layouts.hpp"
#include "model/choose.hpp"
#include "spmv/features.hpp"

namespace quintet::detail::spmv {

inline constexpr int max_panels = 64;

/// An algorithm with its parameters.
struct Setting {
  SpmvAlgorithm algorithm = SpmvAlgorithm::csr_vector;
  int lanes = 1;            // csr_vector
  bool sorted = false;      // sliced_ell
  bool one_launch = false;  // merge_path finishes cut rows itself; partitions share a launch
  int panels = 1;           // column_panels
  int block_threads = 0;    // zero where the kernel has no choice

  bool operator==(const Setting&) const = default;
};

/// One partition: a range of rows in a format of its own.
struct Part {
  Index first_row;
  Index end_row;
  Setting setting;

  bool operator==(const Part&) const = default;
};

/// One way to multiply, in full.
struct Choice {
  Setting setting;
  std::vector<Part> parts = {};  // of a partitioned matrix
  CacheHints hints = {};
};

struct Problem {
  const Features& features;
  const DeviceProfile& profile;
  const SpmvOptions& options;
  Backend backend;  // tuned or generic

  bool is_gpu() const { return profile.lanes > 1; }
};

/// A kernel that has no choice of block size takes the largest, which gives a CPU its longest
/// tiles.
inline LaunchShape shape_of(const Setting& setting, CacheHints hints) {
  return {setting.block_threads == 0 ? max_block_threads : setting.block_threads, hints};
}

using Candidates = model::Candidates<Choice>;
using Decision = model::Decision<Choice>;

/// Whether the algorithm runs on the caller's arrays, with no conversion.
bool runs_from_csr(SpmvAlgorithm algorithm);

/// Whether the matrix is in block CSR, and the algorithm needs a copy of it in CSR.
bool expands_blocks(const Features& features, SpmvAlgorithm algorithm);

/// Throws ArgumentError for a parameter out of range. Zero, for no choice, is in range.
void require_parameters(Index lanes, Index block_threads, Index panels);

/// The block sizes to try: a zero alone where the kernel has no choice.
std::vector<int> block_sizes(const Problem& problem, SpmvAlgorithm algorithm);

/// Each of the algorithm's settings at each block size, on the whole matrix.
std::vector<Choice> unpartitioned_choices(const Problem& problem, SpmvAlgorithm algorithm);

/// The best splits of the rows: with a launch for each partition and, on a GPU, with one for all.
/// None if the matrix is best left whole, unless the options force partitions.
std::vector<Choice> partitioned_choices(const Problem& problem);

/// The formats that a partition can have, ready to share a launch or not.
std::vector<Setting> part_settings(const Problem& problem, bool one_launch, int block_threads);

/// Counts the choice's work, and sets its cache hints from that.
void add_candidate(Candidates& candidates, const Problem& problem, Choice choice);

/// Those that the options allow. Without analysis, only those that run from CSR.
Candidates list_candidates(const Problem& problem);

/// Whether analysis could lead to a conversion that repays it. The longest row is known.
bool is_worth_analysing(const Problem& problem);

/// The problem as a tuning's key spells it.
std::string key_text(const Problem& problem, std::uint64_t pattern_hash, bool is_complex);

std::vector<model::SavedSetting> save_choice(const Choice& choice);

/// Throws ArgumentError unless `saved` is a way to multiply this matrix.
Choice load_choice(const std::vector<model::SavedSetting>& saved, const Features& features);

/// The model's side of the decision. A subclass adds what needs the matrix itself: analyse_slices,
/// time and key.
class FormatChooser : public model::Chooser<Choice> {
 public:
  explicit FormatChooser(const Problem& given) : problem(given) {}

  /// From analysed features. `bytes_held` is what the plan holds whatever the choice.
  Decision choose_for_plan(std::size_t bytes_held);

  const Problem problem;

 protected:
  /// Replaces the lower bounds on a slicing in the problem's features by its size.
  virtual void analyse_slices(bool sorted) = 0;

 private:
  Candidates candidates() override { return list_candidates(problem); }
  model::Candidate cost(const Choice& choice) override;
  bool analyse(const Choice& choice) override;
  const char* lean_reason(const Choice& choice) override;

  std::vector<model::SavedSetting> to_saved(const Choice& choice) override {
    return save_choice(choice);
  }

  Choice from_saved(const std::vector<model::SavedSetting>& saved) override {
    return load_choice(saved, problem.features);
  }
};

/// The predicted time of a one-shot call: its choice, made without analysis, priced with it.
double unplanned_seconds(const Problem& problem);

/// Fills in the features, the choice and the ranking, and from the report's plan_seconds the calls
/// that repay the plan.
void explain(Report& report, const Features& features, const Decision& decision,
             double one_shot_seconds);

}  // namespace quintet::detail::spmv
