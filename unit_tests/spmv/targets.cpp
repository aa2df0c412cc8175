#include "spmv/targets.hpp"

#include <quintet/error.hpp>

#include "reference/inputs.hpp"
#include "reference/spmv.hpp"
#include "support/matrices.hpp"

namespace quintet::test {

Problem Target::problem(HostMatrix A, Op op, int vectors, std::uint64_t seed) const {
  if (is_complex) A = made_complex(std::move(A), seed + 1);
  const bool straight = op == Op::none;
  HostArray x = reference::random_array(straight ? A.cols : A.rows, vectors, is_complex, seed + 2);
  HostArray y = reference::random_array(straight ? A.rows : A.cols, vectors, is_complex, seed + 3);
  const HostValues scalars = reference::random_values(2, is_complex, seed + 4);
  return {std::move(A), std::move(x), std::move(y), op, scalars[0], scalars[1]};
}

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
  const std::string difference = reference::spmv(p.op, p.alpha, p.A, p.x, p.beta, p.y)
                                     .first_difference(multiply(p, options, route), epsilon);
  if (difference.empty()) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure()
         << detail::concat(difference, "; ", to_string(options.algorithm), ", ",
                           to_string(options.backend), ", Op::", to_string(p.op), ", lanes ",
                           options.lanes_per_row, ", window ", options.sort_window, ", block ",
                           options.block_threads, ", route ", static_cast<int>(route));
}

}  // namespace quintet::test
