// SpMSpV's part in calibration.
#pragma once

#include <array>

#include "calibrate/synthetic.hpp"
#include "primitives/trial.hpp"
#include "spmspv/checks.hpp"
#include "spmspv/product.hpp"

namespace quintet::detail::spmspv {

/// Times the plain algorithms, and those on tiles of one width, each on a few sizes of x.
template <class Scalar, class Exec>
std::vector<model::Sample> run_experiment(const Exec& exec, int experiment,
                                          const model::Conditions& conditions) {
  constexpr const char* label = "quintet::spmspv::trial";
  Context<Exec> context(exec, Backend::generic, std::nullopt, nullptr);
  const auto pattern = synthesise(context, graph_recipe(experiment, conditions.size));
  const Index n = pattern.rows;
  auto* ones = context.template temporary<Scalar>(max(pattern.entries, n));
  fill(exec, label, max(pattern.entries, n), ones, Scalar(1));
  const CsrArrays<Scalar, int, int> A = {pattern, ones};
  auto* indices = context.template temporary<int>(n);
  const SparseArray<Scalar, int> y = {n, n, context.template temporary<int>(n),
                                      context.template temporary<Scalar>(n)};
  const double density = model::spread(experiment, 0.559017, 0.03, 0.9);
  const std::array densities = {density / 2000, density / 30, density, 1.0};

  std::vector<model::Sample> samples;
  SpmspvOptions options = {.tile_width = 1 << (least_tile_shift + experiment % 3)};
  const std::vector<Choice> choices = list_choices(options);
  for (const Backend backend : backends_of<Exec>(Family::spmspv)) {
    for (const Choice& choice : choices) {
      if (!samples.empty() && !conditions.has_time()) return samples;
      options.algorithm = choice.algorithm;
      const Trial trial(exec, backend, [&](Context<Exec>& own) {
        return Product<Exec, Scalar, int, int>(own, Op::none, A, options, conditions.profile);
      });
      const Problem problem = {trial.made.features(), conditions.profile, backend};
      for (const double share : densities) {
        const Index size = max(static_cast<Index>(share * model::real(n)), Index{1});
        for_each(
            exec, label, size,
            KOKKOS_LAMBDA(Index i) { indices[i] = static_cast<int>(sample_position(i, size, n)); });
        Index y_size = 0;
        const SparseOperands<Scalar, int> io = {{n, size, indices, ones}, y, {}, &y_size};
        // A short batch's last wait would add a twentieth to the smallest products.
        const double seconds = seconds_per_call(exec, model::trial_batch_seconds, [&] {
          require_operands(exec, Op::none, A, io);  // as every product does
          trial.made.apply(exec, io);
        });
        samples.push_back({count_work(problem, choice, size).call, seconds, 1, false});
      }
      if (auto setup = count_work(problem, choice, 1).setup; !setup.empty()) {
        samples.push_back({setup, trial.setup_seconds, model::setup_weight, false});
      }
      // Scattered entries fill no tiles.
      if (choice.algorithm == SpmspvAlgorithm::push &&
          problem.features.survey.at(choices.back().shift).tiles == 0) {
        break;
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
