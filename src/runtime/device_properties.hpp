#pragma once

#include <string>

namespace quintet::detail {

/// What a device says of itself. Zero stands for unknown.
struct DeviceProperties {
  std::string name;
  bool is_gpu = false;
  int processors = 1;
  double peak_bytes_per_second = 0;
  double cache_bytes = 0;
};

/// This machine's processor, when `space` runs `threads` on it.
DeviceProperties host_properties(const std::string& space, int threads);

}  // namespace quintet::detail
