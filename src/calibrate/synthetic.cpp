#include "calibrate/synthetic.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "calibrate/calibration.hpp"
#include "instances.hpp"
#include "model/counting.hpp"

namespace quintet::detail {
namespace {

struct RowMaker {
  GraphRecipe recipe;

  KOKKOS_FUNCTION Index draws(Index row) const {
    if (recipe.pattern == GraphPattern::stencil) return recipe.length;
    if (recipe.pattern == GraphPattern::mesh) return Index{2} * recipe.length;
    if (recipe.pattern == GraphPattern::window)
      return recipe.length - recipe.length / 4 + draw(recipe.seed, row, recipe.length / 2 + 1);
    // As in R-MAT, each bit that is clear in a row's number makes it longer.
    double length = recipe.length;
    for (Index bit = 1; bit < recipe.rows; bit *= 2) length *= (row & bit) == 0 ? 1.5 : 0.5;
    return min(static_cast<Index>(length), recipe.rows);
  }

  KOKKOS_FUNCTION Index in_box(Index row, Index j, Index count, Index stride) const {
    const Index side = 2 + count / 20;
    const Index n = recipe.reach;
    return row + stride * (j % side + j / side % 3 * n + (j / side / 3 - 1) * n * n);
  }

  /// Rises with `j`, or is negative for none.
  KOKKOS_FUNCTION Index column(Index row, Index j, Index count) const {
    const std::uint64_t stream = mix(recipe.seed, static_cast<std::uint64_t>(row));
    if (recipe.pattern == GraphPattern::stencil) return in_box(row, j, count, 1);
    if (recipe.pattern == GraphPattern::mesh) {
      const bool is_kept = draw(stream, j, 16) < 5 + draw(recipe.seed, row, 7);
      return is_kept ? in_box(row, j, count, 5) : -1;
    }
    constexpr Index grain = 1 << 20;
    double fraction = static_cast<double>(j * grain + draw(stream, j, grain)) /
                      static_cast<double>(count * grain);
    if (recipe.pattern == GraphPattern::window) {
      const Index first = max(min(row - recipe.reach / 2, recipe.rows - recipe.reach), Index{0});
      return first + static_cast<Index>(fraction * static_cast<double>(recipe.reach));
    }
    Index col = 0;
    for (Index bit = 1; bit < recipe.rows; bit *= 2) {
      const bool is_set = fraction >= 0.75;
      fraction = is_set ? (fraction - 0.75) * 4 : fraction / 0.75;
      col = 2 * col + (is_set ? 1 : 0);
    }
    return col;
  }

  template <class Take>
  KOKKOS_FUNCTION void operator()(Index row, const Take& take) const {
    const Index count = draws(row);
    Index last = -1;
    for (Index j = 0; j < count; ++j) {
      const Index col = column(row, j, count);
      if (col <= last || col >= recipe.rows) continue;
      take(col);
      last = col;
    }
  }
};

}  // namespace

// Each pattern takes every fourth experiment, so four times this stride must fill the range too.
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

template <class Exec>
CsrPattern<int, int> synthesise(Context<Exec>& context, const GraphRecipe& recipe) {
  return make_pattern(context, recipe.rows, recipe.rows, RowMaker{recipe});
}

#define QUINTET_INSTANTIATE(Exec) \
  template CsrPattern<int, int> synthesise(Context<Exec>&, const GraphRecipe&);
QUINTET_FOR_SPACE(QUINTET_INSTANTIATE)

}  // namespace quintet::detail
