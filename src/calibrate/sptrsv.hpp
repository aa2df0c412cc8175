// SpTRSV's part in calibration.
#pragma once

#include "calibrate/sptrsv_inputs.hpp"
#include "primitives/trial.hpp"
#include "sptrsv/analysis.hpp"
#include "sptrsv/checks.hpp"
#include "sptrsv/schedule.hpp"

namespace quintet::detail::sptrsv {

/// Times choices on the lower triangle of one matrix, with one backend.
template <class Exec, class Scalar>
class Trials {
 public:
  Trials(const Exec& exec, Backend backend, const CsrArrays<Scalar, int, int>& A,
         const DeviceProfile& profile)
      : features(features_of(A, Op::none, Diagonal::stored)),
        context_(exec, backend, std::nullopt, nullptr),
        A_(A),
        source_{analyse_rows(exec, A.pattern, false, features)} {
    const Kokkos::Timer timer;
    source_.levels = find_levels(context_, source_.triangle, profile, features);
    level_seconds = timer.seconds();
    const Index rows = A.pattern.rows;
    auto* vectors = context_.template temporary<Scalar>(2 * rows);
    fill(exec, label, 2 * rows, vectors, Scalar(0));
    io_ = {{vectors, rows, 1, 1, rows}, {vectors + rows, rows, 1, 1, rows}};
  }

  model::Timing time(const Choice& choice) const {
    return time_trial(
        context_.exec, context_.backend,
        [&](Context<Exec>& context) { return make_schedule(context, source_, choice, A_); },
        [&](const auto& schedule) {
          require_operands(context_.exec, Op::none, A_, io_);  // as every solve does
          schedule->solve(context_.exec, context_.backend, io_);
        });
  }

  Features features;
  double level_seconds = 0;

 private:
  static constexpr const char* label = "quintet::sptrsv::trial";

  Context<Exec> context_;
  CsrArrays<Scalar, int, int> A_;
  Source<int, int> source_;
  System<Scalar> io_;
};

template <class Scalar, class Exec>
std::vector<model::Sample> run_experiment(const Exec& exec, const Recipe& recipe,
                                          const model::Conditions& conditions) {
  Context<Exec> context(exec, Backend::generic, std::nullopt, nullptr);
  const CsrPattern<int, int> pattern = synthesise(context, recipe);
  // No kernel's time depends on the values, and with a b of zeros none overflows.
  auto* values = context.template temporary<Scalar>(pattern.entries);
  fill(exec, "quintet::sptrsv::trial", pattern.entries, values, Scalar(1));

  std::vector<model::Sample> samples;
  for (const Backend backend : backends_of<Exec>(Family::sptrsv)) {
    const Trials<Exec, Scalar> trials(exec, backend, {pattern, values}, conditions.profile);
    const Problem problem = {trials.features, conditions.profile, backend};
    const std::vector<Choice> choices = worth_timing(problem);
    const auto timings = conditions.time_each(
        choices.size(), [&](std::size_t i) { return trials.time(choices[i]); });
    const auto more = samples_of(problem, choices, timings, trials.level_seconds);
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

}  // namespace quintet::detail::sptrsv
