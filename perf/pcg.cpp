#include "pcg.hpp"

#include <cmath>
#include <quintet/ilu.hpp>
#include <quintet/spmv.hpp>

#include "solve_matrices.hpp"

namespace quintet::perf {
namespace {

/// Chooses a library's kernels for so many iterations.
using PcgLibrary = std::function<PcgSetup(const Problem<double>&, std::int64_t iterations)>;

double dot(const Vector& a, const Vector& b) {
  double sum = 0;
  Kokkos::parallel_reduce(
      "dot", Range(0, a.extent_int(0)),
      KOKKOS_LAMBDA(std::int64_t i, double& partial) { partial += a(i) * b(i); }, sum);
  return sum;
}

PcgVectors make_vectors(std::size_t rows) {
  return {Vector("r", rows), Vector("z", rows), Vector("p", rows), Vector("q", rows)};
}

/// From x = 0, until the preconditioned residual has fallen by `tolerance` or it has done `most`
/// iterations. Returns how many it did.
int iterate(const Problem<double>& problem, const PcgKernels& kernels, const PcgVectors& v,
            int most, double tolerance = 0) {
  Kokkos::deep_copy(Exec(), problem.out, 0.0);
  Kokkos::deep_copy(Exec(), v.r, problem.in);
  double rho = 0;
  double target = 0;
  for (int i = 0; i < most; ++i) {
    kernels.precondition();
    const double previous = std::exchange(rho, dot(v.r, v.z));
    if (i == 0) target = tolerance * tolerance * rho;
    if (rho <= target) return i;
    combine(1, v.z, i == 0 ? 0 : rho / previous, v.p);
    kernels.multiply();
    const double alpha = rho / dot(v.p, v.q);
    combine(alpha, v.p, 1, problem.out);
    combine(-alpha, v.q, 1, v.r);
  }
  return most;
}

void keep_kernels(const PcgKernels& kernels) {
  facts().choice = kernels.choice;
  facts().bytes_held = kernels.bytes_held;
}

/// Of an iteration's product and preconditioner.
double iteration_floor(const Problem<double>& problem) {
  return static_cast<double>(2 * bytes_of(problem.A) + 4 * problem.in.size() * sizeof(double));
}

Call prepare_iterations(const Problem<double>& problem, const PcgLibrary& library) {
  constexpr int iterations = 10;
  const PcgVectors vectors = make_vectors(problem.in.size());
  const PcgKernels kernels = library(problem, many_calls)(problem.A, vectors);
  keep_kernels(kernels);
  facts().floor_bytes = iteration_floor(problem);
  keep_runs_a_call(iterations);
  // Ten iterations do not converge, but must get as far in every library.
  keep_check([problem]() -> std::string {
    const double residual = relative_residual(problem);
    const double first = problem.once("residual", [=] { return residual; });
    if (residual < 1 && std::abs(residual - first) <= 1e-4 * first + 1e-12) return "";
    return detail::concat("the residual is ", residual, ", and the first library's ", first);
  });
  return [=] {
    if (iterate(problem, kernels, vectors, iterations) < iterations)
      throw NotApplicable("the factors are exact");
  };
}

/// The first call on an input finds how many iterations it needs.
Call prepare_whole_solve(const Problem<double>& problem, const PcgLibrary& library) {
  constexpr int typical_iterations = 40;
  constexpr int most_iterations = 1000;
  constexpr double tolerance = 1e-8;
  constexpr double most_residual = 1e-6;
  const auto needed = problem.once("iterations", [] { return std::make_shared<int>(0); });
  const PcgSetup set_up = library(problem, *needed > 0 ? *needed : typical_iterations);
  const PcgVectors vectors = make_vectors(problem.in.size());
  keep_check([=]() -> std::string {
    facts().iterations = *needed;
    facts().floor_bytes = *needed * iteration_floor(problem);
    const double residual = relative_residual(problem);
    return residual <= most_residual ? "" : detail::concat("the residual is ", residual);
  });
  return [=] {
    const PcgKernels kernels = set_up(problem.A, vectors);
    keep_kernels(kernels);
    if (*needed > 0) {
      iterate(problem, kernels, vectors, *needed);
    } else {
      *needed = iterate(problem, kernels, vectors, most_iterations, tolerance);
    }
    Exec().fence();  // before the kernels' memory is freed
  };
}

PcgLibrary quintet_library(const IluOptions& options) {
  const auto set_up = [options](const Matrix<double>& A, const PcgVectors& v) -> PcgKernels {
    const Exec exec;
    const auto product = std::make_shared<SpmvPlan<Exec, double>>(exec, A);
    const auto ilu = std::make_shared<IluPlan<Exec, double>>(exec, A, options);
    const Report of_product = product->report();
    const Report of_ilu = ilu->report();
    return {[=] { product->apply(exec, 1, v.p, 0, v.q); }, [=] { ilu->apply(exec, v.r, v.z); },
            of_product.algorithm + ", " + of_ilu.algorithm,
            of_product.bytes_held + of_ilu.bytes_held};
  };
  return [=](const Problem<double>& /*problem*/, std::int64_t /*iterations*/) {
    return PcgSetup(set_up);
  };
}

Operation in_every_library(const std::string& name,
                           Call (*prepare)(const Problem<double>&, const PcgLibrary&)) {
  Operation operation;
  operation.name = name;
  operation.derive = [](const Matrix<double>& A) { return shifted_laplacian(A); };
  const auto add = [&](const std::string& implementation, const PcgLibrary& library) {
    operation.implementations.emplace_back(
        implementation, [=](const Problem<double>& problem) { return prepare(problem, library); });
  };
  add("quintet", quintet_library({}));
  add("quintet_ic0", quintet_library({.factorization = Factorization::ic0}));
#ifdef QUINTET_HAS_CUSPARSE
  add("cusparse", cusparse_pcg_setup);
#endif
  return operation;
}

}  // namespace

double relative_residual(const Problem<double>& problem) {
  const int* offsets = problem.A.row_offsets().data();
  const int* columns = problem.A.columns().data();
  const double* values = problem.A.values().data();
  const Vector b = problem.in;
  const Vector x = problem.out;
  double squares = 0;
  Kokkos::parallel_reduce(
      "residual", Range(0, problem.A.rows()),
      KOKKOS_LAMBDA(std::int64_t row, double& partial) {
        double rest = b(row);
        for (int k = offsets[row]; k < offsets[row + 1]; ++k) rest -= values[k] * x(columns[k]);
        partial += rest * rest;
      },
      squares);
  return std::sqrt(squares / dot(b, b));
}

void combine(double alpha, const Vector& x, double beta, const Vector& y) {
  Kokkos::parallel_for(
      "combine", Range(0, y.extent_int(0)),
      KOKKOS_LAMBDA(std::int64_t i) { y(i) = alpha * x(i) + beta * y(i); });
}

Operation pcg_operation() { return in_every_library("pcg", prepare_iterations); }

Operation pcg_solve_operation() { return in_every_library("pcg_solve", prepare_whole_solve); }

}  // namespace quintet::perf
