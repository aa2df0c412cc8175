// How well the model predicted and chose.
#pragma once

#include <iosfwd>

#include "operation.hpp"

namespace quintet::perf {

using Names = std::vector<std::string>;

/// The generated inputs and the real set.
Names judged_inputs(const std::vector<InputSet>& sets);

/// The implementations that force an algorithm on the automatic choice's backend.
Names forced_on(const Record& record, const std::string& prefix);

void print_model(std::ostream& out, const std::string& operation, const Names& inputs);

}  // namespace quintet::perf
