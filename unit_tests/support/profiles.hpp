// A profile for the tests that need no device.
#pragma once

#include "model/profile.hpp"

namespace quintet::test {

inline const DeviceProfile& h100() {
  static const DeviceProfile shipped = detail::model::find_profile({"NVIDIA H100 80GB HBM3", true});
  return shipped;
}

}  // namespace quintet::test
