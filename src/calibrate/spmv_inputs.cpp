#include "calibrate/spmv_inputs.hpp"

#include "calibrate/synthetic.hpp"
#include "instances.hpp"

namespace quintet::detail::spmv {
namespace {

KOKKOS_INLINE_FUNCTION Index length_of(const Recipe& recipe, Index row) {
  constexpr Index long_rows = 6;
  const Index mean = recipe.mean_length;
  switch (recipe.lengths) {
    case RowLengths::equal:
      return mean;
    case RowLengths::nearly_equal:
      return draw(recipe.seed, row, 8) == 0 ? mean - 1 - draw(~recipe.seed, row, mean / 2) : mean;
    case RowLengths::uneven:
      return mean / 2 + draw(recipe.seed, row, mean + 1);
    case RowLengths::power_law: {
      // The fraction of the rows that are longer than n falls as 1 / n, down to one in `ranks`.
      const Index ranks = Index{64} << recipe.seed % 7;
      return 1 + mean * ranks / 8 / (1 + draw(recipe.seed, row, ranks));
    }
    default:
      return row % ceil_div(recipe.rows, long_rows) == 0 ? mean + recipe.rows * mean / 40 : mean;
  }
}

/// Each of a row's runs lies in its own stretch of the band, so the columns are roughly sorted.
KOKKOS_INLINE_FUNCTION Index column_of(const Recipe& recipe, Index row, Index length, Index slot) {
  const Index run = slot / recipe.run;
  const Index runs =
      ceil_div(recipe.is_stencil ? max<Index>(length, recipe.mean_length) : length, recipe.run);
  const Index stretch = max(recipe.reach / runs, Index{recipe.run});
  const std::uint64_t stream =
      recipe.is_stencil ? recipe.seed : mix(recipe.seed, static_cast<std::uint64_t>(row));
  const Index first = recipe.reach == recipe.cols && !recipe.is_stencil ? 0 : row;
  return (first + run * stretch + draw(stream, run, stretch - recipe.run + 1) + slot % recipe.run) %
         recipe.cols;
}

struct RowMaker {
  Recipe recipe;

  template <class Take>
  KOKKOS_FUNCTION void operator()(Index row, const Take& take) const {
    const Index length = length_of(recipe, row);
    for (Index slot = 0; slot < length; ++slot) take(column_of(recipe, row, length, slot));
  }
};

}  // namespace

template <class Exec>
CsrPattern<int, int> synthesise(Context<Exec>& context, const Recipe& recipe) {
  return make_pattern(context, recipe.rows, recipe.cols, RowMaker{recipe});
}

#define QUINTET_INSTANTIATE(Exec) \
  template CsrPattern<int, int> synthesise(Context<Exec>&, const Recipe&);
QUINTET_FOR_SPACE(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::spmv
