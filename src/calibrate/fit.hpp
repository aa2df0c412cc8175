// Fits a profile to measured times.
#pragma once

#include <vector>

#include "model/predict.hpp"

namespace quintet::detail::model {

struct Sample {
  std::vector<Work> call;
  double seconds;
  double weight = 1;
  /// If not, it bears only on its own kernels' costs, once the device's figures are fitted.
  bool settles_device = true;
};

/// The profile whose predictions are relatively closest to the samples. A figure that they do not
/// settle stays near `start`'s, and the more so the smaller their `coverage` of the kinds of input.
DeviceProfile fit(DeviceProfile start, const std::vector<Sample>& samples, double coverage = 1);

/// The weighted median of |predicted - measured| / measured, for at least one sample.
double median_error(const DeviceProfile& profile, const std::vector<Sample>& samples);

}  // namespace quintet::detail::model
