#include "gauss_seidel/targets.hpp"

#include <quintet/error.hpp>

#include "reference/inputs.hpp"
#include "support/matrices.hpp"

namespace quintet::test {

HostMatrix with_ghosts(const HostMatrix& A, std::int64_t ghosts, std::int64_t most) {
  HostMatrix result = {A.rows, A.cols + ghosts};
  for (std::int64_t row = 0; row < A.rows; ++row) {
    for (std::int64_t k = A.row_offsets[row]; k < A.row_offsets[row + 1]; ++k) {
      result.columns.push_back(A.columns[k]);
      result.values.push_back(A.values[k]);
    }
    for (std::int64_t i = 0; ghosts > 0 && i < (row + 1) % (most + 1); ++i) {
      result.columns.push_back(A.cols + (7 * row + i) % ghosts);
      result.values.push_back(0.5 / static_cast<double>(most + i));
    }
    result.row_offsets.push_back(result.nnz());
  }
  return result;
}

SweepProblem SweepTarget::problem(HostMatrix A, Sweep kind, double omega, int vectors) const {
  if (is_complex) A = made_complex(std::move(A), 1);
  HostArray b = reference::random_array(A.rows, vectors, is_complex, 2);
  HostArray x = reference::random_array(A.cols, vectors, is_complex, 3);
  return {std::move(A), std::move(b), std::move(x), kind, omega};
}

namespace {

reference::Expected expected_sweep(const SweepProblem& p) {
  if (!p.is_from_zero) return reference::gauss_seidel(p.A, p.sweep, p.omega, p.b, p.x);
  HostMatrix square = {p.A.rows, p.A.rows, {0}, {}, {p.A.values.is_complex, {}}};
  for (std::int64_t row = 0; row < p.A.rows; ++row) {
    for (std::int64_t k = p.A.row_offsets[row]; k < p.A.row_offsets[row + 1]; ++k) {
      if (p.A.columns[k] >= p.A.rows) continue;
      square.columns.push_back(p.A.columns[k]);
      square.values.push_back(p.A.values[k]);
    }
    square.row_offsets.push_back(square.nnz());
  }
  HostArray zero = p.b;
  zero.values.parts.assign(zero.values.parts.size(), 0);
  return reference::gauss_seidel(square, p.sweep, p.omega, p.b, zero);
}

}  // namespace

::testing::AssertionResult SweepTarget::agrees(
    const SweepProblem& p, const std::vector<GaussSeidelOptions>& configurations,
    Route route) const {
  const reference::Expected expected = expected_sweep(p);
  for (const GaussSeidelOptions& options : configurations) {
    const std::string difference = expected.first_difference(sweep(p, options, route), epsilon);
    if (difference.empty()) continue;
    return ::testing::AssertionFailure()
           << detail::concat(difference, "; ", name_of(options), ", ", to_string(p.sweep),
                             ", omega ", p.omega, ", route ", static_cast<int>(route), ", ",
                             p.b.cols, " vectors in placement ", static_cast<int>(p.placement));
  }
  return ::testing::AssertionSuccess();
}

}  // namespace quintet::test
