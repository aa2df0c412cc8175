// Ten iterations of preconditioned conjugate gradients on A * out = in, whose mean is the time.
#pragma once

#include "operation.hpp"

namespace quintet::perf {

Operation pcg_operation();

}  // namespace quintet::perf
