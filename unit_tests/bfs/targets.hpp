// Runs searches described on the host on any target.
#pragma once

#include <quintet/bfs_options.hpp>

#include "reference/bfs.hpp"
#include "support/target.hpp"

namespace quintet::test {

using reference::Vertices;

struct SearchProblem {
  HostMatrix A;
  std::vector<Vertices> sources;  // for one plan, one search after another
  bool has_parents = true;
};

/// With vertices that no edge leaves, or none enters, to make it so.
HostMatrix squared(HostMatrix A);

/// From one source and from three, in a graph of any diameter.
SearchProblem random_search(std::uint64_t seed);

struct SearchResult {
  Vertices levels;
  Vertices parents;
  std::int64_t reached;
  std::int64_t level_count;
};

/// The automatic choice and each algorithm on each of `backends`, and then some with profiles that
/// make a search take other steps.
std::vector<BfsOptions> search_configurations(const std::vector<Backend>& backends);

std::string name_of(const BfsOptions& options);

struct SearchTarget : TargetTraits {
  /// Also fails the test if a search changed anything but the levels and the parents.
  std::vector<SearchResult> (*search)(const SearchProblem&, const BfsOptions&, Route);

  /// Under every configuration.
  ::testing::AssertionResult agrees(const SearchProblem& problem, Route route = Route::plan,
                                    bool is_deterministic = false) const;
  ::testing::AssertionResult agrees(const SearchProblem& problem,
                                    const std::vector<BfsOptions>& configurations,
                                    Route route) const;
};

std::vector<SearchTarget> search_targets();

}  // namespace quintet::test
