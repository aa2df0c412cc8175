// What calibration multiplies, and which launches it times.
#pragma once

#include <vector>

#include "calibrate/calibration.hpp"
#include "calibrate/graph_recipe.hpp"
#include "spgemm/model/problem.hpp"

namespace quintet::detail::spgemm {

inline constexpr int experiment_count = 50;

/// The products that an experiment would like.
double gpu_experiment_size(int experiment);
double cpu_experiment_size(int experiment);
/// Its matrix is multiplied by itself.
GraphRecipe recipe_of(int experiment, double products);

/// For a few of the bins, the launches on that bin alone that are not hopeless.
std::vector<Launches> worth_timing(const Problem& problem, Phase phase, const Bins& bins);

/// `timings` are those of the first launches.
std::vector<model::Sample> samples_of(const Problem& problem, Phase phase, const Launches& launches,
                                      const std::vector<model::Timing>& timings);

}  // namespace quintet::detail::spgemm
