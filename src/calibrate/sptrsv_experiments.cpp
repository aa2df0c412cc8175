#include "calibrate/sptrsv_experiments.hpp"

#include <algorithm>
#include <cmath>

#include "primitives/hash.hpp"
#include "sptrsv/model/decision.hpp"

namespace quintet::detail::sptrsv {

using model::spread;

double experiment_size(int experiment) { return spread(experiment, 0.381966, 0x1p15, 0x1p25); }

Recipe recipe_of(int experiment, double entries) {
  constexpr int patterns = 5;
  const auto pattern = static_cast<Pattern>(experiment % patterns);
  const double shortest = pattern == Pattern::volume ? 3 : 2;
  const double longest = pattern == Pattern::plane ? 12 : 40;
  const auto length = static_cast<int>(spread(experiment, 0.414214, shortest, longest));
  const double rows = std::max(entries / (length + 1), 512.0);
  double reach = 0;
  if (pattern == Pattern::plane) reach = std::sqrt(rows);
  if (pattern == Pattern::volume) reach = std::cbrt(rows);
  if (pattern == Pattern::window) reach = rows / spread(experiment, 0.732051, 1, 100);
  if (pattern == Pattern::colours) reach = spread(experiment, 0.732051, 2, 40);
  return {pattern, static_cast<Index>(rows), length, static_cast<Index>(reach),
          mix(1, static_cast<std::uint64_t>(experiment))};
}

std::vector<Choice> worth_timing(const Problem& problem) {
  constexpr double hopeless_ratio = 8;
  std::vector<Choice> choices = list_choices(problem, {});
  const auto seconds = [&](const Choice& choice) {
    return model::predict(problem.profile, count_work(problem, choice).call);
  };
  double best = seconds(choices.front());
  for (const Choice& choice : choices) best = std::min(best, seconds(choice));
  std::erase_if(choices, [&](const Choice& choice) {
    using enum SptrsvAlgorithm;
    const bool borrows_costs =
        choice.algorithm == two_phase || (choice.algorithm == hybrid && !problem.is_gpu()) ||
        (choice.algorithm == level_bands && problem.is_gpu() && problem.backend != Backend::tuned);
    return seconds(choice) > best && (borrows_costs || seconds(choice) > hopeless_ratio * best);
  });
  return choices;
}

std::vector<model::Sample> samples_of(const Problem& problem, const std::vector<Choice>& choices,
                                      const std::vector<model::Timing>& timings,
                                      double level_seconds) {
  std::vector<model::Candidate> candidates;
  candidates.reserve(choices.size());
  for (const Choice& choice : choices) candidates.push_back(count_work(problem, choice));
  std::vector<model::Sample> samples = model::samples_of(candidates, timings);
  samples.push_back({{count_level_finding(problem)}, level_seconds, model::setup_weight});
  // A solve mostly waits, which says little about the device's memory.
  for (model::Sample& sample : samples) sample.settles_device = false;
  return samples;
}

}  // namespace quintet::detail::sptrsv
