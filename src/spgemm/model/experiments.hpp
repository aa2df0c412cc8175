// What calibration multiplies, and which launches it times.
#pragma once

#include <vector>

#include "model/calibration.hpp"
#include "spgemm/model/problem.hpp"

namespace quintet::detail::spgemm {

enum class Pattern {
  stencil,    // a box on a grid with `reach` points along a line
  window,     // columns anywhere within `reach` of the diagonal
  power_law,  // a few long rows, and columns that mostly name those
};

/// A synthetic square matrix with strictly sorted rows, which is multiplied by itself.
struct Recipe {
  Pattern pattern;
  Index rows;
  int length;  // of a typical row
  Index reach;
  std::uint64_t seed;
};

inline constexpr int experiment_count = 48;

/// The products that an experiment would like.
double gpu_experiment_size(int experiment);
double cpu_experiment_size(int experiment);
Recipe recipe_of(int experiment, double products);

/// For a few of the bins, the launches on that bin alone that are not hopeless.
std::vector<Launches> worth_timing(const Problem& problem, Pass pass, const Bins& bins);

/// `timings` are those of the first launches.
std::vector<model::Sample> samples_of(const Problem& problem, Pass pass, const Launches& launches,
                                      const std::vector<model::Timing>& timings);

}  // namespace quintet::detail::spgemm
