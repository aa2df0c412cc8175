// Solves K u + u^3 = 1 by Newton's method, with multigrid-preconditioned conjugate gradients for
// each step. K must be symmetric and positive definite, and is by default a Laplacian on a cube.
// Usage: amg [K.mtx]
#include <iostream>

#include "solver.hpp"

namespace amg {

/// Each cell adds an element matrix for the face to its next neighbour along each axis. Outside the
/// cube u is zero, and the negative index there drops the triplet.
Matrix assemble_laplacian(int side) {
  const int faces = 3 * (side + 1) * side * side;
  const Indices i("i", 4 * faces);
  const Indices j("j", i.size());
  const Vector values("values", i.size());
  Kokkos::parallel_for(
      "faces", Range(0, faces), KOKKOS_LAMBDA(int face) {
        const int strides[] = {1, side, side * side, 1, side};
        const int* stride = strides + face % 3;
        const int along = face / 3 % (side + 1);
        const int across = face / 3 / (side + 1);
        const int next = along * stride[0] + across % side * stride[1] + across / side * stride[2];
        const int cells[] = {along > 0 ? next - stride[0] : -1, along < side ? next : -1};
        for (int k = 0; k < 4; ++k) {
          i(4 * face + k) = cells[k / 2];
          j(4 * face + k) = cells[k % 2];
          values(4 * face + k) = k / 2 == k % 2 ? 1 : -1;
        }
      });
  const int cells = side * side * side;
  return quintet::AssemblyPlan(Exec(), cells, cells, i, j).assemble(Exec(), values);
}

/// Adds the step to u, and gives the right-hand side 1 - u^3 and the derivative of u^3.
void take_step(const Vector& step, const Vector& u, const Vector& rest, const Vector& slope) {
  Kokkos::parallel_for(
      "take_step", Range(0, u.extent_int(0)), KOKKOS_LAMBDA(int i) {
        u(i) += step(i);
        rest(i) = 1 - u(i) * u(i) * u(i);
        slope(i) = 3 * u(i) * u(i);
      });
}

bool newton(const Matrix& K) {
  constexpr int most_steps = 40;
  const Exec exec;
  const std::int64_t rows = K.rows();
  const Vector u("u", rows);
  const Vector step("step", rows);
  const Vector rest("rest", rows);
  const Vector slope("slope", rows);
  const quintet::SpmvPlan stiffness(exec, K);

  // The Jacobian is K + D, where D has `slope` on its diagonal.
  const Indices numbers = row_numbers(rows);
  const quintet::AssemblyPlan assembly(exec, rows, rows, numbers, numbers);
  const Matrix D = assembly.assemble(exec, slope);
  const quintet::AddPlan sum(exec, K, D);
  const Matrix J = sum.add(exec, 1, K, 1, D);
  Solver solver(J);
  std::cout << rows << " unknowns, " << solver.levels() << " levels\n";

  for (int count = 0; count < most_steps; ++count) {
    take_step(step, u, rest, slope);
    stiffness.residual(exec, rest, u, rest);
    const double residual = norm(rest) / std::sqrt(rows);
    std::cout << "residual " << residual;
    if (residual < 1e-9) {
      std::cout << " after " << count << " Newton steps\n";
      return true;
    }
    assembly.assemble(exec, slope, D);
    sum.add(exec, 1, K, 1, D, J);
    solver.update_values();
    std::cout << ", then " << solver.solve(rest, step, 1e-6) << " iterations\n";
  }
  return false;
}

}  // namespace amg

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  try {
    if (amg::newton(argc > 1
                        ? quintet::to_device<double>(amg::Exec(), quintet::load_matrix(argv[1]))
                        : amg::assemble_laplacian(24))) {
      return 0;
    }
    std::cerr << "no convergence: is the matrix symmetric and positive definite?\n";
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
  }
  return 1;
}
