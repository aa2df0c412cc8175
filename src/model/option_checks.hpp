// Checks of options, each of which throws ArgumentError.
#pragma once

#include <algorithm>
#include <quintet/error.hpp>
#include <quintet/options.hpp>

#include "model/profile.hpp"

namespace quintet::detail {

inline void require_within(const char* name, int value, int most) {
  if (value < 0 || value > most) {
    throw ArgumentError(name, " is ", value, ", but must be from 0 to ", most);
  }
}

template <class Values>
void require_among(const char* name, int value, const Values& values) {
  if (value == 0 || std::ranges::count(values, value) > 0) return;
  std::string list;
  for (const int allowed : values) list += concat(allowed, ", ");
  throw ArgumentError(name, " is ", value, ", but must be ", list, "or 0 for any");
}

/// The fields that the families share.
template <class Options>
void require_common(const Options& options) {
  // These refuse a value outside their enumerations.
  to_string(options.algorithm);
  to_string(options.backend);
  if (options.profile) model::require_usable(*options.profile);
  if constexpr (requires { options.expected_calls; }) {
    if (options.expected_calls < 1) {
      throw ArgumentError("expected_calls is ", options.expected_calls, ", but must be at least 1");
    }
  }
}

}  // namespace quintet::detail
