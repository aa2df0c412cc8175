// The search for row partitions, after Guo et al. (TeraGrid 2011): dynamic programming over the
// chunks of the analysis, on predicted times.
#include <limits>
#include <tuple>

#include "model/partition.hpp"
#include "spmv/choice.hpp"
#include "spmv/partitioned.hpp"

namespace quintet::detail::spmv {
namespace {

/// The search runs at one block size, and the others are tried on its result.
std::vector<Part> best_parts(const Problem& problem, bool one_launch, bool may_convert) {
  const Features& features = problem.features;
  const std::vector<int> sizes = block_sizes(problem, SpmvAlgorithm::partitioned);
  std::vector<Setting> formats = part_settings(problem, one_launch, sizes[sizes.size() / 2]);
  if (!may_convert)
    std::erase_if(formats, [](const Setting& one) { return !runs_from_csr(one.algorithm); });
  const auto rows_of = [&](const model::Run& run) {
    return Part{run.first_chunk * features.chunk_rows,
                min(run.end_chunk * features.chunk_rows, features.rows), formats[run.format]};
  };

  // The search mostly asks for the same run again, or for it and the chunk before.
  Part summed = {0, 0, {}};
  RowStats rows;
  const auto work_of = [&](const model::Run& run) {
    const Part part = rows_of(run);
    if (part.end_row != summed.end_row || part.first_row > summed.first_row) {
      rows = features.rows_between(part.first_row, part.end_row);
    } else {
      rows += features.rows_between(part.first_row, summed.first_row);
    }
    summed = part;
    return Partitioned::main_work({problem, rows, part.setting}, one_launch);
  };

  constexpr double search_seconds = 2e-3;
  const model::Splits splits = {
      .chunks = static_cast<int>(features.chunks.size()),
      .formats = static_cast<int>(formats.size()),
      .least_runs = problem.options.algorithm == SpmvAlgorithm::partitioned ? 2 : 1,
      .most_runs = max_partitions,
      .search_seconds = search_seconds / real(problem.options.expected_calls)};
  std::vector<Part> parts;
  for (const model::Run& run : model::partition(problem.profile, splits, one_launch, work_of)) {
    parts.push_back(rows_of(run));
  }
  return parts;
}

/// A partition with a launch of its own takes its own best variant of its algorithm.
Setting refined(const Problem& problem, const Part& part) {
  const RowStats rows = problem.features.rows_between(part.first_row, part.end_row);
  const SpmvAlgorithm algorithm = part.setting.algorithm;
  Setting best = part.setting;
  double least_seconds = std::numeric_limits<double>::infinity();
  for (Setting setting : algorithm == SpmvAlgorithm::merge_path ? MergePath::settings(problem, rows)
                                                                : std::vector{part.setting}) {
    for (const int block_threads : block_sizes(problem, algorithm)) {
      setting.block_threads = block_threads;
      model::Candidate counted;
      add_cost_from<PartitionAlgorithms>(counted, {problem, rows, setting});
      const double seconds = model::predict(problem.profile, counted.call);
      if (seconds < least_seconds) std::tie(best, least_seconds) = std::pair(setting, seconds);
    }
  }
  return best;
}

void add_choices(std::vector<Choice>& choices, const Problem& problem, bool may_convert) {
  const bool is_forced = problem.options.algorithm == SpmvAlgorithm::partitioned;
  const std::optional<bool> one_launch = problem.options.one_launch;
  // A CPU's launch is cheap, and spreads each partition evenly over the threads.
  const bool may_share = problem.is_gpu() && one_launch.value_or(true);
  Choice together = {{.algorithm = SpmvAlgorithm::partitioned, .one_launch = true}};
  if (may_share) together.parts = best_parts(problem, true, may_convert);
  // Cuts that do not pay within one launch do not pay for launches of their own.
  if (!is_forced && together.parts.size() == 1) return;
  if (!may_share || !one_launch.has_value()) {
    Choice apart = {{SpmvAlgorithm::partitioned}, best_parts(problem, false, may_convert)};
    for (Part& part : apart.parts) part.setting = refined(problem, part);
    if (is_forced || apart.parts.size() > 1) choices.push_back(apart);
  }
  if (!may_share) return;
  for (const int block_threads : block_sizes(problem, SpmvAlgorithm::partitioned)) {
    together.setting.block_threads = block_threads;
    for (Part& part : together.parts) part.setting.block_threads = block_threads;
    choices.push_back(together);
  }
}

}  // namespace

std::vector<Setting> part_settings(const Problem& problem, bool one_launch, int block_threads) {
  const RowStats whole = problem.features.whole();
  std::vector<Setting> settings = CsrVector::settings(problem, whole);
  // A Kokkos launch has one vector length.
  if (one_launch && problem.backend == Backend::generic) settings = {{SpmvAlgorithm::csr_vector}};
  settings.push_back({.algorithm = SpmvAlgorithm::merge_path, .one_launch = one_launch});
  for (const Setting& sliced : SlicedEll::settings(problem, whole)) {
    settings.push_back(sliced);
  }
  for (Setting& setting : settings) setting.block_threads = block_threads;
  return settings;
}

std::vector<Choice> partitioned_choices(const Problem& problem) {
  std::vector<Choice> choices;
  add_choices(choices, problem, true);
  // The search minimises time alone, so under a limit it also runs on the formats that hold least.
  if (problem.options.memory_limit) add_choices(choices, problem, false);
  return choices;
}

}  // namespace quintet::detail::spmv
