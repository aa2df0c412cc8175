// Convolution's part in calibration.
#pragma once

#include "calibrate/calibration.hpp"

namespace quintet::detail::conv {

/// They keep a reference to `exec`.
template <class Exec>
std::vector<model::Experiment> experiments(const Exec& exec);

}  // namespace quintet::detail::conv
