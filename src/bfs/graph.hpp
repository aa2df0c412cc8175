// The copies of a graph that the algorithms read.
#pragma once

#include <quintet/bfs_options.hpp>

#include "backends/common/bfs/graph.hpp"
#include "backends/common/bfs/steps.hpp"
#include "runtime/context.hpp"

namespace quintet::detail::bfs {

template <class Ordinal, class Offset>
struct KeptGraph {
  Graph<Ordinal, Offset> graph;
  Level whole;  // the vertices that can be entered, and all masks
};

/// Waits for the context's instance.
template <class Exec, class Ordinal, class Offset>
KeptGraph<Ordinal, Offset> make_graph(Context<Exec>& context, const CsrPattern<Ordinal, Offset>& A,
                                      BfsAlgorithm algorithm);

}  // namespace quintet::detail::bfs
