// The ratios here are those of the winners on an H100, on the calibration's matrices and the
// benchmarks'.
#include "spgemm/model/candidates.hpp"

#include <algorithm>
#include <cmath>

#include "backends/common/spgemm/walk.hpp"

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

void for_each_start(const Problem& problem, Pass pass, const Group& group,
                    SpgemmAlgorithm algorithm, const std::function<void(const Choice&)>& consider) {
  const Machine& machine = problem.machine;
  if (!machine.is_gpu && algorithm == bitmap) consider({algorithm, 1, Walk::evenly, Home::result});
  if (!machine.is_gpu || is_merge(algorithm)) return consider({algorithm});

  const auto start = [&](double threads, Walk walk, Home home = Home::scratch) {
    const Index crew = std::clamp<Index>(std::llround(threads), fewest_threads(machine, algorithm),
                                         most_threads(machine));
    consider({algorithm, static_cast<int>(power_of_two_from(crew)), walk, home});
  };
  const double products = group.mean(group.products);
  const double list_length = products / std::max(group.mean(group.lists), 1.0);
  // Few rows get larger crews, to keep the device busy.
  const double busy = std::min(real(machine.concurrency) / 4 / real(group.rows), products);
  if (algorithm == reg_sort) {
    const double holding_longest = std::max(real(group.products.most) / thread_items, busy);
    start(holding_longest, Walk::by_rows);
    return start(holding_longest, Walk::evenly);
  }
  start(std::clamp(busy, list_length * 0.6, 2 * list_length), Walk::by_rows);
  start(std::max(products / (algorithm == bitmap ? 24 : 8), busy), Walk::evenly);
  if (problem.is_deterministic && !problem.is_sorted) start(warp_threads, Walk::alone);
  if (algorithm != bitmap) return;
  if (pass == Pass::fill && products >= split_threads)
    start(std::max(products / 12, busy), Walk::evenly, Home::result);
  consider({algorithm, split_threads, Walk::evenly, Home::workspace});
}

std::optional<Choice> resized(const Problem& problem, Choice choice, int doublings) {
  const Machine& machine = problem.machine;
  if (!machine.is_gpu || is_merge(choice.algorithm) || choice.home == Home::workspace ||
      choice.walk == Walk::alone) {
    return std::nullopt;
  }
  choice.threads = doublings < 0 ? choice.threads >> -doublings : choice.threads << doublings;
  const bool is_within = choice.threads >= fewest_threads(machine, choice.algorithm) &&
                         choice.threads <= most_threads(machine);
  return is_within ? std::optional(choice) : std::nullopt;
}

bool is_promising(const Problem& problem, Pass pass, const Group& group,
                  SpgemmAlgorithm algorithm) {
  constexpr Index most_sorted = 4096;
  constexpr double most_products_an_entry = 4;
  constexpr double most_words_a_product = 8;
  const double products = group.mean(group.products);
  const double words = mean_span(problem, group) / word_bits;
  switch (algorithm) {
    case reg_spgemm:
      return group.lists.most <= thread_items;
    case reg_sort:
      return group.products.most <= most_sorted &&
             (pass == Pass::count ||
              products <= most_products_an_entry * group.mean(group.entries));
    case reg_hash:
      // Sums go faster beside a bitmap that is smaller than their table.
      return !problem.machine.is_gpu || pass == Pass::count || words > group.mean(group.entries);
    case bitmap:
      return !problem.machine.is_gpu || group.products.most > most_sorted ||
             words <= most_words_a_product * products;
    default:
      return false;
  }
}

}  // namespace quintet::detail::spgemm
