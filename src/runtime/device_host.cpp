#include <fstream>
#include <quintet/error.hpp>

#include "runtime/device_properties.hpp"

namespace quintet::detail {
namespace {

std::string processor_model() {
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line);) {
    const std::size_t colon = line.find(": ");
    if (line.starts_with("model name") && colon != std::string::npos) return line.substr(colon + 2);
  }
  return "CPU";
}

/// Of the last level, as one core sees it.
double cache_bytes() {
  double bytes = 0;
  for (int level = 0;; ++level) {
    std::ifstream size(concat("/sys/devices/system/cpu/cpu0/cache/index", level, "/size"));
    double kibibytes = 0;
    if (!(size >> kibibytes)) return bytes;
    bytes = kibibytes * 1024;
  }
}

}  // namespace

DeviceProperties host_properties(const std::string& space, int threads) {
  static const std::string model = processor_model();
  static const double cache = cache_bytes();
  return {.name = model + ", " + space + ", " + std::to_string(threads) +
                  (threads == 1 ? " thread" : " threads"),
          .processors = threads,
          .cache_bytes = cache};
}

}  // namespace quintet::detail
