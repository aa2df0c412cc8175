#include "spgemm/targets.hpp"

#include <quintet/error.hpp>

#include "support/matrices.hpp"

namespace quintet::test {

std::vector<SpgemmOptions> product_configurations(const std::vector<Backend>& backends) {
  using enum SpgemmAlgorithm;
  std::vector<SpgemmOptions> all;
  for (const Backend backend : backends) {
    all.push_back({.backend = backend});
    for (const SpgemmAlgorithm algorithm : spgemm_algorithms) {
      all.push_back({.algorithm = algorithm, .backend = backend});
    }
    // The others add in a fixed order anyway.
    for (const SpgemmAlgorithm algorithm : {automatic, reg_hash, bitmap, global_hash}) {
      all.push_back({.algorithm = algorithm, .backend = backend, .deterministic = true});
    }
  }
  return all;
}

std::string name_of(const SpgemmOptions& options) {
  return detail::concat(to_string(options.algorithm), ", ", to_string(options.backend),
                        options.deterministic ? ", deterministic" : "");
}

Factors ProductTarget::typed(Factors factors) const {
  if (!is_complex) return factors;
  return {made_complex(std::move(factors.A), 1), made_complex(std::move(factors.B), 2)};
}

::testing::AssertionResult ProductTarget::agrees(const Factors& factors, Route route,
                                                 std::optional<std::size_t> workspace_limit) const {
  const Factors given = typed(factors);
  return gives(given, reference::spgemm(given.A, given.B), route, workspace_limit);
}

::testing::AssertionResult ProductTarget::gives(const Factors& factors,
                                                const reference::ExpectedProduct& expected,
                                                Route route,
                                                std::optional<std::size_t> workspace_limit) const {
  std::vector<SpgemmOptions> all = product_configurations(backends);
  // A CPU thread has one way to add.
  std::erase_if(all,
                [&](const SpgemmOptions& options) { return options.deterministic && !is_gpu; });
  for (SpgemmOptions& options : all) options.workspace_limit = workspace_limit;
  return gives(factors, expected, all, route);
}

::testing::AssertionResult ProductTarget::gives(const Factors& factors,
                                                const reference::ExpectedProduct& expected,
                                                const std::vector<SpgemmOptions>& configurations,
                                                Route route) const {
  for (const SpgemmOptions& options : configurations) {
    const std::string difference =
        expected.first_difference(multiply(factors, options, route).C, epsilon);
    if (difference.empty()) continue;
    return ::testing::AssertionFailure() << detail::concat(difference, "; ", name_of(options),
                                                           ", route ", static_cast<int>(route));
  }
  return ::testing::AssertionSuccess();
}

}  // namespace quintet::test
