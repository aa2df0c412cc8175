// From the bins of a batch to its launches.
#include <algorithm>
#include <array>
#include <cmath>
#include <quintet/error.hpp>
#include <span>
#include <utility>

#include "spgemm/accumulator.hpp"

namespace quintet::detail::spgemm {
namespace {

using enum SpgemmAlgorithm;

/// What the host takes to price a few candidates.
constexpr double search_seconds = 2e-6;

Choice choice_of(const Shape& shape) {
  const BitmapMemory memory = shape.parts > 1       ? BitmapMemory::workspace
                              : shape.capacity == 0 ? BitmapMemory::result
                                                    : BitmapMemory::scratch;
  return {shape.algorithm, shape.threads, shape.traversal, memory};
}

/// For rows that even global_hash cannot take, because of the workspace limit or its own.
[[noreturn]] void refuse(Problem problem, Phase phase, const RowStats& stats) {
  const auto limit = std::exchange(problem.workspace_limit, std::nullopt);
  const Launches unlimited = launches_for(problem, phase, stats, global_hash);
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

/// The search for the fastest launch on some rows. The device waits meanwhile, so it goes on only
/// while the possible gain exceeds its own time.
class Search {
 public:
  Search(const Problem& problem, Phase phase, const RowStats& stats)
      : problem_(problem), phase_(phase), stats_(stats) {}

  /// Uses the forced accumulator, if that can take the rows. Throws if none can.
  Launch best() {
    if (problem_.algorithm != automatic) start_from(problem_.algorithm);
    if (!has_found()) start_from_promising();
    if (!has_found()) {
      for (const SpgemmAlgorithm algorithm : rivals) start_from(algorithm);
    }
    // global_hash is slower than any other that can take the rows.
    if (!has_found()) start_from(global_hash);
    if (!has_found()) refuse(problem_, phase_, stats_);
    return refined();
  }

  /// `launch`, or a faster one.
  Launch improve(const Launch& launch) {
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
    const std::optional<Launch> launch = make_launch(problem_, phase_, stats_, choice);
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
      // The thread groups of a warp share its scratch, so larger ones may fit where these do not.
      for (std::optional choice = start; choice; choice = resized(problem_, *choice, 1)) {
        const double seconds = consider(*choice);
        if (seconds < HUGE_VAL) starts_.at(start_count_++) = {*choice, seconds};
        if (seconds < HUGE_VAL || choice->threads >= warp_threads) return;
      }
    });
  }

  /// Hill climbing over the number of threads, from each start that this could make the fastest.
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
  double floor_seconds_ = 0;  // that any launch takes
  std::array<Start, 16> starts_ = {};
  std::size_t start_count_ = 0;
};

/// Gives the busiest bin its best launch, extends that over the neighbouring bins while it pays,
/// and does the same for the bins on either side.
class BinGrouping {
 public:
  BinGrouping(const Problem& problem, Phase phase, const Bins& bins)
      : problem_(problem), phase_(phase), bins_(bins) {}

  /// Adds launches for the bins from `first` up to `end`, the last bin's first.
  void add(int first, int end, Launches& launches) const {
    const auto work_of = [](const RowStats& bin) { return bin.products.sum + bin.rows; };
    const auto busiest =
        std::ranges::max_element(bins_.begin() + first, bins_.begin() + end, {}, work_of);
    if (first == end || busiest->rows == 0) return;
    Launch launch = Search(problem_, phase_, *busiest).best();
    const double overhead =
        model::launch_overhead(*problem_.profile, kernel_of(problem_, phase_, launch));
    const double rate = (launch.seconds - overhead) / model::real(work_of(*busiest));
    // A launch of the bin's own would at best work at the busiest bin's rate.
    const auto takes_in = [&](const RowStats& bin) {
      const double own_seconds = overhead + search_seconds + rate * model::real(work_of(bin));
      return bin.rows == 0 || extend(launch, bin, own_seconds);
    };
    int low = static_cast<int>(busiest - bins_.begin());
    int high = low + 1;
    while (low > first && takes_in(bins_[low - 1])) --low;
    while (high < end && takes_in(bins_[high])) ++high;
    if (work_of(launch.stats) > 2 * work_of(*busiest)) {
      launch = Search(problem_, phase_, launch.stats).improve(launch);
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
    const auto joined = make_launch(problem_, phase_, both, choice_of(launch.shape));
    if (!joined || joined->seconds - launch.seconds > most_seconds) return false;
    launch = *joined;
    return true;
  }

  /// Appends the launch, or merges it with the last one if the shape of either takes both faster.
  void append(Launch launch, Launches& launches) const {
    const auto takes = [&](Launch& into, const Launch& other) {
      // Tuned launches overlap, which hides much of a small one's time.
      const double exposed = problem_.machine.is_tuned() && other.shape.parts == 1 ? 0.7 : 1;
      return extend(into, other.stats, exposed * other.seconds);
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

Launches launches_for(const Problem& problem, Phase phase, const RowStats& stats,
                      SpgemmAlgorithm algorithm) {
  Launches all;
  const auto add = [&](const std::optional<Choice>& choice) {
    if (const auto launch = choice ? make_launch(problem, phase, stats, *choice) : std::nullopt)
      all.push_back(*launch);
  };
  for_each_start(problem, phase, stats, algorithm, [&](const Choice& choice) {
    add(choice);
    for (const int doublings : {-2, -1, 1}) add(resized(problem, choice, doublings));
  });
  return all;
}

Launches choose_launches(const Problem& problem, Phase phase, const Bins& bins) {
  Launches launches;
  BinGrouping(problem, phase, bins).add(0, bin_count, launches);
  Index position = 0;
  for (Launch& launch : launches)
    launch.first_position = std::exchange(position, position + launch.stats.rows);
  return launches;
}

}  // namespace quintet::detail::spgemm
