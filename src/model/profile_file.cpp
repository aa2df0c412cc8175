#include <algorithm>
#include <quintet/error.hpp>
#include <set>

#include "model/json_file.hpp"
#include "model/profile.hpp"
#include "runtime/output_file.hpp"
#include "runtime/text.hpp"

namespace quintet {
namespace detail::model {
namespace {

constexpr FileKind profile_file = {"profile", 1};

KernelCosts read_costs(const Json& json) {
  KernelCosts costs;
  for (const auto& field : kernel_fields) {
    if (field.is_optional && !json.contains(field.name)) continue;
    costs.*field.member = number_member(json, field.name);
  }
  // A misspelt name of an optional figure would leave that zero.
  for (const auto& figure : json.items()) {
    const auto is_named = [&](const auto& field) { return figure.key() == field.name; };
    if (std::ranges::none_of(kernel_fields, is_named)) {
      throw ArgumentError("there is no figure ", quote(figure.key()));
    }
  }
  return costs;
}

nlohmann::ordered_json to_json(const KernelCosts& costs) {
  nlohmann::ordered_json json;
  for (const auto& field : kernel_fields) {
    if (!field.is_optional || costs.*field.member != 0) json[field.name] = costs.*field.member;
  }
  return json;
}

DeviceProfile read_profile(const Json& entry, const std::string& source) {
  DeviceProfile profile = {.device = text_member(entry, "device"),
                           .source = source,
                           .processors = integer_member(entry, "processors"),
                           .lanes = integer_member(entry, "lanes")};
  for (const auto& field : device_fields) profile.*field.member = number_member(entry, field.name);
  for (const auto& kernel : member(entry, "kernels", Json::value_t::object).items()) {
    within("the kernel " + quote(kernel.key()),
           [&] { profile.kernels[kernel.key()] = read_costs(kernel.value()); });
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
    // Gathered in a map, since an ordered object searches all its keys to add one.
    std::map<std::string, nlohmann::ordered_json> kernels;
    for (const auto& [name, costs] : profile.kernels) kernels[name] = to_json(costs);
    entry["kernels"] = kernels;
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
      throw ArgumentError("there is a second profile of ", quote_name(profiles.back().device));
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
  if (detail::holds_data(path)) profiles = load_profiles(path);
  std::erase_if(profiles, [&](const DeviceProfile& old) { return old.device == profile.device; });
  profiles.push_back(profile);
  detail::replace_file(path,
                       [&](std::ostream& out) { detail::model::write_profiles(out, profiles); });
}

}  // namespace quintet
