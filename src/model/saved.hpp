// What the families share in reading and keying a tuning's entries.
#pragma once

#include <quintet/error.hpp>

#include "model/tuning_table.hpp"
#include "runtime/text.hpp"

namespace quintet::detail::model {

/// Returns read(), which turns a saved entry into a family's choice, and blames the entry if that
/// throws ArgumentError.
template <class Read>
auto read_saved(const TuningTable& table, const TuningKey& key, const Read& read) {
  try {
    return read();
  } catch (const ArgumentError& cause) {
    throw ArgumentError("the entry for '", key.problem, "' in ", table.source,
                        " is damaged: ", cause.what());
  }
}

template <class Algorithms>
auto algorithm_of(const SavedSetting& saved, const Algorithms& algorithms) {
  for (const auto algorithm : algorithms) {
    if (to_string(algorithm) == saved.algorithm) return algorithm;
  }
  throw ArgumentError("there is no algorithm ", quote(saved.algorithm));
}

/// Removes a parameter and returns it. One that was left out is zero.
inline std::int64_t take(SavedSetting& saved, const char* name) {
  const auto found = saved.parameters.extract(name);
  return found ? found.mapped() : 0;
}

inline void require_all_taken(const SavedSetting& saved) {
  if (saved.parameters.empty()) return;
  throw ArgumentError("there is no parameter ", quote(saved.parameters.begin()->first));
}

/// For a key: those of the options that are not left to the model.
inline std::string forced_text(std::initializer_list<std::pair<const char*, int>> options) {
  std::string text;
  for (const auto& [name, value] : options) {
    if (value != 0) text += concat(", ", name, ' ', value);
  }
  return text;
}

}  // namespace quintet::detail::model
