#include <algorithm>
#include <quintet/error.hpp>
#include <set>

#include "io/output_file.hpp"
#include "model/json_file.hpp"
#include "model/profile.hpp"

namespace quintet {
namespace detail::model {
namespace {

constexpr FileKind profile_file = {"profile", 1};

DeviceProfile read_profile(const Json& entry, const std::string& source) {
  DeviceProfile profile = {.device = text_member(entry, "device"),
                           .source = source,
                           .processors = integer_member(entry, "processors"),
                           .lanes = integer_member(entry, "lanes")};
  for (const auto& field : device_fields) profile.*field.member = number_member(entry, field.name);
  for (const auto& kernel : member(entry, "kernels", Json::value_t::object).items()) {
    KernelCosts& costs = profile.kernels[kernel.key()];
    for (const auto& field : kernel_fields) {
      if (field.is_optional && !kernel.value().contains(field.name)) continue;
      costs.*field.member = number_member(kernel.value(), field.name);
    }
  }
  require_usable(profile);
  return profile;
}

void write_profiles(std::ostream& out, const std::vector<DeviceProfile>& profiles) {
  nlohmann::ordered_json entries;
  for (const DeviceProfile& profile : profiles) {
    require_usable(profile);
    nlohmann::ordered_json entry = {
        {"device", profile.device}, {"processors", profile.processors}, {"lanes", profile.lanes}};
    for (const auto& field : device_fields) entry[field.name] = profile.*field.member;
    auto& kernels = entry["kernels"] = nlohmann::ordered_json::object();
    for (const auto& [name, costs] : profile.kernels) {
      for (const auto& field : kernel_fields) {
        if (field.is_optional && costs.*field.member == 0) continue;
        kernels[name][field.name] = costs.*field.member;
      }
    }
    entries.push_back(entry);
  }
  write_entries(out, profile_file, entries);
}

}  // namespace

std::vector<DeviceProfile> parse_profiles(std::string_view text, const std::string& source) {
  std::vector<DeviceProfile> profiles;
  std::set<std::string> devices;
  read_entries(text, source, profile_file, [&](const Json& entry) {
    profiles.push_back(read_profile(entry, source));
    if (!devices.insert(profiles.back().device).second) {
      throw ArgumentError("it has two profiles of '", profiles.back().device, "'");
    }
  });
  return profiles;
}

}  // namespace detail::model

std::vector<DeviceProfile> load_profiles(const std::filesystem::path& path) {
  using namespace detail::model;
  return parse_profiles(read_text(path, profile_file), path.string());
}

void save(std::ostream& out, const DeviceProfile& profile) {
  detail::model::write_profiles(out, {profile});
}

void save(const std::filesystem::path& path, const DeviceProfile& profile) {
  std::vector<DeviceProfile> profiles;
  if (detail::io::holds_data(path)) profiles = load_profiles(path);
  std::erase_if(profiles, [&](const DeviceProfile& old) { return old.device == profile.device; });
  profiles.push_back(profile);
  detail::io::replace_file(
      path, [&](std::ostream& out) { detail::model::write_profiles(out, profiles); });
}

}  // namespace quintet
