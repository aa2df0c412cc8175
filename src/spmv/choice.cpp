// Lists, prices and names the candidates, from the table of algorithms.
#include "spmv/choice.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <quintet/error.hpp>

#include "spmv/algorithms.hpp"

namespace quintet::detail::spmv {
namespace {

std::string joined(const std::string& first, const std::string& second) {
  return first.empty() || second.empty() ? first + second : first + ' ' + second;
}

bool is_power_of_two_within(Index value, Index least, Index most) {
  return value >= least && value <= most && std::has_single_bit(static_cast<std::uint64_t>(value));
}

/// Whether the choice is priced on the lower bounds of this slicing.
bool lacks_slicing(const Choice& choice, const Features& features, bool sorted) {
  const auto uses = [=](const Setting& one) {
    return one.algorithm == SlicedEll::id && one.sorted == sorted;
  };
  return !features.is_slicing_exact[sorted] &&
         (uses(choice.setting) ||
          std::ranges::any_of(choice.parts, [&](const Part& part) { return uses(part.setting); }));
}

std::string parameters_of(const Setting& setting, const RowStats& rows, const Features& features) {
  return Algorithms::visit(setting.algorithm,
                           [&](auto row) { return row.parameters(setting, rows, features); });
}

std::string launch_shape_of(const Setting& setting) {
  return setting.block_threads == 0 ? "" : "block=" + std::to_string(setting.block_threads);
}

/// Names it by its algorithm and parameters, such as "csr_vector lanes=4".
Candidate count_choice(const Problem& problem, const Choice& choice) {
  const Features& features = problem.features;
  const RowStats whole = features.whole();
  Candidate sum = {joined(std::string(to_string(choice.setting.algorithm)),
                          parameters_of(choice.setting, whole, features)),
                   launch_shape_of(choice.setting),
                   {}};
  if (lacks_slicing(choice, features, false) || lacks_slicing(choice, features, true)) {
    sum.name += " at best";
  }
  const Workload job = {problem, whole, choice.setting, choice.parts};
  add_cost_from<Algorithms>(sum, job);
  if (expands_blocks(features, choice.setting.algorithm)) {
    const ElementBytes& bytes = features.bytes;
    sum.setup.push_back(job.conversion(kernels::make_sliced_ell, job.entries, 1));  // as much work
    sum.bytes +=
        together_bytes({(features.rows + 1) * bytes.offset, features.entries * bytes.ordinal,
                        features.entries * bytes.stored});
  }
  return sum;
}

CacheHints hints_for(const Problem& problem, const Candidate& cost) {
  const DeviceProfile& profile = problem.profile;
  return {model::outgrows_cache(profile, cost.call),
          problem.is_gpu() ? problem.features.scattered_span() > 4 * profile.near_cache_bytes
                           : model::waits_for_gathers(profile, cost.call),
          problem.is_gpu()};
}

std::vector<Partition> partitions_of(const Choice& choice, const Features& features) {
  std::vector<Partition> partitions;
  const auto add = [&](const Part& part, Index first_col, Index end_col) {
    const RowStats rows = features.rows_between(part.first_row, part.end_row);
    partitions.push_back(
        {part.first_row, part.end_row, first_col, end_col,
         std::string(to_string(part.setting.algorithm)),
         joined(parameters_of(part.setting, rows, features), launch_shape_of(part.setting))});
  };
  for (const Part& part : choice.parts) add(part, 0, features.cols);
  if (!choice.parts.empty()) return partitions;

  Part whole = {0, features.rows, choice.setting};
  if (choice.setting.panels > 1) whole.setting.algorithm = MergePath::id;
  const Index width = panel_width(features.cols, choice.setting.panels);
  for (Index first = 0; first < features.cols; first += width) {
    add(whole, first, std::min(first + width, features.cols));
  }
  return partitions;
}

std::vector<Feature> list_features(const Features& features) {
  const RowStats whole = features.whole();
  const auto entries = static_cast<double>(features.entries);
  std::vector<Feature> list = {{"rows", static_cast<double>(features.rows)},
                               {"cols", static_cast<double>(features.cols)},
                               {"entries", entries},
                               {"longest_row", static_cast<double>(whole.longest_row)}};
  if (!features.is_analysed) return list;
  const auto per_entry = [&](double count) { return std::round(count / entries * 100) / 100; };
  list.push_back({"dense_block", static_cast<double>(features.block)});
  list.push_back({"slice_padding",
                  per_entry(static_cast<double>(whole.slicings[0].slots * slice_rows) - entries)});
  list.push_back({"scattered_share", per_entry(whole.locality.far_sectors)});
  return list;
}

}  // namespace

bool runs_from_csr(SpmvAlgorithm algorithm) {
  return Algorithms::visit(algorithm, [](auto row) { return row.runs_from_csr; });
}

bool expands_blocks(const Features& features, SpmvAlgorithm algorithm) {
  return features.stored_block > 1 &&
         !Algorithms::visit(algorithm, [](auto row) { return row.reads_blocks; });
}

void require_parameters(Index lanes, Index block_threads, Index panels) {
  if (lanes != 0 && !is_power_of_two_within(lanes, 1, max_lanes_per_row)) {
    throw ArgumentError("lanes_per_row is ", lanes, ", but must be 0, 1, 2, 4, 8, 16 or 32");
  }
  if (block_threads != 0 &&
      !is_power_of_two_within(block_threads, min_block_threads, max_block_threads)) {
    throw ArgumentError("block_threads is ", block_threads, ", but must be 0, 128, 256 or 512");
  }
  if (panels != 0 && (panels < 2 || panels > max_panels)) {
    throw ArgumentError("panels is ", panels, ", but must be 0, or from 2 to ", max_panels);
  }
}

std::vector<int> block_sizes(const Problem& problem, SpmvAlgorithm algorithm) {
  const auto has_block_size = [&](auto row) { return row.has_block_size(problem.backend); };
  if (!problem.is_gpu() || !Algorithms::visit(algorithm, has_block_size)) return {0};
  if (problem.options.block_threads != 0) return {problem.options.block_threads};
  // A one-shot call pays for every candidate, and knows too little to tell these apart.
  if (!problem.features.is_analysed) return {2 * min_block_threads};
  return {min_block_threads, 2 * min_block_threads, max_block_threads};
}

std::vector<Choice> unpartitioned_choices(const Problem& problem, SpmvAlgorithm algorithm) {
  const RowStats whole = problem.features.whole();
  const std::vector<int> sizes = block_sizes(problem, algorithm);
  std::vector<Choice> choices;
  for (Setting setting :
       Algorithms::visit(algorithm, [&](auto row) { return row.settings(problem, whole); })) {
    for (const int block_threads : sizes) {
      setting.block_threads = block_threads;
      choices.push_back({setting});
    }
  }
  return choices;
}

void add_candidate(Candidates& candidates, const Problem& problem, Choice choice) {
  Candidate cost = count_choice(problem, choice);
  choice.hints = hints_for(problem, cost);
  candidates.add(std::move(choice), std::move(cost));
}

Candidates list_candidates(const Problem& problem) {
  const SpmvAlgorithm forced = problem.options.algorithm;
  Candidates all;
  Algorithms::for_each([&](auto row) {
    const bool applies = problem.features.is_analysed || row.runs_from_csr;
    if (forced == SpmvAlgorithm::automatic ? !applies : row.id != forced) return;
    for (Choice& choice : row.choices(problem)) add_candidate(all, problem, std::move(choice));
  });
  return all;
}

bool is_worth_analysing(const Problem& problem) {
  // Below this a GPU takes as long to start any product as to do it.
  constexpr Index fewest_entries = 200'000;
  constexpr double least_conversion_seconds = 5e-4;
  constexpr double most_speed_up = 4;
  const SpmvOptions& options = problem.options;
  const bool is_free = options.algorithm == SpmvAlgorithm::automatic && !options.autotune;
  if (!problem.is_gpu() || !is_free || options.tuning) return true;
  if (problem.features.entries < fewest_entries) return false;

  const Candidates plain = list_candidates(problem);
  const model::Ranked best =
      model::rank(problem.profile, plain.costs, {options.expected_calls}).front();
  const double seconds = best.prediction.seconds;
  const double launch =
      model::launch_overhead(problem.profile, plain.costs[best.index].call.front().kernel);
  const double saving = seconds - std::max(launch, seconds / most_speed_up);
  return saving * static_cast<double>(options.expected_calls) > least_conversion_seconds;
}

Decision FormatChooser::choose_for_plan(std::size_t bytes_held) {
  const SpmvOptions& options = problem.options;
  Decision decision =
      choose(problem.profile, {options.expected_calls, options.memory_limit, bytes_held}, options);
  // A tuning does not keep the hints.
  decision.choice.hints = hints_for(problem, cost(decision.choice));
  return decision;
}

Candidate FormatChooser::cost(const Choice& choice) { return count_choice(problem, choice); }

const char* FormatChooser::lean_reason(const Choice& choice) {
  const bool is_lean =
      problem.features.stored_block > 1 && choice.setting.algorithm == CsrVector::id;
  return is_lean ? "a copy of the blocks would gain little" : nullptr;
}

// Sizing a slicing reads every column, so it waits until the slicing could win on its lower bounds.
bool FormatChooser::analyse(const Choice& choice) {
  bool has_analysed = false;
  for (const bool sorted : {false, true}) {
    if (!lacks_slicing(choice, problem.features, sorted)) continue;
    analyse_slices(sorted);
    has_analysed = true;
  }
  return has_analysed;
}

double unplanned_seconds(const Problem& problem) {
  const Features& known = problem.features;
  const Features assumed = assumed_features(known.rows, known.cols, known.entries, known.bytes);
  const SpmvOptions defaults = {};
  const Candidates all = list_candidates({assumed, problem.profile, defaults, problem.backend});
  const Choice& choice = all.choices[model::rank(problem.profile, all.costs, {}).front().index];
  // A one-shot call cannot know that no row is cut.
  RowStats rows = known.whole();
  if (choice.setting.algorithm == MergePath::id)
    rows.longest_row = std::max(rows.longest_row, Index{merge_snap_entries + 1});
  Candidate counted;
  add_cost_from<Algorithms>(counted, {problem, rows, choice.setting});
  for (Work& work : counted.setup) work.allocations = 0;
  return model::predict(problem.profile, counted.setup) +
         model::predict(problem.profile, counted.call);
}

void explain(Report& report, const Features& features, const Decision& decision,
             double one_shot_seconds) {
  report.algorithm = to_string(decision.choice.setting.algorithm);
  report.reason = decision.reason;
  report.features = list_features(features);
  if (decision.ranking.empty()) return;
  report.partitions = partitions_of(decision.choice, features);
  model::report_ranking(report, decision.ranking, one_shot_seconds);
}

}  // namespace quintet::detail::spmv

std::string_view quintet::to_string(SpmvAlgorithm algorithm) {
  return detail::spmv::Algorithms::name_of(algorithm, "SpmvAlgorithm");
}
