// SpMSpV's part in calibration.
#pragma once

#include <vector>

#include "calibrate/calibration.hpp"
#include "calibrate/synthetic.hpp"
#include "spmspv/timing.hpp"

namespace quintet::detail::spmspv {

/// Times pull and push on a few kinds of x. The tile kernels have no fitted costs.
template <class Scalar, class Exec>
std::vector<model::Sample> run_experiment(const Exec& exec, int experiment,
                                          const model::Conditions& conditions) {
  Context<Exec> context(exec, Backend::generic, std::nullopt, nullptr);
  const auto pattern = synthesise(context, graph_recipe(experiment, conditions.size));
  auto* ones = context.template temporary<Scalar>(pattern.entries);
  fill(exec, "quintet::spmspv::trial", pattern.entries, ones, Scalar(1));
  const CsrArrays<Scalar, int, int> A = {pattern, ones};
  const Features features = find_features(context, Op::none, pattern, sizeof(Scalar), false);
  const double density = model::spread(experiment, 0.559017, 0.03, 0.9);
  const auto size_for = [&](double share) {
    return max(static_cast<Index>(share * model::real(pattern.cols)), Index{1});
  };
  const std::vector<TimedVector> vectors = {{size_for(density / 2000)},
                                            {size_for(density / 30)},
                                            {size_for(density)},
                                            {size_for(density), Indices::clustered},
                                            {size_for(1)}};

  std::vector<model::Sample> samples;
  for (const Backend backend : backends_of<Exec>(Family::spmspv)) {
    const Problem problem = {features, conditions.profile, backend};
    for (const Method method : {Method{SpmspvAlgorithm::pull}, Method{SpmspvAlgorithm::push}}) {
      if (!samples.empty() && !conditions.has_time()) return samples;
      const MethodTimes times =
          time_method(exec, Op::none, A, SpmspvOptions{}, problem, method, vectors);
      for (std::size_t i = 0; i < vectors.size(); ++i) {
        const auto [size, indices] = vectors[i];
        samples.push_back(
            {count_work(problem, method, size, indices).call, times.seconds[i], 1, false});
      }
      if (auto setup = count_work(problem, method, 1).setup; !setup.empty()) {
        samples.push_back({setup, times.setup_seconds, model::setup_weight, false});
      }
    }
  }
  return samples;
}

/// They keep a reference to `exec`.
template <class Scalar, class Exec>
std::vector<model::Experiment> experiments(const Exec& exec) {
  constexpr int count = 24;
  return model::list_experiments(count, graph_size,
                                 [&exec](int i, const model::Conditions& conditions) {
                                   return run_experiment<Scalar>(exec, i, conditions);
                                 });
}

}  // namespace quintet::detail::spmspv
