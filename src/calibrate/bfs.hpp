// BFS's part in calibration.
#pragma once

#include "bfs/timing.hpp"
#include "calibrate/calibration.hpp"
#include "calibrate/synthetic.hpp"

namespace quintet::detail::bfs {

/// Times each algorithm that is not hopeless, on a plan's probing search.
template <class Exec>
std::vector<model::Sample> run_experiment(const Exec& exec, const GraphRecipe& recipe,
                                          const model::Conditions& conditions) {
  constexpr double hopeless_ratio = 10;
  Context<Exec> context(exec, Backend::generic, std::nullopt, nullptr);
  const auto A = synthesise(context, recipe);
  std::vector<model::Sample> samples;
  bool is_first = true;
  const auto is_wanted = [&](const Problem& problem, BfsAlgorithm algorithm) {
    const auto predicted = [&](BfsAlgorithm one) {
      return model::predict(conditions.profile, count_work(problem, one).call);
    };
    if (std::exchange(is_first, false)) return true;
    return conditions.has_time() &&
           predicted(algorithm) <= hopeless_ratio * predicted(BfsAlgorithm::frontier) &&
           (!traits_of(algorithm).has_tiles || problem.features.tiles.at(tile_shift).tiles > 0);
  };
  for (const Backend backend : backends_of<Exec>(Family::bfs)) {
    if (!is_first && !conditions.has_time()) break;
    for (const auto& [work, timing] : time_searches(exec, backend, A, conditions.profile,
                                                    model::short_batch_seconds, is_wanted)) {
      samples.push_back({work.call, timing.seconds, 1, false});
      if (work.setup.empty()) continue;
      samples.push_back({work.setup, timing.setup_seconds, model::setup_weight, false});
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
