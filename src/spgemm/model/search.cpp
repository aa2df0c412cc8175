#include "spgemm/model/search.hpp"

#include <array>
#include <cmath>
#include <quintet/error.hpp>
#include <span>
#include <utility>

#include "spgemm/model/candidates.hpp"
#include "spgemm/model/work.hpp"

namespace quintet::detail::spgemm {
namespace {

using enum SpgemmAlgorithm;

/// global_hash takes any row that the workspace limit and its own allow.
[[noreturn]] void refuse(Problem problem, Phase phase, const RowStats& stats) {
  const auto limit = std::exchange(problem.workspace_limit, std::nullopt);
  const Launches unlimited = launches_for(problem, phase, stats, SpgemmAlgorithm::global_hash);
  if (limit && !unlimited.empty()) {
    Index least_bytes = largest<Index>;
    for (const Launch& launch : unlimited) least_bytes = min(least_bytes, launch.shape.table_bytes);
    throw OutOfMemoryError("workspace_limit is ", *limit,
                           " bytes, which is too little for a row of ", stats.products.most,
                           " products over ", problem.B.cols, " columns; ",
                           Problem::limit_for_tables(least_bytes), " is enough to ",
                           phase == Phase::symbolic ? "count" : "fill", " it");
  }
  throw OverflowError("a row has ", stats.products.most, " products over ", problem.B.cols,
                      " columns, but one of the two must be at most 2^30");
}

/// The device waits meanwhile, so it looks only as long as that can repay itself.
class Search {
 public:
  Search(const Problem& problem, Phase phase, const RowStats& stats)
      : problem_(problem), phase_(phase), stats_(stats) {}

  Launch from_nothing() {
    if (problem_.algorithm != automatic) start_from(problem_.algorithm);
    if (!has_found()) start_from_promising();
    if (!has_found()) {
      for (const SpgemmAlgorithm algorithm : rivals) start_from(algorithm);
    }
    // It is slower than any other that can take the rows.
    if (!has_found()) start_from(global_hash);
    if (!has_found()) refuse(problem_, phase_, stats_);
    return refined();
  }

  Launch from(const Launch& launch) {
    adopt(launch);
    problem_.algorithm == automatic ? start_from_promising() : start_from(problem_.algorithm);
    return refined();
  }

 private:
  /// The other two merges win on none of the benchmarks on an H100.
  static constexpr std::array rivals = {reg_spgemm, reg_sort, bitmap, reg_hash};

  struct Start {
    Choice choice;
    double seconds;
  };

  bool has_found() const { return fastest_.seconds < HUGE_VAL; }
  bool can_gain(double seconds) const { return fastest_.seconds - floor_seconds_ > seconds; }

  void adopt(const Launch& launch) {
    fastest_ = launch;
    floor_seconds_ =
        model::costs_of(*problem_.profile, kernel_of(problem_, phase_, launch)).launch_seconds;
  }

  double consider(const Choice& choice) {
    const std::optional<Launch> launch = predicted(problem_, phase_, stats_, choice);
    if (!launch) return HUGE_VAL;
    if (is_faster(*launch, fastest_)) adopt(*launch);
    return launch->seconds;
  }

  void start_from_promising() {
    for (const SpgemmAlgorithm algorithm : rivals) {
      if (is_promising(problem_, phase_, stats_, algorithm)) start_from(algorithm);
    }
  }

  void start_from(SpgemmAlgorithm algorithm) {
    if (!can_gain(search_seconds)) return;
    for_each_start(problem_, phase_, stats_, algorithm, [this](const Choice& start) {
      // The thread groups of a warp share its room, so larger ones may fit where these do not.
      for (std::optional choice = start; choice; choice = resized(problem_, *choice, 1)) {
        const double seconds = consider(*choice);
        if (seconds < HUGE_VAL) starts_.at(start_count_++) = {*choice, seconds};
        if (seconds < HUGE_VAL || choice->threads >= warp_threads) return;
      }
    });
  }

  /// Climbs from each start that a better thread group could make the fastest.
  Launch refined() {
    constexpr double most_gain = 1.4;
    for (const auto& [choice, seconds] : std::span(starts_).first(start_count_)) {
      if (seconds > most_gain * fastest_.seconds || !can_gain(8 * search_seconds)) continue;
      if (!climb(choice, seconds, 1)) climb(choice, seconds, -1);
    }
    return fastest_;
  }

  /// Resizes the thread group for as long as that gains, and returns whether it did.
  bool climb(const Choice& start, double seconds, int doublings) {
    bool has_gained = false;
    for (auto next = resized(problem_, start, doublings); next;
         next = resized(problem_, *next, doublings)) {
      const double before = std::exchange(seconds, consider(*next));
      if (seconds >= before) break;
      has_gained = true;
    }
    return has_gained;
  }

  const Problem& problem_;
  Phase phase_;
  const RowStats& stats_;
  Launch fastest_ = {.stats = {}, .shape = {}, .seconds = HUGE_VAL};
  double floor_seconds_ = 0;  // of any launch
  std::array<Start, 16> starts_ = {};
  std::size_t start_count_ = 0;
};

}  // namespace

std::optional<Launch> predicted(const Problem& problem, Phase phase, const RowStats& stats,
                                const Choice& choice) {
  std::optional<Launch> launch = make_launch(problem, phase, stats, choice);
  if (!launch) return launch;
  const model::Work work = count_work(problem, phase, *launch);
  launch->seconds = model::predict(*problem.profile, {&work, 1});
  return launch;
}

Launch best_launch(const Problem& problem, Phase phase, const RowStats& stats) {
  return Search(problem, phase, stats).from_nothing();
}

Launch improved(const Problem& problem, Phase phase, const Launch& launch) {
  return Search(problem, phase, launch.stats).from(launch);
}

Launches launches_for(const Problem& problem, Phase phase, const RowStats& stats,
                      SpgemmAlgorithm algorithm) {
  Launches all;
  const auto add = [&](const std::optional<Choice>& choice) {
    if (const auto launch = choice ? predicted(problem, phase, stats, *choice) : std::nullopt)
      all.push_back(*launch);
  };
  for_each_start(problem, phase, stats, algorithm, [&](const Choice& choice) {
    add(choice);
    for (const int doublings : {-2, -1, 1}) add(resized(problem, choice, doublings));
  });
  return all;
}

}  // namespace quintet::detail::spgemm
