#include "bfs/targets.hpp"

#include <quintet/error.hpp>
#include <random>

#include "model/profile.hpp"
#include "support/matrices.hpp"

namespace quintet::test {
namespace {

/// One in which only the load counts, and so even a small graph changes its step from level to
/// level. A lone team is never worth it, or else only for a handful of edges.
DeviceProfile restless_profile(bool has_lone_team) {
  DeviceProfile profile = detail::model::derive_profile({.name = "restless", .processors = 2});
  for (const char* backend : {"tuned", "generic"}) {
    const auto set = [&](const char* kernel, double level, double vertex, double item) {
      profile.kernels[detail::concat("bfs/", backend, '/', kernel)] = {
          .start_seconds = level * 1e-6,
          .thread_seconds = vertex * 1e-6,
          .step_seconds = item * 1e-6};
    };
    for (const char* kernel : {"push", "push_tiles"}) set(kernel, 20, 0, 4);
    for (const char* kernel : {"pull", "pull_tiles"}) set(kernel, 40, 1, 1);
    set("sweep", 200, 0, 2);
    set("push_alone", has_lone_team ? 1 : 1e6, 0, 5);
  }
  return profile;
}

}  // namespace

std::vector<BfsOptions> search_configurations(const std::vector<Backend>& backends) {
  std::vector<BfsOptions> all;
  for (const Backend backend : backends) {
    all.push_back({.backend = backend});
    for (const BfsAlgorithm algorithm : bfs_algorithms) all.push_back({algorithm, backend});
    all.push_back(
        {.algorithm = BfsAlgorithm::hybrid, .backend = backend, .profile = restless_profile(true)});
    all.push_back(
        {.algorithm = BfsAlgorithm::tiles, .backend = backend, .profile = restless_profile(false)});
  }
  return all;
}

HostMatrix squared(HostMatrix A) {
  A.rows = A.cols = std::max(A.rows, A.cols);
  A.row_offsets.resize(A.rows + 1, A.nnz());
  return A;
}

SearchProblem random_search(std::uint64_t seed) {
  using Size = std::int64_t;
  std::mt19937_64 engine(seed);
  const auto below = [&](Size limit) { return static_cast<Size>(engine() % limit); };
  const Size n = 1 + below(3000);
  const Size reach = 1 + below(Size{4} << below(10));
  const Size most_edges = 2 + below(12);
  const HostMatrix A = matrix_by_rows(n, n, [&](Size v) {
    Columns targets(below(100) == 0 ? below(400) : below(most_edges));
    for (Size& target : targets) target = (v + below(reach) + n - reach / 2 % n) % n;
    return targets;
  });
  return {A, {{below(n)}, {below(n), below(n), below(n)}}};
}

std::string name_of(const BfsOptions& options) {
  return detail::concat(to_string(options.algorithm), ", ", to_string(options.backend),
                        options.profile ? ", restless" : "");
}

::testing::AssertionResult SearchTarget::agrees(const SearchProblem& p, Route route,
                                                bool is_deterministic) const {
  std::vector<BfsOptions> all = search_configurations(backends);
  for (BfsOptions& options : all) options.deterministic = is_deterministic;
  return agrees(p, all, route);
}

::testing::AssertionResult SearchTarget::agrees(const SearchProblem& p,
                                                const std::vector<BfsOptions>& configurations,
                                                Route route) const {
  std::vector<reference::ExpectedSearch> all_expected;
  all_expected.reserve(p.sources.size());
  for (const Vertices& sources : p.sources) all_expected.push_back(reference::bfs(p.A, sources));
  for (const BfsOptions& options : configurations) {
    const std::vector<SearchResult> results = search(p, options, route);
    for (std::size_t i = 0; i < p.sources.size(); ++i) {
      const SearchResult& found = results.at(i);
      const reference::ExpectedSearch& expected = all_expected[i];
      std::string difference = expected.first_difference(found.levels);
      if (p.has_parents) difference += expected.first_false_parent(p.A, found.parents);
      if (options.deterministic && found.parents != expected.least_parents)
        difference += " not the least parents";
      if (found.reached != expected.reached || found.level_count != expected.level_count) {
        difference +=
            detail::concat(' ', found.reached, " reached in ", found.level_count, " levels");
      }
      if (difference.empty()) continue;
      return ::testing::AssertionFailure()
             << detail::concat(difference, "; search ", i, ", ", name_of(options), ", route ",
                               static_cast<int>(route));
    }
  }
  return ::testing::AssertionSuccess();
}

}  // namespace quintet::test
