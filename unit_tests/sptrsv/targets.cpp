#include "sptrsv/targets.hpp"

#include <quintet/error.hpp>

#include "reference/inputs.hpp"
#include "support/matrices.hpp"

namespace quintet::test {

std::vector<SptrsvOptions> solve_configurations(const std::vector<Backend>& backends) {
  std::vector<SptrsvOptions> all;
  for (const Backend backend : backends) {
    all.push_back({.backend = backend});
    for (const SptrsvAlgorithm algorithm : sptrsv_algorithms) {
      all.push_back({.algorithm = algorithm, .backend = backend});
    }
    // The last are more than a GPU runs at once, and more than a small matrix has rows.
    for (const int bands : {1, 3, 700}) {
      all.push_back(
          {.algorithm = SptrsvAlgorithm::level_bands, .backend = backend, .bands = bands});
    }
  }
  return all;
}

std::string name_of(const SptrsvOptions& options) {
  return detail::concat(to_string(options.algorithm), ", ", to_string(options.backend), ", bands ",
                        options.bands);
}

SolveProblem SolveTarget::problem(HostMatrix A, Triangle triangle, Op op, int vectors) const {
  if (is_complex) A = made_complex(std::move(A), 1);
  HostArray b = reference::random_array(A.rows, vectors, is_complex, 2);
  return {std::move(A), std::move(b), triangle, op};
}

::testing::AssertionResult SolveTarget::agrees(const SolveProblem& p,
                                               const std::vector<SptrsvOptions>& configurations,
                                               Route route) const {
  const reference::Expected expected = reference::sptrsv(p.system());
  const double precision = epsilon_of(p.storage, epsilon);
  for (const SptrsvOptions& options : configurations) {
    const HostArray x = solve(p, options, route);
    // The second is the sharper where errors could add up.
    const std::string difference =
        expected.first_difference(x, precision) +
        reference::sptrsv_given(p.system(), x).first_difference(x, precision);
    if (difference.empty()) continue;
    return ::testing::AssertionFailure()
           << detail::concat(difference, "; ", name_of(options), ", ", to_string(p.triangle), ", ",
                             to_string(p.diagonal), ", Op::", to_string(p.op), ", route ",
                             static_cast<int>(route), ", ", p.b.cols, " vectors in placement ",
                             static_cast<int>(p.placement));
  }
  return ::testing::AssertionSuccess();
}

}  // namespace quintet::test
