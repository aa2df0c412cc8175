#pragma once

#include <cstdint>
#include <quintet/host_io.hpp>
#include <string>
#include <vector>

namespace quintet::reference {

using Vertices = std::vector<std::int64_t>;

struct ExpectedSearch {
  Vertices levels;
  Vertices least_parents;
  std::int64_t reached = 0;
  std::int64_t level_count = 0;

  /// Describes the first vertex whose level is wrong; empty if there is none.
  std::string first_difference(const Vertices& actual) const;

  /// The same for a parent that is not of the level before, or has no edge to its child.
  std::string first_false_parent(const HostMatrix& A, const Vertices& parents) const;
};

/// With a queue, along the edges from i to j where A(i, j) is stored.
ExpectedSearch bfs(const HostMatrix& A, const Vertices& sources);

}  // namespace quintet::reference
