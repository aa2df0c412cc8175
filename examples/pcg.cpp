// Solves A x = b by conjugate gradients, preconditioned by ILU(0) factors.
// A must be symmetric and positive definite, and b is all ones.
// Usage: pcg [A.mtx]
#include <cmath>
#include <iostream>
#include <quintet/quintet.hpp>
#include <utility>

using Exec = Kokkos::DefaultExecutionSpace;
using Vector = Kokkos::View<double*, Exec::memory_space>;
using Range = Kokkos::RangePolicy<Exec>;

double dot(const Vector& x, const Vector& y) {
  double sum = 0;
  Kokkos::parallel_reduce(
      "dot", Range(0, x.extent_int(0)),
      KOKKOS_LAMBDA(int i, double& partial) { partial += x(i) * y(i); }, sum);
  return sum;
}

/// y = alpha * x + beta * y.
void axpby(double alpha, const Vector& x, double beta, const Vector& y) {
  Kokkos::parallel_for(
      "axpby", Range(0, x.extent_int(0)),
      KOKKOS_LAMBDA(int i) { y(i) = alpha * x(i) + beta * y(i); });
}

bool solve(const quintet::HostMatrix& input) {
  constexpr int most_steps = 1000;
  constexpr double tolerance = 1e-10;
  const Exec exec;
  const auto A = quintet::to_device<double>(exec, input);
  const quintet::IluPlan preconditioner(exec, A);
  const quintet::SpmvPlan product(exec, A);
  std::cout << product.report() << preconditioner.report();

  const auto vector = [&](const char* name) { return Vector(std::string(name), A.rows()); };
  const Vector x = vector("x");
  const Vector r = vector("residual");
  const Vector z = vector("preconditioned residual");
  const Vector p = vector("direction");
  const Vector q = vector("A * direction");
  Kokkos::deep_copy(exec, r, 1.0);
  const double b_norm = std::sqrt(dot(r, r));
  double rho = 0;
  int steps = 0;
  for (; steps < most_steps && std::sqrt(dot(r, r)) > tolerance * b_norm; ++steps) {
    preconditioner.apply(exec, r, z);
    const double previous = std::exchange(rho, dot(r, z));
    axpby(1, z, steps == 0 ? 0 : rho / previous, p);
    product.apply(exec, 1, p, 0, q);
    const double alpha = rho / dot(p, q);
    axpby(alpha, p, 1, x);
    axpby(-alpha, q, 1, r);
  }

  // The residual that the loop updates drifts from the true one.
  Kokkos::deep_copy(exec, r, 1.0);
  product.apply(exec, -1, x, 1, r);
  const double residual = std::sqrt(dot(r, r)) / b_norm;
  std::cout << "|b - A x| / |b| = " << residual << " after " << steps << " iterations\n";
  return residual <= std::sqrt(tolerance);
}

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  try {
    if (solve(argc > 1 ? quintet::load_matrix(argv[1]) : quintet::generate_matrix("grid3d7:24"))) {
      return 0;
    }
    std::cerr << "no convergence: is the matrix symmetric and positive definite?\n";
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
  }
  return 1;
}
