// BFS's part in calibration.
#pragma once

#include "bfs/checks.hpp"
#include "bfs/searcher.hpp"
#include "calibrate/calibration.hpp"
#include "calibrate/synthetic.hpp"
#include "primitives/trial.hpp"

namespace quintet::detail::bfs {

/// Times each algorithm that is not hopeless, on the search that its plan knows.
template <class Exec>
std::vector<model::Sample> run_experiment(const Exec& exec, const GraphRecipe& recipe,
                                          const model::Conditions& conditions) {
  constexpr double hopeless_ratio = 10;
  Context<Exec> context(exec, Backend::generic, std::nullopt, nullptr);
  const auto A = synthesise(context, recipe);
  Index reached = 0;
  Index levels = 0;
  SearchOperands<int> io = {
      {}, {context.template temporary<int>(A.rows), A.rows, 1, 1, 0}, {}, &reached, &levels};

  std::vector<model::Sample> samples;
  for (const Backend backend : backends_of<Exec>(Family::bfs)) {
    Features features;
    const Problem problem = {features, conditions.profile, backend};
    const auto predicted = [&](BfsAlgorithm algorithm) {
      return model::predict(conditions.profile, count_work(problem, algorithm).call);
    };
    for (const BfsAlgorithm algorithm : bfs_algorithms) {
      if (!samples.empty() && !conditions.has_time()) return samples;
      if (algorithm != BfsAlgorithm::frontier &&
          (predicted(algorithm) > hopeless_ratio * predicted(BfsAlgorithm::frontier) ||
           (has_tiles(algorithm) && features.survey.at(tile_shift).tiles == 0))) {
        continue;
      }
      const Trial trial(exec, backend, [&](Context<Exec>& own) {
        return Searcher<Exec, int, int>(own, A, {.algorithm = algorithm}, conditions.profile);
      });
      features = trial.made.features();
      io.sources.source = trial.made.probed_source();
      const double seconds = seconds_per_call(exec, model::short_batch_seconds, [&] {
        require_operands(exec, A, io);  // as every search does
        trial.made.run(exec, io);
      });
      const model::Candidate work = count_work(problem, algorithm);
      samples.push_back({work.call, seconds, 1, false});
      if (work.setup.empty()) continue;
      samples.push_back({work.setup, trial.setup_seconds, model::setup_weight, false});
    }
  }
  return samples;
}

/// They keep a reference to `exec`.
template <class Exec>
std::vector<model::Experiment> experiments(const Exec& exec) {
  constexpr int wide = 24;
  constexpr int narrow = 5;
  return model::list_experiments(
      wide + narrow, graph_size, [&exec](int i, const model::Conditions& conditions) {
        return run_experiment(
            exec, i < wide ? graph_recipe(i, conditions.size) : narrow_graph_recipe(i), conditions);
      });
}

}  // namespace quintet::detail::bfs
