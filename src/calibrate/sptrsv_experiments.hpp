// What calibration solves, and what it makes of the times.
#pragma once

#include <vector>

#include "calibrate/calibration.hpp"
#include "sptrsv/model/work.hpp"

namespace quintet::detail::sptrsv {

enum class Pattern {
  plane,      // a stencil on a 2D grid
  volume,     // on a 3D grid
  window,     // dependencies anywhere among the `reach` rows before
  power_law,  // a few long rows, and dependencies mostly on early ones
  colours,    // `reach` sets of consecutive rows, each independent within itself
};

/// A synthetic lower triangle.
struct Recipe {
  Pattern pattern;
  Index rows;
  int length;   // of a typical row, without the diagonal
  Index reach;  // on a grid, the points along a line
  std::uint64_t seed;
};

inline constexpr int experiment_count = 60;

/// The entries that an experiment would like.
double experiment_size(int experiment);
Recipe recipe_of(int experiment, double entries);

/// Every choice that is not hopeless and that has costs of its own.
std::vector<Choice> worth_timing(const Problem& problem);

/// `timings` are those of the first choices.
std::vector<model::Sample> samples_of(const Problem& problem, const std::vector<Choice>& choices,
                                      const std::vector<model::Timing>& timings,
                                      double level_seconds);

}  // namespace quintet::detail::sptrsv
