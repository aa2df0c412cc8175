#include "calibrate/calibration.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <map>
#include <quintet/error.hpp>

namespace quintet::detail::model {

std::vector<Timing> Conditions::time_each(std::size_t count,
                                          const std::function<Timing(std::size_t)>& time) const {
  std::vector<Timing> timings;
  do {
    timings.push_back(time(timings.size()));
  } while (timings.size() < count && has_time());
  return timings;
}

double spread(int experiment, double stride, double least, double most) {
  return least * std::pow(most / least, std::fmod(experiment * stride, 1.0));
}

std::vector<Experiment> list_experiments(
    int count, double (*size_of)(int),
    const std::function<std::vector<Sample>(int, const Conditions&)>& run) {
  std::vector<Experiment> all;
  all.reserve(count);
  for (int i = 0; i < count; ++i) {
    all.push_back({size_of(i), [=](const Conditions& conditions) { return run(i, conditions); }});
  }
  return all;
}

std::vector<Experiment> interleave(const std::vector<std::vector<Experiment>>& families) {
  std::multimap<double, Experiment> by_progress;
  for (const auto& family : families) {
    for (std::size_t i = 0; i < family.size(); ++i) {
      by_progress.emplace(static_cast<double>(i) / static_cast<double>(family.size()), family[i]);
    }
  }
  std::vector<Experiment> all;
  all.reserve(by_progress.size());
  for (const auto& [progress, experiment] : by_progress) all.push_back(experiment);
  return all;
}

std::vector<Sample> samples_of(const std::vector<Candidate>& candidates,
                               const std::vector<Timing>& timings) {
  double best = timings.front().seconds;
  for (const Timing& timing : timings) best = std::min(best, timing.seconds);
  std::vector<Sample> samples;
  for (std::size_t i = 0; i < timings.size(); ++i) {
    const Candidate& work = candidates[i];
    samples.push_back({work.call, timings[i].seconds, weight_of(timings[i].seconds, best)});
    if (!work.setup.empty())
      samples.push_back({work.setup, timings[i].setup_seconds, setup_weight});
  }
  return samples;
}

Calibration run_calibration(const DeviceProfile& start, const std::vector<Experiment>& experiments,
                            const CalibrationOptions& options) {
  // On a slow device an input shrinks until it takes this share of the time.
  constexpr double largest_share = 1.0 / 24;
  constexpr double smallest_size = 4096;
  if (!(options.seconds > 0)) {
    throw ArgumentError("the calibration's seconds are ", options.seconds,
                        ", but must be positive");
  }
  const auto elapsed = [began = std::chrono::steady_clock::now()] {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
  };

  std::vector<Sample> samples;
  double best_rate = 0;  // in entries a second
  std::size_t done = 0;
  const auto share_done = [&] {
    return static_cast<double>(done) / static_cast<double>(experiments.size());
  };
  for (; done < experiments.size(); ++done) {
    const double before = elapsed();
    if (done > 0 && before >= options.seconds) break;
    if (options.progress) {
      options.progress(std::min(std::max(share_done(), before / options.seconds), 1.0));
    }
    double size = experiments[done].size;
    if (done > 0)
      size = std::min(size, std::max(best_rate * options.seconds * largest_share, smallest_size));
    const std::vector<Sample> more =
        experiments[done].run({size, start, [&] { return elapsed() < options.seconds; }});
    samples.insert(samples.end(), more.begin(), more.end());
    best_rate = std::max(best_rate, size / (elapsed() - before));
  }

  Calibration result = {fit(start, samples, share_done()), samples.size(), share_done()};
  result.profile.source = "calibrated";
  result.median_error = median_error(result.profile, samples);
  if (options.progress) options.progress(1);
  return result;
}

// The model is there to choose, so the candidates that come near winning matter most.
double weight_of(double seconds, double best_seconds) {
  return (best_seconds / seconds) * (best_seconds / seconds);
}

}  // namespace quintet::detail::model
