#include "calibrate/graph_recipe.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "calibrate/calibration.hpp"
#include "model/counting.hpp"
#include "primitives/hash.hpp"

namespace quintet::detail {

// Each kind takes every fourth experiment, so it is four times a stride that must fill its range.
double graph_size(int experiment) { return model::spread(experiment, 0.404508, 0x1p16, 0x1p26); }

GraphRecipe graph_recipe(int experiment, double entries) {
  using enum GraphPattern;
  using model::spread;
  const std::uint64_t seed = mix(3, static_cast<std::uint64_t>(experiment));
  const int kind = experiment % 4;
  // A shorter stencil reaches only one way, and a search of it would soon end.
  const auto length = static_cast<int>(spread(experiment, 0.433013, kind == 0 ? 14 : 4, 60));
  const auto rows = static_cast<Index>(std::max(entries / length, 512.0));
  if (kind == 0) return {stencil, rows, length, static_cast<Index>(std::cbrt(rows)), seed};
  if (kind == 1) {
    // A search of a band takes about rows / reach levels.
    const auto reach =
        static_cast<Index>(model::real(rows) / spread(experiment, 0.353553, 30, 600));
    return {window, rows, length, std::clamp<Index>(reach, 2 * Index{length}, rows), seed};
  }
  if (kind == 2) return {window, rows, length, rows, seed};
  return {power_law, static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(rows))), length,
          0, seed};
}

GraphRecipe narrow_graph_recipe(int experiment) {
  constexpr Index levels = 200;
  const auto length = static_cast<int>(model::spread(experiment, 0.414214, 4, 10));
  const auto reach = static_cast<Index>(model::spread(experiment, 0.302776, 200, 2400) / length);
  return {GraphPattern::window, levels * reach, length, reach,
          mix(4, static_cast<std::uint64_t>(experiment))};
}

}  // namespace quintet::detail
