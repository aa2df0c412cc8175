#include "model/rank.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <quintet/error.hpp>
#include <set>

namespace quintet::detail::model {
namespace {

[[noreturn]] void refuse_all(const Ranking& ranking, std::size_t limit) {
  const auto smallest = std::min_element(
      ranking.begin(), ranking.end(),
      [](const Ranked& a, const Ranked& b) { return a.prediction.bytes < b.prediction.bytes; });
  throw OutOfMemoryError("memory_limit is ", limit, " bytes, but the smallest candidate, ",
                         smallest->prediction.candidate, ", needs at least ",
                         smallest->prediction.bytes);
}

}  // namespace

void sort_ranking(Ranking& ranking, const Goal& goal) {
  const auto order_of = [&](const Prediction& p) {
    const double call = p.measured_seconds.value_or(p.seconds);
    return std::tuple(!p.fits_memory, !p.measured_seconds,
                      p.setup_seconds + static_cast<double>(goal.calls) * call);
  };
  std::stable_sort(ranking.begin(), ranking.end(), [&](const Ranked& a, const Ranked& b) {
    return order_of(a.prediction) < order_of(b.prediction);
  });
}

Prediction predict(const DeviceProfile& profile, const Candidate& candidate, const Goal& goal) {
  const std::size_t bytes = goal.bytes_held + candidate.bytes;
  return {.candidate = candidate.full_name(),
          .seconds = predict(profile, candidate.call),
          .setup_seconds = predict(profile, candidate.setup),
          .bytes = bytes,
          .fits_memory = bytes <= goal.memory_limit.value_or(bytes)};
}

Ranking rank(const DeviceProfile& profile, const std::vector<Candidate>& candidates,
             const Goal& goal) {
  Ranking ranking;
  ranking.reserve(candidates.size());
  for (const Candidate& candidate : candidates) {
    ranking.push_back({ranking.size(), predict(profile, candidate, goal)});
  }
  sort_ranking(ranking, goal);
  if (goal.memory_limit && !ranking.front().prediction.fits_memory) {
    refuse_all(ranking, *goal.memory_limit);
  }
  return ranking;
}

bool prefer_if_close(Ranking& ranking, const std::function<bool(std::size_t)>& is_lean) {
  const auto lean = std::find_if(ranking.begin(), ranking.end(),
                                 [&](const Ranked& one) { return is_lean(one.index); });
  if (lean == ranking.begin() || lean == ranking.end()) return false;
  if (lean->prediction.seconds > slight_gain * ranking.front().prediction.seconds) return false;
  std::rotate(ranking.begin(), lean, lean + 1);
  return true;
}

std::vector<std::size_t> shortlist(const Ranking& ranking,
                                   const std::vector<Candidate>& candidates) {
  constexpr std::size_t most_timed = 8;
  constexpr int most_of_a_name = 2;
  constexpr double hopeless_ratio = 2;  // well beyond the model's error
  std::vector<std::size_t> positions;
  std::map<std::string_view, int> taken;
  for (std::size_t position = 0; position < ranking.size() && positions.size() < most_timed;
       ++position) {
    const Prediction& prediction = ranking[position].prediction;
    if (prediction.fits_memory &&
        prediction.seconds <= hopeless_ratio * ranking.front().prediction.seconds &&
        ++taken[candidates[ranking[position].index].name] <= most_of_a_name) {
      positions.push_back(position);
    }
  }
  return positions;
}

std::vector<Prediction> summary(const Ranking& ranking, const std::vector<Candidate>& candidates) {
  std::vector<Prediction> shown;
  std::set<std::string_view> names;
  for (const Ranked& ranked : ranking) {
    const bool is_new = names.insert(candidates[ranked.index].name).second;
    if (is_new || ranked.prediction.measured_seconds) shown.push_back(ranked.prediction);
  }
  return shown;
}

std::optional<std::int64_t> calls_to_repay(double cost_seconds, double saving_seconds) {
  constexpr double as_good_as_never = 1e15;
  if (saving_seconds <= 0 || cost_seconds / saving_seconds > as_good_as_never) return std::nullopt;
  return static_cast<std::int64_t>(std::ceil(cost_seconds / saving_seconds));
}

std::string reason_for(bool is_forced, bool is_timed, const Goal& goal) {
  if (is_forced) return forced_reason;
  std::string reason = concat("least ", is_timed ? "measured" : "predicted", " time");
  if (goal.counts_setup) {
    reason += concat(" for set-up and ", goal.calls, goal.calls == 1 ? " call" : " calls");
  }
  return goal.memory_limit ? concat(reason, ", within ", *goal.memory_limit, " bytes") : reason;
}

void report_ranking(Report& report, const std::vector<Prediction>& ranking,
                    double unplanned_seconds) {
  report.ranking = ranking;
  report.predicted_seconds = ranking.front().seconds;
  report.unplanned_seconds = unplanned_seconds;
  report.calls_to_repay =
      calls_to_repay(report.plan_seconds, unplanned_seconds - report.predicted_seconds);
}

}  // namespace quintet::detail::model
