// The levels of a symmetrised input's vertices, as a mean over several sources.
#pragma once

#include "operation.hpp"
#include "reference/bfs.hpp"

namespace quintet::perf {

/// Returns a call of search(source) for each source, and keeps a check of levels() after each.
Call call_searches(const Problem<double>& problem, const std::function<void(std::int64_t)>& search,
                   const std::function<reference::Vertices()>& levels);

Operation bfs_operation();

void add_graphblas_searches(std::vector<Implementation>& all);

}  // namespace quintet::perf
