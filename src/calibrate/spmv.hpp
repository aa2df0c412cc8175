// SpMV's part in calibration.
#pragma once

#include <vector>

#include "calibrate/calibration.hpp"
#include "calibrate/spmv_inputs.hpp"
#include "spmv/trial.hpp"

namespace quintet::detail::spmv {

template <class Scalar, class Exec>
std::vector<model::Sample> run_experiment(const Exec& exec, const Recipe& recipe,
                                          const model::Conditions& conditions) {
  Context<Exec> context(exec, resolve_backend<Exec>(Family::spmv, Backend::automatic), std::nullopt,
                        nullptr);
  const CsrPattern<int, int> pattern = synthesise(context, recipe);
  // No kernel's time depends on the values.
  auto* values = context.template temporary<Scalar>(pattern.entries);
  fill(exec, "quintet::spmv::trial", pattern.entries, values, Scalar(0));
  const CsrArrays<Scalar, int, int> A = {pattern, values};

  const SpmvOptions options;
  Features features = assumed_features(A);
  analyse(context, pattern, options.sort_window, features);
  for (const bool sorted : {false, true}) analyse_slicing(context, pattern, sorted, features);

  const Trials trials(context, A);
  std::vector<model::Sample> samples;
  for (const Backend backend : backends_of<Exec>(Family::spmv)) {
    const Candidates candidates = worth_timing({features, conditions.profile, options, backend});
    const auto timings = conditions.time_each(candidates.choices.size(), [&](std::size_t i) {
      return trials.time(backend, features, candidates.choices[i]);
    });
    const auto more = model::samples_of(candidates.work, timings);
    samples.insert(samples.end(), more.begin(), more.end());
  }
  return samples;
}

/// They keep a reference to `exec`.
template <class Scalar, class Exec>
std::vector<model::Experiment> experiments(const Exec& exec) {
  return model::list_experiments(
      experiment_count, experiment_size, [&exec](int i, const model::Conditions& conditions) {
        return run_experiment<Scalar>(exec, recipe_of(i, conditions.size), conditions);
      });
}

}  // namespace quintet::detail::spmv
