// SpGEMM's part in calibration.
#pragma once

#include "calibrate/spgemm_experiments.hpp"
#include "calibrate/synthetic.hpp"
#include "primitives/trial.hpp"
#include "spgemm/analysis.hpp"
#include "spgemm/launches.hpp"
#include "spgemm/model/work.hpp"

namespace quintet::detail::spgemm {

/// Times launches on the bins of A * A, with one backend.
template <class Exec, class Scalar>
class Trials {
 public:
  Trials(const Exec& exec, Backend backend, const CsrArrays<Scalar, int, int>& A,
         const model::Conditions& conditions)
      : conditions_(conditions),
        context_(exec, backend, std::nullopt, nullptr),
        factors_{A, A},
        options_{.backend = backend, .profile = conditions.profile},
        problem_(Rows::make_problem(exec, factors_.patterns(), sizeof(Scalar), options_)) {}

  std::vector<model::Sample> run() {
    const Index rows = problem_.A.rows;
    auto* offsets = context_.template temporary<int>(rows + 1);
    auto* sizes = context_.template temporary<int>(rows);
    Rows analysis(context_, problem_, factors_.patterns(), 0);
    time_bins(Phase::symbolic, analysis, [&](const Launches& launches) {
      auto job = analysis.symbolic_job(launches);
      job.sizes = sizes;  // so that the bounds stay
      return job;
    });

    const Index entries = analysis.count();
    analysis.finish(0, {offsets, false});
    Job<Scalar, int, int> numeric = {
        .factors = factors_, .band = problem_.band, .shape = {}, .offsets = {offsets, false}};
    numeric.columns = context_.template temporary<int>(entries);
    numeric.values = context_.template temporary<Scalar>(entries);
    const auto numeric_job = [&](const Launches& launches) {
      numeric.order = analysis.order_for(launches);
      numeric.tables = context_.template temporary<std::byte>(table_bytes_of(launches));
      return numeric;
    };
    time_bins(Phase::numeric, analysis, numeric_job);
    if (problem_.machine.is_tuned()) {
      numeric.writes_columns = false;  // the same bins have just been filled
      time_bins(Phase::numeric_reuse, analysis, numeric_job);
    }
    time_analysis(offsets);
    return samples_;
  }

 private:
  using Rows = Symbolic<Exec, int, int>;
  static constexpr double batch_seconds = model::short_batch_seconds;

  template <class JobFor>
  void time_bins(Phase phase, const Rows& analysis, const JobFor& job_for) {
    for (const Launches& launches : worth_timing(problem_, phase, analysis.bins())) {
      if (!conditions_.has_time()) return;
      const auto job = job_for(launches);
      const auto timings = conditions_.time_each(launches.size(), [&](std::size_t i) {
        const auto call = [&] {
          run_launches(context_.exec, context_.backend, {launches[i]}, job);
        };
        return model::Timing{seconds_per_call(context_.exec, batch_seconds, call), 0};
      });
      const auto more = samples_of(problem_, phase, launches, timings);
      samples_.insert(samples_.end(), more.begin(), more.end());
    }
  }

  void time_analysis(int* offsets) {
    const Workspace workspace;
    const double seconds = seconds_per_call(context_.exec, batch_seconds, [&] {
      Context<Exec> context(context_.exec, context_.backend, workspace, nullptr);
      Problem problem = problem_;
      problem.is_inspected = false;
      Rows analysis(context, problem, factors_.patterns(), 0);
      analysis.histogram();
      analysis.finish(0, {offsets, false});
    });
    samples_.push_back({{count_analysis(problem_)}, seconds, 1, false});
  }

  const model::Conditions& conditions_;
  Context<Exec> context_;
  Factors<Scalar, int, int> factors_;
  SpgemmOptions options_;
  Problem problem_;
  std::vector<model::Sample> samples_;
};

template <class Scalar, class Exec>
std::vector<model::Sample> run_experiment(const Exec& exec, const GraphRecipe& recipe,
                                          const model::Conditions& conditions) {
  Context<Exec> context(exec, Backend::generic, std::nullopt, nullptr);
  const CsrPattern<int, int> pattern = synthesise(context, recipe);
  auto* values = context.template temporary<Scalar>(pattern.entries);
  fill(exec, "quintet::spgemm::trial", pattern.entries, values, Scalar(1));

  std::vector<model::Sample> samples;
  for (const Backend backend : backends_of<Exec>(Family::spgemm)) {
    const auto more = Trials<Exec, Scalar>(exec, backend, {pattern, values}, conditions).run();
    samples.insert(samples.end(), more.begin(), more.end());
  }
  return samples;
}

/// They keep a reference to `exec`.
template <class Scalar, class Exec>
std::vector<model::Experiment> experiments(const Exec& exec) {
  return model::list_experiments(
      experiment_count, is_host<Exec> ? cpu_experiment_size : gpu_experiment_size,
      [&exec](int i, const model::Conditions& conditions) {
        return run_experiment<Scalar>(exec, recipe_of(i, conditions.size), conditions);
      });
}

}  // namespace quintet::detail::spgemm
