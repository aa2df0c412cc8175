// Runs the families' experiments within a time limit, and fits a profile to them.
#pragma once

#include <functional>
#include <vector>

#include "calibrate/fit.hpp"
#include "model/rank.hpp"

namespace quintet::detail::model {

/// For the families that calibrate on many short experiments.
inline constexpr double short_batch_seconds = trial_batch_seconds / 4;
/// Set-up allocates, which takes an erratic time.
inline constexpr double setup_weight = 0.05;

struct Conditions {
  double size;                     // of the input, in entries
  const DeviceProfile& profile;    // with which to tell hopeless candidates
  std::function<bool()> has_time;  // to be asked after each measurement

  /// The first few of `count` candidates, and at least one.
  std::vector<Timing> time_each(std::size_t count,
                                const std::function<Timing(std::size_t)>& time) const;
};

/// Times kernels on one synthetic input.
struct Experiment {
  double size;  // that it would like
  std::function<std::vector<Sample>(const Conditions&)> run;
};

/// From `least` to `most`, evenly in the logarithm. The multiples of an irrational `stride` fill
/// the range evenly however few are taken.
double spread(int experiment, double stride, double least, double most);

std::vector<Experiment> list_experiments(
    int count, double (*size_of)(int),
    const std::function<std::vector<Sample>(int, const Conditions&)>& run);

/// Each runs on the input of its recipe. They keep a reference to `exec`.
template <class Exec, class Recipe>
std::vector<Experiment> list_experiments(const Exec& exec, int count, double (*size_of)(int),
                                         Recipe (*recipe_of)(int, double size),
                                         std::vector<Sample> (*run)(const Exec&, const Recipe&,
                                                                    const Conditions&)) {
  return list_experiments(count, size_of, [=, &exec](int i, const Conditions& conditions) {
    return run(exec, recipe_of(i, conditions.size), conditions);
  });
}

/// Mixes the families' lists so that all are equally far along at any point.
std::vector<Experiment> interleave(const std::vector<std::vector<Experiment>>& families);

/// `timings` are those of the first candidates, on one input.
std::vector<Sample> samples_of(const std::vector<Candidate>& candidates,
                               const std::vector<Timing>& timings);

/// The experiments should start with a small one, and be mixed, so that any first few are a fair
/// sample. The first always runs.
Calibration run_calibration(const DeviceProfile& start, const std::vector<Experiment>& experiments,
                            const CalibrationOptions& options);

/// The weight of a call that took `seconds` where the input's fastest took `best_seconds`.
double weight_of(double seconds, double best_seconds);

}  // namespace quintet::detail::model
