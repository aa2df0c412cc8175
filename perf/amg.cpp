#include "amg.hpp"

#include "pcg.hpp"
#include "solve_matrices.hpp"

namespace quintet::perf {
namespace {

constexpr double amg_tolerance = 1e-8;
constexpr int most_amg_iterations = 400;

std::string amg_difference(const Problem<double>& problem) {
  constexpr double most_residual = 1e-5;
  const double residual = relative_residual(problem);
  return residual <= most_residual ? "" : detail::concat("the residual is ", residual);
}

}  // namespace

std::function<amg::Aggregates(const Matrix<double>&)> kept_aggregates(
    const Problem<double>& problem) {
  return [&problem](const Matrix<double>& A) {
    return problem.once(detail::concat("aggregates ", A.rows()), [&] { return amg::aggregate(A); });
  };
}

void keep_amg_check(const Problem<double>& problem, const std::function<int(double, int)>& solve) {
  keep_check([=] {
    solve(amg_tolerance, most_amg_iterations);
    return amg_difference(problem);
  });
}

Call prepare_amg_solve(const Problem<double>& problem,
                       const std::function<int(double, int)>& solve) {
  const int iterations =
      problem.once("iterations", [&] { return solve(amg_tolerance, most_amg_iterations); });
  facts().iterations = iterations;
  facts().floor_bytes = std::nullopt;
  keep_check([=] { return amg_difference(problem); });
  return [=] { solve(0, iterations); };
}

Operation amg_operation(bool keeps_values) {
  Operation operation = {"amg"};
  if (!keeps_values)
    operation.derive = [](const Matrix<double>& A) { return shifted_laplacian(A); };
  add_amg<amg::Level>(operation.implementations, "quintet", {"_setup", "_refresh", "_solve"},
                      [] { return amg::Level::Options(); });
  add_amg<amg::Level>(operation.implementations, "quintet_float32", {"_solve"},
                      [] { return amg::Level::Options{.storage = Storage::float32}; });
#ifdef QUINTET_HAS_CUSPARSE
  add_cusparse_amg(operation.implementations);
#endif
  return operation;
}

}  // namespace quintet::perf
