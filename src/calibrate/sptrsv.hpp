// SpTRSV's part in calibration: synthetic lower triangles, and the choices that are timed on them.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "calibrate/calibration.hpp"
#include "calibrate/synthetic.hpp"
#include "primitives/hash.hpp"
#include "sptrsv/trials.hpp"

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
inline double experiment_size(int experiment) {
  return model::spread(experiment, 0.381966, 0x1p15, 0x1p25);
}

inline Recipe recipe_of(int experiment, double entries) {
  using model::spread;
  constexpr int patterns = 5;
  const auto pattern = static_cast<Pattern>(experiment % patterns);
  const double shortest = pattern == Pattern::volume ? 3 : 2;
  const double longest = pattern == Pattern::plane ? 12 : 40;
  const auto length = static_cast<int>(spread(experiment, 0.414214, shortest, longest));
  const double rows = std::max(entries / (length + 1), 512.0);
  double reach = 0;
  if (pattern == Pattern::plane) reach = std::sqrt(rows);
  if (pattern == Pattern::volume) reach = std::cbrt(rows);
  if (pattern == Pattern::window) reach = rows / spread(experiment, 0.732051, 1, 100);
  if (pattern == Pattern::colours) reach = spread(experiment, 0.732051, 2, 40);
  return {pattern, static_cast<Index>(rows), length, static_cast<Index>(reach),
          mix(1, static_cast<std::uint64_t>(experiment))};
}

/// A stencil's `j`th neighbour: one back along each axis, and then further along the line or, in a
/// volume, on the lines beside. The point itself stands in for one beyond the edge.
KOKKOS_INLINE_FUNCTION Index neighbour(const Recipe& recipe, Index row, Index j) {
  const Index n = recipe.reach;
  const Index axes = recipe.pattern == Pattern::volume ? 3 : 2;
  const Index ring = j / axes;
  const Index axis = j % axes;
  const Index dx = axis == 0 ? -1 - ring : ring % 3 - (ring % 3 == 2 ? 3 : 0);
  const Index dy = axis == 1 ? -1 : axis == 2 ? -(ring / 3) : 0;
  const Index x = row % n + dx;
  const Index y = (axes == 3 ? row / n % n : row / n) + dy;
  const Index col = row + dx + dy * n - (axis == 2 ? n * n : 0);
  return x < 0 || x >= n || y < 0 || col < 0 ? row : col;
}

/// For make_pattern. Each row ends with its diagonal entry.
struct RowMaker {
  Recipe recipe;

  KOKKOS_FUNCTION Index draws(Index row) const {
    constexpr Index length_classes = 1024;
    if (recipe.pattern == Pattern::window) return 1 + draw(recipe.seed, row, 2 * recipe.length - 1);
    if (recipe.pattern != Pattern::power_law) return recipe.length;
    return min(row,
               recipe.length * length_classes / 8 / (1 + draw(recipe.seed, row, length_classes)));
  }

  /// The row itself where there is none.
  KOKKOS_FUNCTION Index dependency(Index row, Index j) const {
    const std::uint64_t stream = mix(recipe.seed, static_cast<std::uint64_t>(row));
    switch (recipe.pattern) {
      case Pattern::window:
        return row == 0 ? row : row - 1 - draw(stream, j, min(recipe.reach, row));
      case Pattern::power_law:
        return draw(stream, j, 1 + draw(~stream, j, row));
      case Pattern::colours: {
        const Index colour_rows = ceil_div(recipe.rows, recipe.reach);
        const Index colour = row / colour_rows;
        return colour == 0 ? row
                           : (colour - 1 - j % colour) * colour_rows + (row + j) % colour_rows;
      }
      default:
        return neighbour(recipe, row, draws(row) - 1 - j);
    }
  }

  template <class Take>
  KOKKOS_FUNCTION void operator()(Index row, const Take& take) const {
    const Index count = draws(row);
    for (Index j = 0; j < count; ++j) {
      if (const Index col = dependency(row, j); col != row) take(col);
    }
    take(row);
  }
};

/// Every choice that is not hopeless and that has costs of its own.
inline std::vector<Choice> worth_timing(const Problem& problem) {
  constexpr double hopeless_ratio = 8;
  std::vector<Choice> choices = list_choices(problem, {});
  const auto seconds = [&](const Choice& choice) {
    return model::predict(problem.profile, count_work(problem, choice).call);
  };
  double best = seconds(choices.front());
  for (const Choice& choice : choices) best = std::min(best, seconds(choice));
  std::erase_if(choices, [&](const Choice& choice) {
    if (seconds(choice) <= best) return false;
    return !has_own_costs(problem, choice.algorithm) || seconds(choice) > hopeless_ratio * best;
  });
  return choices;
}

/// `timings` are those of the first choices.
inline std::vector<model::Sample> samples_of(const Problem& problem,
                                             const std::vector<Choice>& choices,
                                             const std::vector<model::Timing>& timings,
                                             double level_seconds) {
  std::vector<model::Candidate> candidates;
  candidates.reserve(choices.size());
  for (const Choice& choice : choices) candidates.push_back(count_work(problem, choice));
  std::vector<model::Sample> samples = model::samples_of(candidates, timings);
  samples.push_back({{count_level_finding(problem)}, level_seconds, model::setup_weight});
  // A solve mostly waits, which says little about the device's memory.
  for (model::Sample& sample : samples) sample.settles_device = false;
  return samples;
}

template <class Scalar, class Exec>
std::vector<model::Sample> run_experiment(const Exec& exec, const Recipe& recipe,
                                          const model::Conditions& conditions) {
  Context<Exec> inputs(exec, Backend::generic, std::nullopt, nullptr);
  const CsrPattern<int, int> pattern =
      make_pattern(inputs, recipe.rows, recipe.rows, RowMaker{recipe});
  // No kernel's time depends on the values.
  auto* values = inputs.template temporary<Scalar>(pattern.entries);
  fill(exec, "quintet::sptrsv::trial", pattern.entries, values, Scalar(1));
  const CsrArrays<Scalar, int, int> A = {pattern, values};

  std::vector<model::Sample> samples;
  for (const Backend backend : backends_of<Exec>(Family::sptrsv)) {
    Context<Exec> context(exec, backend, std::nullopt, nullptr);
    auto analysis = analyse(context, pattern, Op::none, Triangle::lower,
                            features_of<Scalar>(A, Op::none, Diagonal::stored));
    const Kokkos::Timer timer;
    add_levels(context, analysis, conditions.profile);
    const double level_seconds = timer.seconds();
    const Trials<Exec, Scalar, int, int> trials(context, A);
    const Problem problem = {analysis.features, conditions.profile, backend};
    const std::vector<Choice> choices = worth_timing(problem);
    const auto timings = conditions.time_each(
        choices.size(), [&](std::size_t i) { return trials.time(analysis, choices[i]); });
    const auto more = samples_of(problem, choices, timings, level_seconds);
    samples.insert(samples.end(), more.begin(), more.end());
  }
  return samples;
}

}  // namespace quintet::detail::sptrsv
