#include "model/calibration.hpp"

#include <algorithm>
#include <chrono>
#include <quintet/error.hpp>

namespace quintet::detail::model {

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
