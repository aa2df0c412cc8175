// The entries behind quintet::Tuning, in a form that fits every family.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

namespace quintet::detail::model {

struct TuningKey {
  std::string operation;
  std::string device;
  std::string problem;  // all else that the winner depends on, in the family's own words

  auto operator<=>(const TuningKey&) const = default;
};

struct SavedSetting {
  std::string algorithm;
  std::map<std::string, std::int64_t> parameters = {};

  bool operator==(const SavedSetting&) const = default;
};

struct TuningEntry {
  std::vector<SavedSetting> choice;  // the whole, and then any parts
  double seconds = 0;                // that a call took

  bool operator==(const TuningEntry&) const = default;
};

class TuningTable {
 public:
  using Entries = std::map<TuningKey, TuningEntry>;

  std::optional<TuningEntry> find(const TuningKey& key) const {
    const std::lock_guard lock(mutex_);
    const auto found = entries_.find(key);
    return found == entries_.end() ? std::nullopt : std::optional(found->second);
  }

  void set(const TuningKey& key, const TuningEntry& entry) {
    const std::lock_guard lock(mutex_);
    entries_[key] = entry;
  }

  Entries entries() const {
    const std::lock_guard lock(mutex_);
    return entries_;
  }

  std::string source = "the tuning";  // for messages; set before the table is shared

 private:
  mutable std::mutex mutex_;
  Entries entries_;
};

}  // namespace quintet::detail::model
