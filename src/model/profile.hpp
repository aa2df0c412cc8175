#pragma once

#include <quintet/model.hpp>
#include <string>

namespace quintet::detail::model {

/// What a device says of itself. Zero stands for unknown.
struct DeviceProperties {
  std::string name;
  bool is_gpu = false;
  int threads = 1;  // that can be resident at once
  double peak_bytes_per_second = 0;
  double cache_bytes = 0;
};

/// A profile for a device that has not been measured.
DeviceProfile derive_profile(const DeviceProperties& device);

/// Throws ArgumentError unless every rate is usable.
void require_usable(const DeviceProfile& profile);

}  // namespace quintet::detail::model
