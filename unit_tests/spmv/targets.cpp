#include "spmv/targets.hpp"

#include <limits>
#include <quintet/error.hpp>

#include "reference/inputs.hpp"
#include "reference/spmv.hpp"
#include "support/matrices.hpp"

namespace quintet::test {

Problem Target::problem(HostMatrix A, Op op, int vectors, std::uint64_t seed) const {
  if (is_complex && !A.values.is_complex) A = made_complex(std::move(A), seed + 1);
  const bool straight = op == Op::none;
  HostArray x = reference::random_array(straight ? A.cols : A.rows, vectors, is_complex, seed + 2);
  HostArray y = reference::random_array(straight ? A.rows : A.cols, vectors, is_complex, seed + 3);
  const HostValues scalars = reference::random_values(2, is_complex, seed + 4);
  return {std::move(A), std::move(x), std::move(y), op, scalars[0], scalars[1]};
}

Problem Target::problem(HostMatrix A, Step step, int vectors, std::uint64_t seed) const {
  Problem made = problem(std::move(A), Op::none, vectors, seed);
  made.step = step;
  made.b = reference::random_array(made.A.rows, vectors, is_complex, seed + 5);
  made.scale = reference::random_array(made.A.rows, 1, is_complex, seed + 6);
  return made;
}

namespace {

reference::Expected expected_of(const Problem& p, const HostMatrix& A) {
  switch (p.step) {
    case Step::residual:
      return reference::spmv(Op::none, -1, A, p.x, 1, p.b);
    case Step::residual_in_place:
      return reference::spmv(Op::none, -1, A, p.x, 1, p.y);
    case Step::dot:
      return reference::spmv(Op::none, 1, A, p.x);
    case Step::relax:
      return reference::relax(A, p.b, p.scale, p.x, p.y, p.alpha, p.beta);
    default:
      return reference::spmv(p.op, p.alpha, A, p.x, p.beta, p.y);
  }
}

}  // namespace

std::vector<SpmvOptions> configurations_for(const std::vector<Backend>& backends, bool variants) {
  std::vector<SpmvOptions> all;
  for (const Backend backend : backends) {
    all.push_back({.backend = backend});
    for (const SpmvAlgorithm algorithm : spmv_algorithms) all.push_back({algorithm, backend});
    if (!variants) continue;
    for (const int lanes : {1, 2, 4, 8, 16, 32}) {
      all.push_back(
          {.algorithm = SpmvAlgorithm::csr_vector, .backend = backend, .lanes_per_row = lanes});
    }
    for (const int panels : {3, 64}) {
      all.push_back(
          {.algorithm = SpmvAlgorithm::column_panels, .backend = backend, .panels = panels});
    }
    for (const auto& [block, one_launch] : {std::pair(128, true), {256, false}, {512, true}}) {
      // A narrow window makes narrow chunks, so that small matrices are cut too.
      for (const SpmvAlgorithm algorithm :
           {SpmvAlgorithm::merge_path, SpmvAlgorithm::partitioned}) {
        all.push_back({.algorithm = algorithm,
                       .backend = backend,
                       .sort_window = 32,
                       .block_threads = block,
                       .one_launch = one_launch});
      }
    }
    for (const int window : {1, 64, 4096}) {
      all.push_back(
          {.algorithm = SpmvAlgorithm::sliced_ell, .backend = backend, .sort_window = window});
    }
  }
  return all;
}

::testing::AssertionResult Target::agrees(const Problem& p, const SpmvOptions& options,
                                          Route route) const {
  // Rounded values leave the tolerance that of the vectors, so a product or sum in float would
  // fail.
  constexpr double of_double = std::numeric_limits<double>::epsilon();
  const double tolerance = p.has_double_vectors ? of_double : epsilon;
  const bool is_rounded = epsilon > of_double || options.storage == Storage::float32;
  HostArray dot;
  Problem posed = p;
  posed.dot = &dot;
  const HostArray y = multiply(posed, options, route);
  std::string difference = expected_of(p, is_rounded ? reference::rounded_to_float(p.A) : p.A)
                               .first_difference(y, tolerance);
  if (difference.empty() && p.step == Step::dot) {
    difference = reference::dot(p.x, y).first_difference(dot, tolerance);
  }
  if (difference.empty()) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << detail::concat(
             difference, "; ", to_string(options.algorithm), ", ", to_string(options.backend),
             ", Op::", to_string(p.op), ", lanes ", options.lanes_per_row, ", window ",
             options.sort_window, ", block ", options.block_threads, ", route ",
             static_cast<int>(route), ", step ", static_cast<int>(p.step), ", ", p.x.cols,
             " vectors, ", to_string(options.storage));
}

}  // namespace quintet::test
