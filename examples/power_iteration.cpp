// Finds the largest eigenvalue of a matrix by repeated products.
// Usage: power_iteration [A.mtx]
#include <Kokkos_Core.hpp>
#include <cmath>
#include <iostream>
#include <quintet/quintet.hpp>
#include <utility>

using Exec = Kokkos::DefaultExecutionSpace;
using Vector = Kokkos::View<double*>;

double norm(const Exec& exec, const Vector& x) {
  double sum = 0;
  Kokkos::parallel_reduce(
      "norm", Kokkos::RangePolicy<Exec>(exec, 0, x.extent_int(0)),
      KOKKOS_LAMBDA(int i, double& partial) { partial += x(i) * x(i); }, sum);
  return std::sqrt(sum);
}

bool iterate(const quintet::HostMatrix& input) {
  constexpr int most_steps = 5000;
  const Exec exec;
  const auto A = quintet::to_device<double>(exec, input);
  const quintet::SpmvPlan product(exec, A, {.expected_calls = most_steps});
  std::cout << product.report();

  Vector x("x", A.cols());
  Vector y("y", A.rows());
  Kokkos::deep_copy(exec, x, 1.0);
  double length = norm(exec, x);
  for (int step = 1; step <= most_steps; ++step) {
    product.apply(exec, 1 / length, x, 0, y);
    const double previous = std::exchange(length, norm(exec, y));
    if (std::abs(length - previous) <= 1e-10 * length) {
      std::cout << "largest |eigenvalue| " << length << " after " << step << " products\n";
      return true;
    }
    std::swap(x, y);
  }
  std::cerr << "no convergence in " << most_steps << " products\n";
  return false;
}

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  try {
    const auto A = argc > 1 ? quintet::load_matrix(argv[1]) : quintet::generate_matrix("rmat:10:8");
    return iterate(A) ? 0 : 1;
  } catch (const quintet::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
