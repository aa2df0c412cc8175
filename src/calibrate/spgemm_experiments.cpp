#include "calibrate/spgemm_experiments.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "primitives/hash.hpp"
#include "spgemm/model/search.hpp"
#include "spgemm/model/work.hpp"

namespace quintet::detail::spgemm {

double gpu_experiment_size(int experiment) {
  // With this stride the short stencils, which are every tenth, come in all sizes too.
  return model::spread(experiment, 0.324718, 0x1p18, 0x1p26);
}

// Far fewer rows keep a CPU busy, and its slower accumulators take 20 ns a product.
double cpu_experiment_size(int experiment) { return gpu_experiment_size(experiment) / 16; }

GraphRecipe recipe_of(int experiment, double products) {
  constexpr std::array patterns = {GraphPattern::stencil, GraphPattern::window,
                                   GraphPattern::power_law, GraphPattern::mesh,
                                   GraphPattern::window};
  const GraphPattern pattern = patterns[experiment % patterns.size()];
  // Every other stencil is short enough for one thread to merge.
  const double longest = pattern == GraphPattern::power_law ? 16
                         : pattern == GraphPattern::mesh    ? 40
                         : experiment % 10 == 0             ? 9
                                                            : 90;
  const auto length = static_cast<int>(model::spread(experiment, 0.414214, 3, longest));
  // The long rows of a power law are named most often.
  const double row_products = length * length * (pattern == GraphPattern::power_law ? 16 : 1);
  const double rows = std::max(products / row_products, 4.0 * length + 64);
  const double reach = pattern == GraphPattern::stencil || pattern == GraphPattern::mesh
                           ? std::max(std::cbrt(rows), 8.0)
                           : model::spread(experiment, 0.732051, 2 * length, 8 * rows);
  return {pattern, static_cast<Index>(rows), length, static_cast<Index>(std::min(reach, rows)),
          mix(2, static_cast<std::uint64_t>(experiment))};
}

std::vector<Launches> worth_timing(const Problem& problem, Phase phase, const Bins& bins) {
  constexpr double hopeless_ratio = 4;
  const auto by_products = [](const RowStats& a, const RowStats& b) {
    return a.products.sum < b.products.sum;
  };
  const RowStats& busiest = *std::max_element(bins.begin(), bins.end(), by_products);
  const Phase chosen_for = phase == Phase::numeric_reuse ? Phase::numeric : phase;
  std::vector<Launches> all;
  Index position = 0;
  for (auto bin = bins.rbegin(); bin != bins.rend(); position += bin->rows, ++bin) {
    // The busiest, the one of the longest rows, and a fair share of the rest.
    if (bin->rows == 0 ||
        (&*bin != &busiest && position > 0 && (bin - bins.rbegin() + bin->rows) % 4 != 0))
      continue;
    Launches launches;
    for (const SpgemmAlgorithm algorithm : spgemm_algorithms) {
      for (Launch launch : launches_for(problem, chosen_for, *bin, algorithm)) {
        launch.first_position = position;
        launches.push_back(launch);
      }
    }
    std::sort(launches.begin(), launches.end(), is_faster);
    std::erase_if(launches, [limit = hopeless_ratio * launches.front().seconds](
                                const Launch& launch) { return launch.seconds > limit; });
    all.push_back(launches);
  }
  return all;
}

std::vector<model::Sample> samples_of(const Problem& problem, Phase phase, const Launches& launches,
                                      const std::vector<model::Timing>& timings) {
  std::vector<model::Candidate> candidates(launches.size());
  for (std::size_t i = 0; i < launches.size(); ++i)
    candidates[i].call = {count_work(problem, phase, launches[i])};
  std::vector<model::Sample> samples = model::samples_of(candidates, timings);
  // An accumulator is bound by its instructions, which says little about the device's memory.
  for (model::Sample& sample : samples) sample.settles_device = false;
  return samples;
}

}  // namespace quintet::detail::spgemm
