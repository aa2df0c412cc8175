// Ten iterations of preconditioned conjugate gradients on A * out = in.
#pragma once

#include <iosfwd>

#include "operation.hpp"

namespace quintet::perf {

Operation pcg_operation();

/// The time of one iteration.
void print_pcg_summary(std::ostream& out, const std::vector<Input>& inputs);

}  // namespace quintet::perf
