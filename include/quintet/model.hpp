// What the performance model knows of a device, and what it says of a candidate.
#pragma once

#include <string>

namespace quintet {

/// The rates from which run times are predicted. A step is one thread's handling of one entry.
struct DeviceProfile {
  std::string name;
  double bytes_per_second = 0;         ///< streaming from main memory
  double cached_bytes_per_second = 0;  ///< streaming from the last-level cache
  double cache_bytes = 0;              ///< the working set that stays in that cache
  double steps_per_second = 0;         ///< of all threads together
  double step_seconds = 0;             ///< that the others wait for each step of the busiest thread
  double launch_seconds = 0;
  double allocation_seconds = 0;
  int lanes = 1;  ///< threads that can share a row cheaply: 1 on a CPU
};

/// The profile that calls on `exec` use unless their options give another.
template <class Exec>
DeviceProfile device_profile(const Exec& exec);

struct Prediction {
  std::string candidate;
  double seconds = 0;        ///< for one call
  double setup_seconds = 0;  ///< for conversion, once
};

}  // namespace quintet
