#include "model/profile.hpp"

#include <algorithm>
#include <cstdlib>
#include <mutex>
#include <quintet/error.hpp>

#include "runtime/text.hpp"
#include "shipped_profiles.hpp"

namespace quintet::detail::model {
namespace {

struct Range {
  double least;
  double most;
};

// Within these ranges no prediction overflows.
constexpr Range count_range = {1, 1 << 16};
constexpr Range bytes_range = {1, 1e16};
constexpr Range seconds_range = {0, 1e4};
constexpr Range factor_range = {1e-4, 1e4};

Range range_of(std::string_view figure) {
  if (figure.ends_with("_seconds")) return seconds_range;
  return figure.ends_with("_factor") ? factor_range : bytes_range;
}

/// A shipped profile, and what its device says of itself.
struct Reference {
  const char* text;
  double peak_bytes_per_second;
  double cache_bytes;
};

constexpr Reference gpu_reference = {shipped_gpu_profile, 3.352e12, 50 << 20};
constexpr Reference cpu_reference = {shipped_cpu_profile, 0, 300 << 20};

DeviceProfile profile_of(const Reference& reference) {
  return parse_profiles(reference.text, "shipped").front();
}

const DeviceProfile* profile_named(const std::vector<DeviceProfile>& profiles,
                                   const std::string& device) {
  const auto found = std::find_if(profiles.begin(), profiles.end(),
                                  [&](const DeviceProfile& one) { return one.device == device; });
  return found == profiles.end() ? nullptr : &*found;
}

DeviceProfile shipped_or_derived(const DeviceProperties& device) {
  // A virtual machine hides its processor's model, so only a GPU is known by its name.
  if (!device.is_gpu) return derive_profile(device);
  DeviceProfile shipped = profile_of(gpu_reference);
  return shipped.device == device.name ? shipped : derive_profile(device);
}

/// Kernels that are newer than a stored profile take the costs they would have had without it.
DeviceProfile completed(DeviceProfile stored, const DeviceProperties& device) {
  stored.kernels.merge(shipped_or_derived(device).kernels);
  return stored;
}

DeviceProfile choose_profile(const DeviceProperties& device, const std::string& path) {
  if (path.empty()) return shipped_or_derived(device);
  const std::vector<DeviceProfile> stored = load_profiles(path);
  if (const auto* found = profile_named(stored, device.name)) return completed(*found, device);
  // One file may serve a whole cluster, so this is no error; the report shows it.
  DeviceProfile profile = shipped_or_derived(device);
  profile.source += "; " + path + " has none for this device";
  return profile;
}

}  // namespace

DeviceProfile derive_profile(const DeviceProperties& device) {
  // About this many cores draw all that a server's memory delivers.
  constexpr int saturating_threads = 12;
  const Reference& reference = device.is_gpu ? gpu_reference : cpu_reference;
  DeviceProfile profile = profile_of(reference);
  const double processors = static_cast<double>(device.processors) / profile.processors;
  double memory = processors;
  if (!device.is_gpu) {
    memory = std::min(processors, static_cast<double>(saturating_threads) / profile.processors);
  } else if (device.peak_bytes_per_second > 0) {
    memory = device.peak_bytes_per_second / reference.peak_bytes_per_second;
  }
  const double cache = device.cache_bytes > 0 ? device.cache_bytes / reference.cache_bytes : 1;

  profile.device = device.name;
  profile.source = "derived";
  profile.processors = device.processors;
  profile.bytes_per_second *= memory;
  profile.miss_seconds /= memory;
  profile.cached_bytes_per_second *= processors;
  profile.gather_seconds /= processors;
  profile.cache_bytes *= cache;
  // On a CPU the cores' own caches and page tables limit this, more than the shared cache.
  if (device.is_gpu) profile.gather_cache_bytes *= cache;
  if (device.processors == 1) {
    // There are no threads to wake.
    for (auto& [name, costs] : profile.kernels) costs.start_seconds = costs.launch_seconds = 1e-7;
  }
  return profile;
}

const DeviceProfile& find_profile(const DeviceProperties& device) {
  static std::mutex mutex;
  static std::map<std::pair<std::string, std::string>, DeviceProfile> known;
  const char* variable = std::getenv("QUINTET_PROFILE");
  const std::pair<std::string, std::string> key(device.name, variable != nullptr ? variable : "");
  const std::lock_guard lock(mutex);
  auto found = known.find(key);
  if (found == known.end()) found = known.emplace(key, choose_profile(device, key.second)).first;
  return found->second;
}

DeviceProfile profile_in(const std::filesystem::path& path, const DeviceProperties& device) {
  const std::vector<DeviceProfile> stored = load_profiles(path);
  if (const auto* found = profile_named(stored, device.name)) return completed(*found, device);
  constexpr std::size_t most_named = 8;
  std::string others;
  for (std::size_t i = 0; i < std::min(stored.size(), most_named); ++i) {
    others += "; it has one for " + quote_name(stored[i].device);
  }
  if (stored.size() > most_named) others += concat("; and ", stored.size() - most_named, " more");
  throw FileError("the file ", path.string(), " has no profile for ", quote_name(device.name),
                  others);
}

void require_usable(const DeviceProfile& profile) {
  const auto require = [&](std::string_view kernel, std::string_view field, double value,
                           Range range) {
    if (value >= range.least && value <= range.most) return;
    throw ArgumentError("the profile of ", quote_name(profile.device), " has ", field, " = ", value,
                        kernel.empty() ? "" : " for the kernel " + quote(kernel),
                        ", which must be from ", range.least, " to ", range.most);
  };
  require("", "processors", profile.processors, count_range);
  require("", "lanes", profile.lanes, count_range);
  for (const auto& field : device_fields) {
    require("", field.name, profile.*field.member, range_of(field.name));
  }
  for (const auto& [kernel, costs] : profile.kernels) {
    for (const auto& field : kernel_fields) {
      require(kernel, field.name, costs.*field.member, range_of(field.name));
    }
  }
}

}  // namespace quintet::detail::model
