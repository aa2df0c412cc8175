#include <cmath>
#include <quintet/error.hpp>
#include <quintet/tuning.hpp>

#include "model/json_file.hpp"
#include "model/tuning_table.hpp"
#include "runtime/output_file.hpp"
#include "runtime/text.hpp"

namespace quintet {
namespace detail::model {
namespace {

constexpr FileKind tuning_file = {"tuning", 1};

/// 4.0 is as good as 4. Up to 2^53, every program that passes JSON on keeps an integer exact.
std::int64_t parameter_from(const std::string& name, const Json& json) {
  const double value = json.is_number() ? json.get<double>() : NAN;
  if (value != std::trunc(value) || std::abs(value) >= 0x1p53) {
    throw ArgumentError("the parameter ", quote_name(name), " should be an integer below 2^53");
  }
  return static_cast<std::int64_t>(value);
}

SavedSetting read_setting(const Json& json) {
  SavedSetting setting = {text_member(json, "algorithm")};
  for (const auto& parameter : member(json, "parameters", Json::value_t::object).items()) {
    setting.parameters[parameter.key()] = parameter_from(parameter.key(), parameter.value());
  }
  return setting;
}

void read_entry(const Json& json, TuningTable& table) {
  const TuningKey key = {text_member(json, "operation"), text_member(json, "device"),
                         text_member(json, "problem")};
  if (table.find(key))
    throw ArgumentError("there is a second choice for ", quote_name(key.problem));
  TuningEntry entry = {{}, number_member(json, "seconds")};
  if (entry.seconds < 0) throw ArgumentError("'seconds' is negative: ", entry.seconds);
  for (const Json& setting : member(json, "choice", Json::value_t::array)) {
    entry.choice.push_back(read_setting(setting));
  }
  if (entry.choice.empty()) throw ArgumentError("the choice is empty");
  table.set(key, entry);
}

nlohmann::ordered_json tuning_json(const TuningTable::Entries& entries) {
  auto all = nlohmann::ordered_json::array();
  for (const auto& [key, entry] : entries) {
    auto choice = nlohmann::ordered_json::array();
    for (const SavedSetting& setting : entry.choice) {
      choice.push_back({{"algorithm", setting.algorithm}, {"parameters", setting.parameters}});
    }
    all.push_back({{"operation", key.operation},
                   {"device", key.device},
                   {"problem", key.problem},
                   {"seconds", entry.seconds},
                   {"choice", choice}});
  }
  return all;
}

}  // namespace
}  // namespace detail::model

Tuning::Tuning() : table_(std::make_shared<detail::model::TuningTable>()) {}

std::size_t Tuning::size() const { return table_->entries().size(); }

Tuning load_tuning(const std::filesystem::path& path) {
  using namespace detail::model;
  const Tuning tuning;
  tuning.table().source = path.string();
  read_entries(read_text(path, tuning_file), path.string(), tuning_file,
               [&](const Json& entry) { read_entry(entry, tuning.table()); });
  return tuning;
}

void save(const std::filesystem::path& path, const Tuning& tuning) {
  using namespace detail::model;
  TuningTable::Entries entries = tuning.table().entries();
  if (detail::holds_data(path)) entries.merge(load_tuning(path).table().entries());
  detail::replace_file(
      path, [&](std::ostream& out) { write_entries(out, tuning_file, tuning_json(entries)); });
}

}  // namespace quintet
