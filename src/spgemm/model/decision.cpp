#include "spgemm/model/decision.hpp"

#include <quintet/error.hpp>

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

[[noreturn]] void refuse(Problem problem, Pass pass, const Group& group) {
  const auto limit = std::exchange(problem.workspace_limit, std::nullopt);
  const auto table = make_launch(
      problem, Pass::count, group,
      {SpgemmAlgorithm::global_hash, 1, problem.machine.is_gpu ? Walk::by_rows : Walk::evenly});
  if (limit && (table || pass == Pass::fill)) {
    throw OutOfMemoryError("workspace_limit is ", *limit,
                           " bytes, which is too little for a row of ", group.products.most,
                           " products over ", problem.B.cols, " columns");
  }
  throw OverflowError("a row has ", group.products.most, " products over ", problem.B.cols,
                      " columns, but one of the two must be at most 2^30");
}

Launch best_launch(const Problem& problem, Pass pass, const Group& group) {
  std::optional<Launch> best;
  const std::function consider = [&](const Choice& choice) {
    const auto launch = predicted(problem, pass, group, choice);
    if (launch && (!best || launch->seconds < best->seconds)) best = launch;
  };
  if (problem.algorithm != SpgemmAlgorithm::automatic) {
    for_each_choice(problem, group, problem.algorithm, consider);
    if (best) return *best;
  }
  for (const SpgemmAlgorithm algorithm : spgemm_algorithms) {
    for_each_choice(problem, group, algorithm, consider);
  }
  if (!best) refuse(problem, pass, group);
  return *best;
}

/// `launch`, with the rows of the next smaller bin too.
std::optional<Launch> extended(const Problem& problem, Pass pass, const Launch& launch,
                               const Group& bin) {
  Group both = launch.group;
  both.add(bin);
  const Shape& shape = launch.shape;
  auto joined = predicted(problem, pass, both, {shape.algorithm, shape.threads, shape.walk});
  if (joined) joined->first_place = launch.first_place;
  return joined;
}

}  // namespace

Launches choose_launches(const Problem& problem, Pass pass, const Bins& bins) {
  Launches launches;
  Index place = 0;
  for (auto bin = bins.rbegin(); bin != bins.rend(); place += bin->rows, ++bin) {
    if (bin->rows == 0) continue;
    Launch own = best_launch(problem, pass, *bin);
    own.first_place = place;
    // A bin that the forced accumulator can take must not join another's launch.
    const bool may_join =
        !launches.empty() && (own.shape.algorithm != problem.algorithm ||
                              launches.back().shape.algorithm == problem.algorithm);
    const auto joined = may_join ? extended(problem, pass, launches.back(), *bin) : std::nullopt;
    if (joined && joined->seconds <= launches.back().seconds + own.seconds) {
      launches.back() = *joined;
    } else {
      launches.push_back(own);
    }
  }
  return launches;
}

}  // namespace quintet::detail::spgemm
