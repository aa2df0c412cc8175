#include "reference/bfs.hpp"

#include <algorithm>
#include <quintet/error.hpp>

namespace quintet::reference {

using detail::concat;

std::string ExpectedSearch::first_difference(const Vertices& actual) const {
  if (actual.size() != levels.size()) return concat("there are ", actual.size(), " levels");
  const auto [own, other] = std::ranges::mismatch(levels, actual);
  if (own == levels.end()) return {};
  return concat("vertex ", own - levels.begin() + 1, " has the level ", *other, ", not ", *own);
}

std::string ExpectedSearch::first_false_parent(const HostMatrix& A, const Vertices& parents) const {
  if (parents.size() != levels.size()) return concat("there are ", parents.size(), " parents");
  std::vector<bool> has_edge(levels.size());
  for (std::int64_t from = 0; from < A.rows; ++from) {
    for (std::int64_t k = A.row_offsets[from]; k < A.row_offsets[from + 1]; ++k) {
      const std::int64_t to = A.columns[k];
      if (parents[to] == from && levels[from] == levels[to] - 1) has_edge[to] = true;
    }
  }
  for (std::int64_t v = 0; v < A.rows; ++v) {
    if (levels[v] > 0 ? has_edge[v] : parents[v] == least_parents[v]) continue;
    return concat("vertex ", v + 1, " cannot have the parent ", parents[v] + 1);
  }
  return {};
}

ExpectedSearch bfs(const HostMatrix& A, const Vertices& sources) {
  ExpectedSearch found = {Vertices(A.rows, -1), Vertices(A.rows, -1)};
  Vertices queue;
  const auto visit = [&](std::int64_t vertex, std::int64_t level, std::int64_t parent) {
    if (found.levels.at(vertex) < 0) {
      found.levels[vertex] = level;
      found.least_parents[vertex] = parent;
      found.level_count = level + 1;
      queue.push_back(vertex);
    } else if (found.levels[vertex] == level) {
      found.least_parents[vertex] = std::min(found.least_parents[vertex], parent);
    }
  };
  for (const std::int64_t source : sources) visit(source, 0, source);
  for (; found.reached < std::ssize(queue); ++found.reached) {
    const std::int64_t from = queue[found.reached];
    for (std::int64_t k = A.row_offsets[from]; k < A.row_offsets[from + 1]; ++k) {
      visit(A.columns[k], found.levels[from] + 1, from);
    }
  }
  return found;
}

}  // namespace quintet::reference
