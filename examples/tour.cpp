// Runs each family on an input small enough to check by eye.
#include <iostream>
#include <quintet/quintet.hpp>
#include <string_view>
#include <vector>

using Exec = Kokkos::DefaultExecutionSpace;
using Numbers = std::vector<double>;

/// Prints a result, and returns whether it is right.
template <class View>
bool shows(const Exec& exec, std::string_view title, const View& view, const Numbers& expected) {
  const Numbers found = quintet::to_host(exec, view).values.parts;
  std::cout << title << ':';
  for (const double number : found) std::cout << ' ' << number;
  std::cout << (found == expected ? "\n" : "  WRONG\n");
  return found == expected;
}

bool tour() {
  const Exec exec;
  // [2 0 0]
  // [1 4 0]
  // [0 3 8]
  const auto A = quintet::to_device<double>(
      exec, quintet::HostMatrix{3, 3, {0, 1, 3, 5}, {0, 0, 1, 1, 2}, {.parts = {2, 1, 4, 3, 8}}});
  const Kokkos::View<double*> x("x", 3);
  const Kokkos::View<double*> y("y", 3);
  Kokkos::deep_copy(exec, x, 1.0);

  const quintet::SpmvPlan product(exec, A);
  product.apply(exec, 1.0, x, 0.0, y);
  std::cout << product.report();
  bool is_right = shows(exec, "y = A * ones", y, {2, 5, 11});

  quintet::sptrsv(exec, A, y, y, {.triangle = quintet::Triangle::lower});
  is_right &= shows(exec, "A^-1 * y", y, {1, 1, 1});

  const auto square = quintet::spgemm(exec, A, A);
  is_right &= shows(exec, "A * A, row by row", square.values(), {4, 6, 16, 3, 36, 64});

  const auto second =
      quintet::to_device<double>(exec, quintet::HostSparseVector{3, {1}, {.parts = {1}}});
  quintet::SparseVector<double, Exec::memory_space> column(exec, 3, 2);
  quintet::spmspv(exec, A, second, column);
  is_right &= shows(exec, "A's second column", column.values(), {4, 3});

  const Kokkos::View<int*> levels("levels", 3);
  quintet::bfs(exec, A, 2, levels);
  is_right &= shows(exec, "steps from the last vertex", levels, {2, 1, 0});

  const auto cloud = quintet::to_device(
      exec, quintet::HostCloud{1, {0, 0, 0, /**/ 1, 0, 0, /**/ 2, 0, 0}, {1, 10, 100}});
  const auto voxels = quintet::voxelize(exec, cloud.points, cloud.features, 1.0);
  const Kokkos::View<float***> weights("weights", 27, 1, 1);
  Kokkos::deep_copy(exec, weights, 1.0F);
  const auto sums = quintet::conv(exec, weights, voxels);
  is_right &= shows(exec, "sums over three voxels in a row", sums.features, {11, 111, 110});
  return is_right;
}

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  try {
    return tour() ? 0 : 1;
  } catch (const quintet::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
