#include "spmv/model/candidates.hpp"

#include <bit>

#include "backends/common/spmv/merge_layout.hpp"
#include "backends/common/spmv/sliced_layout.hpp"
#include "spmv/model/partitioning.hpp"

namespace quintet::detail::spmv {
namespace {

/// Sorting removes padding at the price of an index for each row and of a second analysis, so the
/// padding must be larger than those indices, and than the model's error.
bool sorting_can_pay(const RowStats& rows, const TypeBytes& bytes) {
  constexpr Index least_entries_per_pad = 20;
  const Index padding = rows.slicings[0].slots * slice_rows - rows.entries;
  return padding * bytes.scalar > rows.rows * bytes.ordinal &&
         padding * least_entries_per_pad > rows.entries;
}

/// From two panels up to where a panel's part of x is well within the cache.
std::vector<int> panel_counts(const Problem& problem) {
  if (problem.options.panels != 0) return {problem.options.panels};
  const double x_bytes = static_cast<double>(problem.features.cols) * problem.features.bytes.scalar;
  const double enough = 2 * x_bytes / problem.profile.gather_cache_bytes;
  const bool is_forced = problem.options.algorithm == SpmvAlgorithm::column_panels;
  std::vector<int> counts;
  for (const int panels : {2, 3, 4, 6, 8, 12, 16, 24, 32, 48, max_panels}) {
    if (panels <= enough || (is_forced && counts.empty())) counts.push_back(panels);
  }
  return counts;
}

}  // namespace

void Candidates::add(const Problem& problem, Choice choice) {
  work.push_back(count_choice(problem, choice));
  choice.hints = {model::outgrows_cache(problem.profile, work.back().call),
                  model::waits_for_gathers(problem.profile, work.back().call)};
  choices.push_back(std::move(choice));
}

std::vector<int> block_sizes(const Problem& problem, SpmvAlgorithm algorithm) {
  // Kokkos chooses the blocks of the generic padded kernels.
  const bool is_padded = algorithm == SpmvAlgorithm::sliced_ell ||
                         algorithm == SpmvAlgorithm::ell || algorithm == SpmvAlgorithm::hyb;
  if (!problem.is_gpu() || algorithm == SpmvAlgorithm::coo ||
      (is_padded && problem.backend == Backend::generic)) {
    return {0};
  }
  if (problem.options.block_threads != 0) return {problem.options.block_threads};
  // A one-shot call pays for every candidate, and knows too little to tell these apart.
  if (!problem.features.is_analysed) return {2 * min_block_threads};
  return {min_block_threads, 2 * min_block_threads, max_block_threads};
}

std::vector<Setting> settings_of(const Problem& problem, SpmvAlgorithm algorithm,
                                 const RowStats& rows) {
  const SpmvOptions& options = problem.options;
  const auto most_lanes =
      static_cast<int>(std::bit_floor<unsigned>(min(problem.profile.lanes, max_lanes_per_row)));
  std::vector<Setting> settings;
  switch (algorithm) {
    case SpmvAlgorithm::csr_vector:
      if (options.lanes_per_row != 0) return {{algorithm, options.lanes_per_row}};
      // A row that may hold everything needs all the lanes there are.
      for (int lanes = problem.features.is_analysed ? 1 : most_lanes; lanes <= most_lanes;
           lanes *= 2) {
        settings.push_back({algorithm, lanes});
      }
      return settings;
    case SpmvAlgorithm::merge_path:
      if (rows.longest_row <= merge_snap_entries) return {{algorithm}};
      if (options.one_launch) return {{.algorithm = algorithm, .one_launch = *options.one_launch}};
      return {{algorithm}, {.algorithm = algorithm, .one_launch = true}};
    case SpmvAlgorithm::sliced_ell:
      settings = {{.algorithm = algorithm, .sorted = options.sort_window > 1}};
      if (options.sort_window == 0 && sorting_can_pay(rows, problem.features.bytes)) {
        settings.push_back({.algorithm = algorithm, .sorted = true});
      }
      return settings;
    case SpmvAlgorithm::column_panels:
      for (const int panels : panel_counts(problem)) {
        settings.push_back({.algorithm = algorithm, .panels = panels});
      }
      return settings;
    default:
      return {{algorithm}};
  }
}

Candidates list_candidates(const Problem& problem) {
  const SpmvAlgorithm forced = problem.options.algorithm;
  const RowStats whole = problem.features.whole();
  Candidates all;
  for (const SpmvAlgorithm algorithm : spmv_algorithms) {
    const bool is_possible = problem.features.is_analysed || runs_from_csr(algorithm);
    if (forced == SpmvAlgorithm::automatic ? !is_possible : algorithm != forced) continue;
    if (algorithm == SpmvAlgorithm::partitioned) {
      for (Choice& choice : partitioned_choices(problem)) all.add(problem, std::move(choice));
      continue;
    }
    const std::vector<int> sizes = block_sizes(problem, algorithm);
    for (Setting setting : settings_of(problem, algorithm, whole)) {
      for (const int block_threads : sizes) {
        setting.block_threads = block_threads;
        all.add(problem, {setting});
      }
    }
  }
  return all;
}

}  // namespace quintet::detail::spmv
