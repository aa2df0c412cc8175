#include "spmspv/targets.hpp"

#include <cmath>
#include <quintet/error.hpp>
#include <random>

#include "reference/inputs.hpp"
#include "support/matrices.hpp"

namespace quintet::test {

std::vector<SpmspvOptions> sparse_configurations(const std::vector<Backend>& backends) {
  using enum SpmspvAlgorithm;
  std::vector<SpmspvOptions> all;
  for (const Backend backend : backends) {
    for (const SpmspvAlgorithm algorithm : {automatic, push, pull}) {
      all.push_back({.algorithm = algorithm, .backend = backend});
    }
    for (const SpmspvAlgorithm algorithm : {tile_rows, tile_columns}) {
      for (const int width : {16, 32, 64}) {
        all.push_back({.algorithm = algorithm, .backend = backend, .tile_width = width});
      }
    }
  }
  return all;
}

std::string name_of(const SpmspvOptions& options) {
  return detail::concat(to_string(options.algorithm), ", ", to_string(options.backend), ", width ",
                        options.tile_width);
}

std::vector<bool> random_mask(std::int64_t length, std::uint64_t seed) {
  std::mt19937_64 engine(seed);
  std::vector<bool> allowed(length);
  // Whole words of rows are refused too.
  for (std::int64_t i = 0; i < length; ++i) allowed[i] = i / 100 % 3 != 1 && engine() % 3 != 0;
  return allowed;
}

HostSparseVector jumbled_vector(std::int64_t length, std::int64_t size, bool is_complex,
                                std::uint64_t seed) {
  std::mt19937_64 engine(seed);
  HostSparseVector x = {length, {}, reference::random_values(size, is_complex, seed)};
  for (std::int64_t i = 0; i < size; ++i)
    x.indices.push_back(static_cast<std::int64_t>(engine() % length));
  return x;
}

std::vector<Semiring> semirings_of(const SparseTarget& target) {
  using enum Semiring;
  if (target.is_complex) return {plus_times, or_and, plus_pair};
  return {semirings.begin(), semirings.end()};
}

SparseProblem SparseTarget::problem(HostMatrix A, const std::vector<double>& densities,
                                    Op op) const {
  if (is_complex) A = made_complex(std::move(A), 1);
  const std::int64_t length = op == Op::none ? A.cols : A.rows;
  SparseProblem made = {std::move(A), {}, op};
  for (const double density : densities) {
    const auto size = static_cast<std::int64_t>(std::ceil(density * static_cast<double>(length)));
    made.xs.push_back(reference::random_sparse_vector(length, size, is_complex, made.xs.size()));
  }
  return made;
}

::testing::AssertionResult SparseTarget::agrees(const SparseProblem& p, Route route,
                                                bool is_deterministic) const {
  std::vector<SpmspvOptions> all = sparse_configurations(backends);
  for (SpmspvOptions& options : all) options.deterministic = is_deterministic;
  return agrees(p, all, route);
}

::testing::AssertionResult SparseTarget::agrees(const SparseProblem& p,
                                                const std::vector<SpmspvOptions>& configurations,
                                                Route route) const {
  std::vector<reference::ExpectedVector> expected;
  expected.reserve(p.xs.size());
  for (const auto& x : p.xs)
    expected.push_back(reference::spmspv(p.op, p.semiring, p.A, x, p.allowed));
  for (const SpmspvOptions& options : configurations) {
    const std::vector<HostSparseVector> ys = multiply(p, options, route);
    for (std::size_t i = 0; i < p.xs.size(); ++i) {
      const std::string difference = expected[i].first_difference(ys.at(i), epsilon);
      if (difference.empty()) continue;
      return ::testing::AssertionFailure()
             << detail::concat(difference, "; x of ", p.xs[i].size(), ", ", name_of(options), ", ",
                               to_string(p.semiring), ", Op::", to_string(p.op), ", route ",
                               static_cast<int>(route));
    }
  }
  return ::testing::AssertionSuccess();
}

}  // namespace quintet::test
