#include "calibrate/sptrsv_inputs.hpp"

#include "calibrate/synthetic.hpp"
#include "instances.hpp"

namespace quintet::detail::sptrsv {
namespace {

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

struct RowMaker {
  Recipe recipe;

  KOKKOS_FUNCTION Index draws(Index row) const {
    constexpr Index ranks = 1024;
    if (recipe.pattern == Pattern::window) return 1 + draw(recipe.seed, row, 2 * recipe.length - 1);
    if (recipe.pattern != Pattern::power_law) return recipe.length;
    return min(row, recipe.length * ranks / 8 / (1 + draw(recipe.seed, row, ranks)));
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

}  // namespace

template <class Exec>
CsrPattern<int, int> synthesise(Context<Exec>& context, const Recipe& recipe) {
  return make_pattern(context, recipe.rows, recipe.rows, RowMaker{recipe});
}

#define QUINTET_INSTANTIATE(Exec) \
  template CsrPattern<int, int> synthesise(Context<Exec>&, const Recipe&);
QUINTET_FOR_SPACE(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::sptrsv
