#include "model/partition.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <set>
#include <tuple>

namespace quintet::detail::model {
namespace {

struct Partitioning : Splits {
  double cut_seconds;
  const std::function<double(const Run&)>& seconds_of;
};

/// A way to cover the chunks up to the end of `last`.
struct Cover {
  double seconds = std::numeric_limits<double>::infinity();
  Run last = {};
};

template <class Formats>
Cover best_format(const Partitioning& problem, const Formats& formats, int first, int end) {
  Cover best = {.last = {first, end, *formats.begin()}};
  for (const int format : formats) {
    const Run run = {first, end, format};
    const double seconds = problem.seconds_of(run);
    if (seconds < best.seconds) best = {seconds, run};
  }
  return best;
}

std::vector<Run> search(const Partitioning& problem, const std::set<int>& formats) {
  const int most_runs = std::min(problem.most_runs, problem.chunks);
  // best[n][end] covers the chunks before `end` with n runs.
  std::vector best(most_runs + 1, std::vector<Cover>(problem.chunks + 1));
  best[0][0].seconds = 0;
  for (int end = 1; end <= problem.chunks; ++end) {
    for (int first = end - 1; first >= 0; --first) {
      const Cover run = best_format(problem, formats, first, end);
      for (int n = 1; n <= most_runs; ++n) {
        const double seconds = best[n - 1][first].seconds + run.seconds + problem.cut_seconds;
        if (seconds < best[n][end].seconds) best[n][end] = {seconds, run.last};
      }
    }
  }

  int count = std::min(problem.least_runs, most_runs);
  for (int n = count; n <= most_runs; ++n) {
    if (best[n].back().seconds < best[count].back().seconds) count = n;
  }
  std::vector<Run> runs(count);
  for (int end = problem.chunks; count > 0; end = runs[count].first_chunk) {
    runs[count - 1] = best[count][end].last;
    --count;
  }
  return runs;
}

}  // namespace

std::vector<Run> cheapest_runs(const Splits& splits, double cut_seconds,
                               const std::function<double(const Run&)>& seconds_of) {
  const Partitioning problem = {splits, cut_seconds, seconds_of};
  std::vector<int> all_formats(problem.formats);
  std::iota(all_formats.begin(), all_formats.end(), 0);
  const Cover whole = best_format(problem, all_formats, 0, problem.chunks);
  const bool may_stay_whole = problem.least_runs <= 1;
  if (may_stay_whole && whole.seconds <= 2 * problem.search_seconds) return {whole.last};
  std::set<int> contenders = {whole.last.format};
  double most_gain = 0;
  for (int chunk = 0; chunk < problem.chunks; ++chunk) {
    const Cover alone = best_format(problem, all_formats, chunk, chunk + 1);
    contenders.insert(alone.last.format);
    most_gain += problem.seconds_of({chunk, chunk + 1, whole.last.format}) - alone.seconds;
  }
  // Most matrices are alike throughout, and are spared the search.
  if (may_stay_whole && most_gain <= cut_seconds + problem.search_seconds) return {whole.last};
  return search(problem, contenders);
}

std::vector<Run> partition(const DeviceProfile& profile, const Splits& splits, bool one_launch,
                           const std::function<Work(const Run&)>& work_of) {
  // A cut must save more than the model's usual error could suggest.
  constexpr double least_gain = 0.04;
  constexpr double never = std::numeric_limits<double>::infinity();

  // The whole in its best format sets the scale.
  Work whole;
  double whole_seconds = never;
  for (int format = 0; format < splits.formats; ++format) {
    const Work work = work_of({0, splits.chunks, format});
    const double seconds = predict_part(profile, work, work.bytes, never);
    if (format == 0 || seconds < whole_seconds)
      std::tie(whole, whole_seconds) = std::pair(work, seconds);
  }
  const double launch_seconds = launch_overhead(profile, whole.kernel);
  const double cut_seconds =
      least_gain * (whole_seconds + launch_seconds) + (one_launch ? 0 : launch_seconds);
  // On average a long chain starts halfway through, and the second half hides that much of it.
  const double hidden_seconds = whole_seconds / 2;
  return cheapest_runs(splits, cut_seconds, [&](const Run& run) {
    return predict_part(profile, work_of(run), whole.bytes, hidden_seconds);
  });
}

}  // namespace quintet::detail::model
