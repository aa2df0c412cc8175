#include "model/profile.hpp"

#include <algorithm>
#include <cmath>
#include <quintet/error.hpp>

namespace quintet::detail::model {
namespace {

constexpr double mebibyte = 1 << 20;

// The ratios are an H100's.
DeviceProfile derive_gpu(const DeviceProperties& device) {
  constexpr double reachable_share = 0.9;
  constexpr double peak_bytes_per_thread_second = 12e6;
  const double threads = device.threads;
  const double peak = device.peak_bytes_per_second > 0 ? device.peak_bytes_per_second
                                                       : threads * peak_bytes_per_thread_second;
  return {
      .name = device.name + " (derived)",
      .bytes_per_second = reachable_share * peak,
      .cached_bytes_per_second = 2 * peak,
      // Half, since a large L2 is split in two and each half caches for its own multiprocessors.
      .cache_bytes = device.cache_bytes > 0 ? device.cache_bytes / 2 : 4 * mebibyte,
      .steps_per_second = threads * 2e6,
      .step_seconds = 1.2e-7,
      .launch_seconds = 4e-6,
      .allocation_seconds = 1e-4,
      .lanes = 32};
}

// The figures are typical of a server core, and memory saturates at about a dozen of them.
DeviceProfile derive_cpu(const DeviceProperties& device) {
  constexpr double step_seconds = 5e-10;
  const double threads = device.threads;
  return {.name = device.name + " (derived)",
          .bytes_per_second = 2e10 * std::min(threads, 12.0),
          .cached_bytes_per_second = 6e10 * threads,
          .cache_bytes = 16 * mebibyte,
          .steps_per_second = threads / step_seconds,
          .step_seconds = step_seconds * (1 - 1 / threads),
          .launch_seconds = device.threads > 1 ? 2e-6 : 1e-7,
          .allocation_seconds = 1e-6,
          .lanes = 1};
}

}  // namespace

DeviceProfile derive_profile(const DeviceProperties& device) {
  return device.is_gpu ? derive_gpu(device) : derive_cpu(device);
}

void require_usable(const DeviceProfile& profile) {
  const auto require = [&](const char* field, double value, bool may_be_zero) {
    if (std::isfinite(value) && (value > 0 || (may_be_zero && value == 0))) return;
    throw ArgumentError("the profile '", profile.name, "' has ", field, " = ", value,
                        ", which must be finite and ", may_be_zero ? "not negative" : "positive");
  };
  require("bytes_per_second", profile.bytes_per_second, false);
  require("cached_bytes_per_second", profile.cached_bytes_per_second, false);
  require("steps_per_second", profile.steps_per_second, false);
  require("lanes", profile.lanes, false);
  require("cache_bytes", profile.cache_bytes, true);
  require("step_seconds", profile.step_seconds, true);
  require("launch_seconds", profile.launch_seconds, true);
  require("allocation_seconds", profile.allocation_seconds, true);
}

}  // namespace quintet::detail::model
