// The coarsest level, solved by a dense inverse.
#pragma once

#include "vectors.hpp"

namespace amg {

class DenseSolver {
 public:
  static constexpr int most_rows = 64;

  /// By Gauss-Jordan elimination on the host, which a positive definite matrix allows.
  void factor(const Matrix& matrix) {
    const quintet::HostMatrix A = quintet::to_host(Exec(), matrix);
    const auto n = static_cast<int>(A.rows);
    const auto a = Kokkos::create_mirror(inverse_);
    for (int i = 0; i < n; ++i) {
      for (auto k = A.row_offsets[i]; k < A.row_offsets[i + 1]; ++k)
        a(i, A.columns[k]) += A.values.parts[k];
    }
    for (int p = 0; p < n; ++p) {
      const double pivot = 1 / std::exchange(a(p, p), 1);
      for (int j = 0; j < n; ++j) a(p, j) *= pivot;
      for (int i = 0; i < n; ++i) {
        if (i == p) continue;
        const double factor = std::exchange(a(i, p), 0);
        for (int j = 0; j < n; ++j) a(i, j) -= factor * a(p, j);
      }
    }
    Kokkos::deep_copy(inverse_, a);
  }

  void solve(const Vector& b, const Vector& x) const {
    const int n = b.extent_int(0);
    const auto inverse = inverse_;
    Kokkos::parallel_for(
        "coarsest", Range(0, n), KOKKOS_LAMBDA(int i) {
          double sum = 0;
          for (int j = 0; j < n; ++j) sum += inverse(j, i) * b(j);  // as it is symmetric
          x(i) = sum;
        });
  }

 private:
  Kokkos::View<double**, Kokkos::LayoutRight, Exec::memory_space> inverse_{"inverse", most_rows,
                                                                           most_rows};
};

}  // namespace amg
