#pragma once

#include <quintet/error.hpp>

#include "model/tuning_table.hpp"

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

}  // namespace quintet::detail::model
