// SpMV's part in calibration.
#pragma once

#include <vector>

#include "model/calibration.hpp"
#include "spmv/synthetic.hpp"
#include "spmv/trial.hpp"

namespace quintet::detail::spmv {

template <class Scalar, class Exec>
std::vector<model::Sample> run_experiment(const Exec& exec, const Recipe& recipe,
                                          const model::Conditions& conditions) {
  Context<Exec> context(exec, resolve_backend<Exec>(Backend::automatic), std::nullopt, nullptr);
  const CsrPattern<int, int> pattern = synthesise(context, recipe);
  // No kernel's time depends on the values.
  auto* values = context.template temporary<Scalar>(pattern.entries);
  generic::scale(exec, Scalar(0), {values, pattern.entries, 1, 1, pattern.entries});
  const CsrArrays<Scalar, int, int> A = {pattern, values};

  const SpmvOptions options;
  Features features = assumed_features(A);
  analyse(context, pattern, options.sort_window, features);
  for (const bool sorted : {false, true}) survey(context, pattern, sorted, features);

  const Trials trials(context, A);
  std::vector<model::Sample> samples;
  for (const Backend backend : {Backend::tuned, Backend::generic}) {
    if (backend == Backend::tuned && !Device<Exec>::has_tuned_kernels) continue;
    const Candidates candidates = worth_timing({features, conditions.profile, options, backend});
    std::vector<Timing> timings;
    timings.reserve(candidates.choices.size());
    for (const Choice& choice : candidates.choices) {
      timings.push_back(trials.time(backend, features, choice));
      if (!conditions.has_time()) break;
    }
    for (model::Sample& sample : samples_of(candidates, timings))
      samples.push_back(std::move(sample));
  }
  return samples;
}

/// They keep a reference to `exec`.
template <class Scalar, class Exec>
std::vector<model::Experiment> experiments(const Exec& exec) {
  std::vector<model::Experiment> all;
  all.reserve(experiment_count);
  for (int i = 0; i < experiment_count; ++i) {
    all.push_back({experiment_size(i), [&exec, i](const model::Conditions& conditions) {
                     return run_experiment<Scalar>(exec, recipe_of(i, conditions.size), conditions);
                   }});
  }
  return all;
}

}  // namespace quintet::detail::spmv
