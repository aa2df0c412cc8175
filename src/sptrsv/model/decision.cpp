#include "sptrsv/model/decision.hpp"

#include <algorithm>
#include <cmath>

#include "primitives/sort_keys.hpp"

namespace quintet::detail::sptrsv {
namespace {

/// Whether a row's band, level, shape and index fit in the key by which it is sorted.
bool can_sort(const Features& features, const Choice& choice) {
  return SortKeys::can_hold(std::max(choice.bands, 1) * features.levels * row_shapes,
                            features.rows);
}

std::vector<int> band_counts(const Problem& problem, const SptrsvOptions& options) {
  if (options.bands > 0) return {options.bands};
  const Features& features = problem.features;
  if (!features.has_levels) return {1, problem.profile.processors};
  std::vector<int> counts = {1};
  for (const int blocks_a_band : {32, 8, 4, 2, 1}) {
    const int bands = features.row_blocks / blocks_a_band;
    if (bands > counts.back()) counts.push_back(bands);
  }
  return counts;
}

Decision rank_choices(const Problem& problem, const SptrsvOptions& options, Index calls) {
  const std::vector<Choice> choices = list_choices(problem, options);
  std::vector<model::Candidate> candidates;
  candidates.reserve(choices.size());
  for (const Choice& choice : choices) candidates.push_back(count_work(problem, choice));
  model::Ranking ranking = model::rank(problem.profile, candidates, {.calls = calls});
  const bool is_forced = options.algorithm != SptrsvAlgorithm::automatic;
  const auto is_csr = [&](std::size_t i) { return !needs_levels(choices[i].algorithm); };
  const std::string reason = model::prefer_if_close(ranking, is_csr)
                                 ? "about as fast as the best, with no copy of the triangle"
                                 : model::reason_for(is_forced, "predicted", calls);
  return {choices[ranking.front().index], model::summary(ranking, candidates), reason};
}

/// Of the fastest solve straight from CSR.
double unplanned_seconds(const Problem& problem) {
  using enum SptrsvAlgorithm;
  const std::vector candidates = {count_work(problem, {sequential}),
                                  count_work(problem, {writing_first}),
                                  count_work(problem, {hybrid})};
  const Prediction best = model::rank(problem.profile, candidates, {}).front().prediction;
  return best.setup_seconds + best.seconds;
}

}  // namespace

std::vector<Choice> list_choices(const Problem& problem, const SptrsvOptions& options) {
  using enum SptrsvAlgorithm;
  // Of equals the first wins, so the simpler and the safer come first.
  std::vector<Choice> choices = {{sequential},     {writing_first},
                                 {hybrid},         {two_phase},
                                 {level_schedule}, {level_slices, 0, problem.profile.processors}};
  for (const int bands : band_counts(problem, options)) choices.push_back({level_bands, bands});
  const bool is_forced = options.algorithm != automatic;
  std::erase_if(choices, [&](const Choice& choice) {
    if (is_forced) return choice.algorithm != options.algorithm;
    return needs_levels(choice.algorithm) && !can_sort(problem.features, choice);
  });
  return choices;
}

Decision decide(const Problem& problem, const SptrsvOptions& options, Index calls,
                const std::function<void()>& find_levels) {
  Decision decision = rank_choices(problem, options, calls);
  if (!needs_levels(decision.choice.algorithm)) return decision;
  find_levels();
  return rank_choices(problem, options, calls);
}

void explain(Report& report, const Problem& problem, const Decision& decision) {
  using model::real;
  const Features& features = problem.features;
  report.algorithm = to_string(decision.choice.algorithm);
  report.reason = decision.reason;
  report.features = {{"rows", real(features.rows)}, {"dependencies", real(features.dependencies)}};
  if (features.has_levels) {
    report.features.push_back({"levels", real(features.levels)});
    report.features.push_back(
        {"parallel_granularity", std::round(features.parallel_granularity() * 100) / 100});
  }
  if (decision.ranking.empty()) return;
  model::report_ranking(report, decision.ranking, unplanned_seconds(problem));
}

}  // namespace quintet::detail::sptrsv
