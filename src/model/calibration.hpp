// Runs the families' experiments within a time limit, and fits a profile to them.
#pragma once

#include <functional>
#include <vector>

#include "model/fit.hpp"

namespace quintet::detail::model {

struct Conditions {
  double size;                     // of the input, in entries
  const DeviceProfile& profile;    // with which to tell hopeless candidates
  std::function<bool()> has_time;  // to be asked after each measurement
};

/// Times kernels on one synthetic input.
struct Experiment {
  double size;  // that it would like
  std::function<std::vector<Sample>(const Conditions&)> run;
};

/// The experiments should start with a small one, and be mixed, so that any first few are a fair
/// sample. The first always runs.
Calibration run_calibration(const DeviceProfile& start, const std::vector<Experiment>& experiments,
                            const CalibrationOptions& options);

/// The weight of a call that took `seconds` where the input's fastest took `best_seconds`.
double weight_of(double seconds, double best_seconds);

}  // namespace quintet::detail::model
