#include "model/predict.hpp"

#include <algorithm>

namespace quintet::detail::model {

double predict(const DeviceProfile& profile, const Work& work) {
  const double byte_rate = work.bytes <= profile.cache_bytes ? profile.cached_bytes_per_second
                                                             : profile.bytes_per_second;
  // Memory and the threads work at once, and then all wait for the busiest thread.
  const double throughput = std::max(work.bytes / byte_rate, work.steps / profile.steps_per_second);
  return work.launches * profile.launch_seconds + work.allocations * profile.allocation_seconds +
         throughput + work.longest_chain * profile.step_seconds;
}

Ranking rank(const DeviceProfile& profile, const std::vector<Candidate>& candidates,
             std::int64_t calls) {
  const auto is_faster = [repeats = static_cast<double>(calls)](const Prediction& a,
                                                                const Prediction& b) {
    return a.setup_seconds + repeats * a.seconds < b.setup_seconds + repeats * b.seconds;
  };
  Ranking ranking;
  auto& predictions = ranking.predictions;
  for (const Candidate& candidate : candidates) {
    predictions.push_back(
        {candidate.name, predict(profile, candidate.call), predict(profile, candidate.setup)});
  }
  ranking.best = static_cast<std::size_t>(
      std::min_element(predictions.begin(), predictions.end(), is_faster) - predictions.begin());
  std::stable_sort(predictions.begin(), predictions.end(), is_faster);
  return ranking;
}

}  // namespace quintet::detail::model
