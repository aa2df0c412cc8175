#include "spgemm/model/decision.hpp"

#include <algorithm>
#include <utility>

#include "spgemm/model/search.hpp"
#include "spgemm/model/work.hpp"

namespace quintet::detail::spgemm {
namespace {

/// Gives the busiest bin its best launch, and lets that take in its neighbours.
class Cover {
 public:
  Cover(const Problem& problem, Phase phase, const Bins& bins)
      : problem_(problem), phase_(phase), bins_(bins) {}

  /// Adds launches for the bins from `first` up to `end`, the last bin's first.
  void add(int first, int end, Launches& launches) const {
    const auto work_of = [](const RowStats& bin) { return bin.products.sum + bin.rows; };
    const auto busiest =
        std::ranges::max_element(bins_.begin() + first, bins_.begin() + end, {}, work_of);
    if (first == end || busiest->rows == 0) return;
    Launch launch = best_launch(problem_, phase_, *busiest);
    const double overhead =
        model::launch_overhead(*problem_.profile, kernel_of(problem_, phase_, launch));
    const double rate = (launch.seconds - overhead) / model::real(work_of(*busiest));
    // A launch of its own would hardly be faster for its work than the busiest bin's.
    const auto takes_in = [&](const RowStats& bin) {
      const double own_seconds = overhead + search_seconds + rate * model::real(work_of(bin));
      return bin.rows == 0 || extend(launch, bin, own_seconds);
    };
    int low = static_cast<int>(busiest - bins_.begin());
    int high = low + 1;
    while (low > first && takes_in(bins_[low - 1])) --low;
    while (high < end && takes_in(bins_[high])) ++high;
    if (work_of(launch.stats) > 2 * work_of(*busiest)) {
      launch = improved(problem_, phase_, launch);
    }
    add(high, end, launches);
    append(launch, launches);
    add(first, low, launches);
  }

 private:
  /// Adds the rows to the launch, unless that would add more than `most_seconds`.
  bool extend(Launch& launch, const RowStats& rows, double most_seconds) const {
    // Rows that the forced accumulator can take must not join another's launch.
    const SpgemmAlgorithm forced = problem_.algorithm;
    if (forced != SpgemmAlgorithm::automatic && launch.shape.algorithm != forced) return false;
    RowStats both = launch.stats;
    both.add(rows);
    const auto joined = predicted(problem_, phase_, both, choice_of(launch.shape));
    if (!joined || joined->seconds - launch.seconds > most_seconds) return false;
    launch = *joined;
    return true;
  }

  /// Or joins it with the last, in the way of either.
  void append(Launch launch, Launches& launches) const {
    const auto takes = [&](Launch& host, const Launch& guest) {
      // Tuned launches overlap, which hides much of a small one's time.
      const double chunk = problem_.machine.is_tuned() && guest.shape.parts == 1 ? 0.7 : 1;
      return extend(host, guest.stats, chunk * guest.seconds);
    };
    if (!launches.empty()) {
      if (takes(launches.back(), launch)) return;
      if (takes(launch, launches.back())) launches.pop_back();
    }
    launches.push_back(launch);
  }

  const Problem& problem_;
  Phase phase_;
  const Bins& bins_;
};

}  // namespace

Launches choose_launches(const Problem& problem, Phase phase, const Bins& bins) {
  Launches launches;
  Cover(problem, phase, bins).add(0, bin_count, launches);
  Index position = 0;
  for (Launch& launch : launches)
    launch.first_position = std::exchange(position, position + launch.stats.rows);
  return launches;
}

}  // namespace quintet::detail::spgemm
