#include "calibrate/spmv.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "calibrate/synthetic.hpp"
#include "instances.hpp"
#include "primitives/hash.hpp"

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

using model::spread;

double experiment_size(int experiment) { return spread(experiment, 0.381966, 0x1p16, 0x1.4p25); }

Recipe recipe_of(int experiment, double entries) {
  constexpr std::array lengths = {RowLengths::equal, RowLengths::power_law,
                                  RowLengths::nearly_equal, RowLengths::uneven,
                                  RowLengths::few_long};
  constexpr int column_kinds = 4;  // shares no factor with the above, so that all pairs occur
  constexpr int long_rows_period = 7;
  const auto seed = mix(0, static_cast<std::uint64_t>(experiment));
  const double longest_mean = experiment % long_rows_period == long_rows_period - 1 ? 600 : 48;
  const auto mean_length = static_cast<int>(spread(experiment + 1, 0.414214, 3, longest_mean));
  const Index rows = std::max(static_cast<Index>(entries) / mean_length, Index{1});

  Recipe recipe = {.rows = rows,
                   .cols = std::max(rows, Index{4} * mean_length),
                   .mean_length = mean_length,
                   .lengths = lengths[experiment % lengths.size()],
                   .run = 1,
                   .reach = 0,
                   .is_stencil = false,
                   .seed = seed};
  const auto band = [&](double least, double most) {
    const auto width = static_cast<Index>(spread(experiment, 0.732051, least, most));
    return std::clamp(width, Index{4} * mean_length, recipe.cols);
  };
  switch (experiment % column_kinds) {
    case 0:
      recipe.is_stencil = true;
      recipe.run = 3;
      recipe.reach = band(1e3, 1e5);
      break;
    case 1:
      recipe.reach = band(1e2, 1e4);
      break;
    case 2:
      recipe.run = 1 + static_cast<int>(seed % 4);
      recipe.reach = band(1e3, 1e6);
      break;
    default:
      // Scattered, over an x of up to many times the cache.
      recipe.cols =
          std::max(recipe.cols, static_cast<Index>(entries / spread(experiment, 0.236068, 2, 16)));
      recipe.reach = recipe.cols;
  }
  return recipe;
}

Candidates worth_timing(const Problem& problem) {
  constexpr double hopeless_ratio = 6;
  constexpr int most_padding = 40;  // bytes held for each entry
  Candidates all = list_candidates(problem);
  if (problem.is_gpu()) {
    // A block size for each matrix, since all of them would double the time.
    const std::vector<int> sizes = block_sizes(problem, SpmvAlgorithm::partitioned);
    const int block_threads = sizes[mix(0, problem.features.entries) % sizes.size()];
    for (const Setting& setting : part_settings(problem, true, block_threads)) {
      add_candidate(all, problem,
                    {{.algorithm = SpmvAlgorithm::partitioned,
                      .one_launch = true,
                      .block_threads = block_threads},
                     {{0, problem.features.rows, setting}}});
    }
  }

  const Index bytes = most_padding * problem.features.entries + (1 << 20);
  const model::Ranking ranking =
      model::rank(problem.profile, all.costs, {.calls = 1'000'000, .memory_limit = bytes});
  Candidates kept;
  for (const auto& [index, prediction] : ranking) {
    if (prediction.fits_memory &&
        prediction.seconds <= hopeless_ratio * ranking.front().prediction.seconds) {
      kept.add(all.choices[index], all.costs[index]);
    }
  }
  return kept;
}

}  // namespace quintet::detail::spmv
