#include "ilu/targets.hpp"

#include <quintet/error.hpp>

#include "reference/inputs.hpp"
#include "support/matrices.hpp"

namespace quintet::test {

IluProblem IluTarget::problem(HostMatrix A, Factorization factorization, int vectors) const {
  if (is_complex) A = made_complex(std::move(A), 1);
  for (std::int64_t row = 0; row < A.rows && is_complex; ++row) {
    for (std::int64_t k = A.row_offsets[row]; k < A.row_offsets[row + 1]; ++k) {
      if (A.columns[k] != row) continue;
      A.values.parts[2 * k] *= 1.5;  // as the other entries have grown
      if (factorization == Factorization::ic0) A.values.parts[2 * k + 1] = 0;
    }
  }
  HostArray r = reference::random_array(A.rows, vectors, is_complex, 2);
  return {std::move(A), std::move(r), factorization};
}

::testing::AssertionResult IluTarget::agrees(const IluProblem& p,
                                             const std::vector<IluOptions>& configurations,
                                             Route route) const {
  const reference::ExpectedFactors factors = reference::ilu(p.A, p.factorization, p.shift);
  if (factors.singular_row) return ::testing::AssertionFailure() << "the problem is singular";
  const double precision = epsilon_of(p.storage, epsilon);
  HostMatrix checked = {-1};
  reference::Expected solution;
  for (const IluOptions& options : configurations) {
    const IluResult result = solve(p, options, route);
    std::string difference;
    // Most configurations give the same factors.
    if (result.LU != checked) {
      difference = factors.first_difference(result.LU, epsilon);
      if (difference.empty()) solution = reference::ilu_apply(result.LU, p.r);
      checked = result.LU;
    }
    if (difference.empty()) difference = solution.first_difference(result.z, precision);
    if (difference.empty()) continue;
    return ::testing::AssertionFailure()
           << detail::concat(difference, "; ", name_of(options), ", ", to_string(p.factorization),
                             ", route ", static_cast<int>(route), ", ", p.r.cols,
                             " vectors in placement ", static_cast<int>(p.placement));
  }
  return ::testing::AssertionSuccess();
}

}  // namespace quintet::test
