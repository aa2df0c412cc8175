// The coarse operator R * A * P of a multigrid method, refreshed as A's values change.
// Usage: galerkin [A.mtx]
#include <algorithm>
#include <cmath>
#include <iostream>
#include <quintet/quintet.hpp>

using Exec = Kokkos::DefaultExecutionSpace;
using Matrix = quintet::CsrMatrix<double, Exec::memory_space>;
using Vector = Kokkos::View<double*, Exec::memory_space>;

/// Linear interpolation from every other unknown.
quintet::HostMatrix interpolation(std::int64_t fine) {
  quintet::HostMatrix P{.rows = fine, .cols = fine / 2 + 1};
  for (std::int64_t row = 0; row < fine; ++row) {
    for (std::int64_t coarse = row / 2; coarse <= (row + 1) / 2; ++coarse) {
      P.columns.push_back(coarse);
      P.values.push_back(row % 2 == 0 ? 1.0 : 0.5);
    }
    P.row_offsets.push_back(P.nnz());
  }
  return P;
}

/// As a time step or a Newton step would.
void change_values(const Exec& exec, const Matrix& A) {
  const Vector& values = A.values();
  Kokkos::parallel_for(
      "change", Kokkos::RangePolicy<Exec>(exec, 0, A.nnz()),
      KOKKOS_LAMBDA(int k) { values(k) *= 1 + 0.125 * (k % 5); });
}

Vector times(const Exec& exec, const Matrix& M, const Vector& x) {
  Vector y("y", M.rows());
  quintet::spmv(exec, 1, M, x, 0, y);
  return y;
}

double relative_distance(const Exec& exec, const Vector& x, const Vector& y) {
  const auto xs = quintet::to_host(exec, x).values.parts;
  const auto ys = quintet::to_host(exec, y).values.parts;
  double distance = 0;
  double size = 0;
  for (std::size_t i = 0; i < xs.size(); ++i) {
    distance = std::hypot(distance, xs[i] - ys[i]);
    size = std::hypot(size, ys[i]);
  }
  return distance == 0 ? 0 : distance / size;
}

bool coarsen(const quintet::HostMatrix& input) {
  constexpr int steps = 3;
  constexpr double tolerance = 1e-9;
  const Exec exec;
  const Matrix A = quintet::to_device<double>(exec, input);
  const Matrix P = quintet::to_device<double>(exec, interpolation(input.rows));
  const Matrix R = quintet::transpose(exec, P);

  // Once: the patterns, and the first values.
  const quintet::SpgemmPlan inner(exec, A, P);
  const Matrix AP = inner.multiply(exec, A, P);
  const quintet::SpgemmPlan outer(exec, R, AP);
  const Matrix coarse = outer.multiply(exec, R, AP);
  std::cout << outer.report() << A.rows() << " unknowns with " << A.nnz() << " entries become "
            << coarse.rows() << " with " << coarse.nnz() << '\n';

  const Vector x("x", coarse.cols());
  Kokkos::deep_copy(exec, x, 1.0);
  bool agrees = true;
  for (int step = 1; step <= steps; ++step) {
    change_values(exec, A);
    // At each step: new values, with no allocation and no wait.
    inner.multiply(exec, A, P, AP);
    outer.multiply(exec, R, AP, coarse);

    const double error = relative_distance(exec, times(exec, coarse, x),
                                           times(exec, R, times(exec, A, times(exec, P, x))));
    std::cout << "step " << step << ": (R A P) x differs from R (A (P x)) by " << error << '\n';
    agrees = agrees && error <= tolerance;
  }
  return agrees;
}

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  try {
    if (coarsen(argc > 1 ? quintet::load_matrix(argv[1])
                         : quintet::generate_matrix("grid3d7:32"))) {
      return 0;
    }
    std::cerr << "the two differ by more than rounding usually does\n";
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
  }
  return 1;
}
