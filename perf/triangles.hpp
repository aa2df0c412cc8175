// Triangle counting: L * L under the mask L, for the strictly lower triangle of a graph.
#pragma once

#include "operation.hpp"

namespace quintet::perf {

Operation triangles_operation();

}  // namespace quintet::perf
