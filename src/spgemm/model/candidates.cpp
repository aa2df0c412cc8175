// The ratios here are those of the winners on an H100, on the calibration's matrices and the
// benchmarks'.
#include "spgemm/model/candidates.hpp"

#include <algorithm>
#include <cmath>

#include "backends/common/spgemm/traversal.hpp"

namespace quintet::detail::spgemm {
namespace {

using enum SpgemmAlgorithm;
using model::real;

constexpr int split_threads = 256;

int fewest_threads(const Machine& machine, SpgemmAlgorithm algorithm) {
  if (!machine.is_tuned()) return warp_threads;
  return algorithm == global_hash ? 2 * warp_threads : loads_ahead;
}

int most_threads(const Machine& machine) { return machine.is_tuned() ? 1024 : 256; }

}  // namespace

void for_each_start(const Problem& problem, Phase phase, const RowStats& stats,
                    SpgemmAlgorithm algorithm, const std::function<void(const Choice&)>& consider) {
  const Machine& machine = problem.machine;
  if (!machine.is_gpu && algorithm == bitmap)
    consider({algorithm, 1, Traversal::evenly, BitmapMemory::result});
  if (!machine.is_gpu || is_merge(algorithm)) return consider({algorithm});

  const auto start = [&](double threads, Traversal traversal,
                         BitmapMemory home = BitmapMemory::scratch) {
    const Index group = std::clamp<Index>(std::llround(threads), fewest_threads(machine, algorithm),
                                          most_threads(machine));
    consider({algorithm, static_cast<int>(power_of_two_from(group)), traversal, home});
  };
  const double products = stats.mean(stats.products);
  const double b_row_length = products / std::max(stats.mean(stats.b_rows), 1.0);
  // Few rows get larger thread groups, to keep the device busy.
  const double busy = std::min(real(machine.concurrency) / 4 / real(stats.rows), products);
  if (algorithm == reg_sort) {
    const double holding_longest = std::max(real(stats.products.most) / thread_items, busy);
    start(holding_longest, Traversal::by_rows);
    return start(holding_longest, Traversal::evenly);
  }
  start(std::clamp(busy, b_row_length * 0.6, 2 * b_row_length), Traversal::by_rows);
  start(std::max(products / (algorithm == bitmap ? 24 : 8), busy), Traversal::evenly);
  if (problem.is_deterministic && !problem.is_sorted) start(warp_threads, Traversal::serially);
  if (algorithm != bitmap) return;
  if (phase == Phase::numeric && products >= split_threads)
    start(std::max(products / 12, busy), Traversal::evenly, BitmapMemory::result);
  consider({algorithm, split_threads, Traversal::evenly, BitmapMemory::workspace});
}

std::optional<Choice> resized(const Problem& problem, Choice choice, int doublings) {
  const Machine& machine = problem.machine;
  if (!machine.is_gpu || is_merge(choice.algorithm) || choice.home == BitmapMemory::workspace ||
      choice.traversal == Traversal::serially) {
    return std::nullopt;
  }
  choice.threads = doublings < 0 ? choice.threads >> -doublings : choice.threads << doublings;
  const bool is_within = choice.threads >= fewest_threads(machine, choice.algorithm) &&
                         choice.threads <= most_threads(machine);
  return is_within ? std::optional(choice) : std::nullopt;
}

bool is_promising(const Problem& problem, Phase phase, const RowStats& stats,
                  SpgemmAlgorithm algorithm) {
  constexpr Index most_sorted = 4096;
  constexpr double most_products_an_entry = 4;
  constexpr double most_words_a_product = 8;
  const double products = stats.mean(stats.products);
  const double words = mean_span(problem, stats) / word_bits;
  switch (algorithm) {
    case reg_spgemm:
      return stats.b_rows.most <= thread_items;
    case reg_sort:
      return stats.products.most <= most_sorted &&
             (phase == Phase::symbolic ||
              products <= most_products_an_entry * stats.mean(stats.entries));
    case reg_hash:
      // Sums go faster beside a bitmap that is smaller than their table.
      return !problem.machine.is_gpu || phase == Phase::symbolic ||
             words > stats.mean(stats.entries);
    case bitmap:
      return !problem.machine.is_gpu || stats.products.most > most_sorted ||
             words <= most_words_a_product * products;
    default:
      return false;
  }
}

}  // namespace quintet::detail::spgemm
