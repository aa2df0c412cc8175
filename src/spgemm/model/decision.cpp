#include "spgemm/model/decision.hpp"

#include <algorithm>
#include <cmath>
#include <quintet/error.hpp>
#include <utility>

#include "spgemm/model/shapes.hpp"
#include "spgemm/model/work.hpp"

namespace quintet::detail::spgemm {
namespace {

std::optional<Launch> predicted(const Problem& problem, Pass pass, const Group& group,
                                const Choice& choice) {
  std::optional<Launch> launch = make_launch(problem, pass, group, choice);
  if (!launch) return launch;
  const model::Work work = count_work(problem, pass, *launch);
  launch->seconds = model::predict(*problem.profile, {&work, 1});
  return launch;
}

/// global_hash takes any row that the workspace limit and its own allow.
[[noreturn]] void refuse(Problem problem, Pass pass, const Group& group) {
  const auto limit = std::exchange(problem.workspace_limit, std::nullopt);
  const Launches unlimited = launches_for(problem, pass, group, SpgemmAlgorithm::global_hash);
  if (limit && !unlimited.empty()) {
    Index least_bytes = largest<Index>;
    for (const Launch& launch : unlimited)
      least_bytes = smaller(least_bytes, launch.shape.table_bytes);
    throw OutOfMemoryError("workspace_limit is ", *limit,
                           " bytes, which is too little for a row of ", group.products.most,
                           " products over ", problem.B.cols, " columns; ",
                           Problem::limit_for_tables(least_bytes), " is enough to ",
                           pass == Pass::count ? "count" : "fill", " it");
  }
  throw OverflowError("a row has ", group.products.most, " products over ", problem.B.cols,
                      " columns, but one of the two must be at most 2^30");
}

Launch best_launch(const Problem& problem, Pass pass, const Group& group) {
  Launches all;
  if (problem.algorithm != SpgemmAlgorithm::automatic)
    all = launches_for(problem, pass, group, problem.algorithm);
  const bool is_forced = !all.empty();
  for (const SpgemmAlgorithm algorithm : spgemm_algorithms) {
    // global_hash is the last, and is slower than any other that can take the rows.
    if (is_forced || (algorithm == SpgemmAlgorithm::global_hash && !all.empty())) break;
    const Launches more = launches_for(problem, pass, group, algorithm);
    all.insert(all.end(), more.begin(), more.end());
  }
  if (all.empty()) refuse(problem, pass, group);
  return *std::min_element(all.begin(), all.end(), is_faster);
}

double overhead_of(const Problem& problem, Pass pass, const Launch& launch) {
  return model::launch_overhead(*problem.profile, kernel_of(problem, pass, launch));
}

/// `launch`, with the rows of the next smaller bin too.
std::optional<Launch> extended(const Problem& problem, Pass pass, const Launch& launch,
                               const Group& bin) {
  Group both = launch.group;
  both.add(bin);

  auto joined = predicted(problem, pass, both, choice_of(launch.shape));
  if (joined) joined->first_place = launch.first_place;
  return joined;
}

}  // namespace

Launches launches_for(const Problem& problem, Pass pass, const Group& group,
                      SpgemmAlgorithm algorithm) {
  Launches all;
  for_each_choice(problem, pass, group, algorithm, [&](const Choice& choice) {
    if (const auto launch = predicted(problem, pass, group, choice)) all.push_back(*launch);
  });
  return all;
}

Launches choose_launches(const Problem& problem, Pass pass, const Bins& bins) {
  Launches launches;
  Index place = 0;
  for (auto bin = bins.rbegin(); bin != bins.rend(); place += bin->rows, ++bin) {
    if (bin->rows == 0) continue;
    // A bin that the forced accumulator can take must not join another's launch.
    const bool may_join =
        !launches.empty() && (problem.algorithm == SpgemmAlgorithm::automatic ||
                              launches.back().shape.algorithm == problem.algorithm);
    const auto joined = may_join ? extended(problem, pass, launches.back(), *bin) : std::nullopt;
    const double added = joined ? joined->seconds - launches.back().seconds : HUGE_VAL;
    // No launch of its own could beat that, which spares small bins the search.
    if (joined && added <= overhead_of(problem, pass, *joined)) {
      launches.back() = *joined;
      continue;
    }
    Launch own = best_launch(problem, pass, *bin);
    own.first_place = place;
    // Tuned launches overlap, which hides much of a small one's time.
    if (joined &&
        added <= own.seconds * (problem.machine.is_tuned() && own.shape.parts == 1 ? 0.5 : 1)) {
      launches.back() = *joined;
    } else {
      launches.push_back(own);
    }
  }
  return launches;
}

}  // namespace quintet::detail::spgemm
