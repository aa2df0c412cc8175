#include "sptrsv/model/decision.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <quintet/error.hpp>

namespace quintet::detail::sptrsv {
namespace {

/// Whether a row's band, level, shape and rank fit in the key by which it is sorted.
bool can_sort(const Features& features, const Choice& choice) {
  const auto bits = [](Index count) {
    return std::bit_width(static_cast<std::uint64_t>(count - 1));
  };
  return bits(std::max(choice.bands, 1) * features.levels * row_shapes) + bits(features.rows) <= 64;
}

std::vector<int> band_counts(const Problem& problem, const SptrsvOptions& options) {
  if (options.bands > 0) return {options.bands};
  const Features& features = problem.features;
  if (!features.has_levels) return {1, problem.profile.processors};
  std::vector<int> counts = {1};
  for (const int strips_a_band : {32, 8, 4, 2, 1}) {
    const int bands = features.strips / strips_a_band;
    if (bands > counts.back()) counts.push_back(bands);
  }
  return counts;
}

Decision rank_choices(const Problem& problem, const SptrsvOptions& options, Index calls) {
  const std::vector<Choice> choices = list_choices(problem, options);
  std::vector<model::Candidate> candidates;
  candidates.reserve(choices.size());
  for (const Choice& choice : choices) candidates.push_back(count_work(problem, choice));
  const model::Ranking ranking = model::rank(problem.profile, candidates, {.calls = calls});
  const bool is_forced = options.algorithm != SptrsvAlgorithm::automatic;
  return {choices[ranking.front().index], model::summary(ranking, candidates),
          model::reason_for(is_forced, "predicted", calls)};
}

/// Of the fastest solve straight from CSR, which the ranking has unless another was forced.
double unplanned_seconds(const Problem& problem, const std::vector<Prediction>& ranking) {
  using enum SptrsvAlgorithm;
  double best = std::numeric_limits<double>::infinity();
  for (const SptrsvAlgorithm algorithm : {sequential, writing_first, hybrid}) {
    const auto ranked = std::find_if(ranking.begin(), ranking.end(), [&](const Prediction& one) {
      return one.candidate == to_string(algorithm);
    });
    const Prediction found =
        ranked != ranking.end()
            ? *ranked
            : model::rank(problem.profile, {count_work(problem, {algorithm})}, {})[0].prediction;
    best = std::min(best, found.setup_seconds + found.seconds);
  }
  return best;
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
  if (needs_levels(decision.choice.algorithm)) {
    find_levels();
    decision = rank_choices(problem, options, calls);
  }
  decision.unplanned_seconds = unplanned_seconds(problem, decision.ranking);
  return decision;
}

void explain(Report& report, const Features& features, const Decision& decision) {
  using model::real;
  report.algorithm = to_string(decision.choice.algorithm);
  report.reason = decision.reason;
  report.features = {{"rows", real(features.rows)}, {"dependencies", real(features.dependencies)}};
  if (features.has_levels) {
    report.features.push_back({"levels", real(features.levels)});
    report.features.push_back(
        {"parallel_granularity", std::round(features.parallel_granularity() * 100) / 100});
  }
  model::report_ranking(report, decision.ranking, decision.unplanned_seconds);
}

}  // namespace quintet::detail::sptrsv
