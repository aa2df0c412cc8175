// Solves A x = b by conjugate gradients, preconditioned with Kokkos Kernels' ILU(0) factors.
// A must be symmetric and positive definite, and b is all ones.
// Usage: pcg [A.mtx]
#include <KokkosBlas1_axpby.hpp>
#include <KokkosBlas1_dot.hpp>
#include <KokkosKernels_Handle.hpp>
#include <KokkosSparse_spiluk.hpp>
#include <cmath>
#include <iostream>
#include <quintet/quintet.hpp>
#include <utility>

// Older versions of Kokkos Kernels have the factorisation only there.
namespace KokkosSparse {  // NOLINT(readability-identifier-naming)
using namespace Experimental;
}

using Exec = Kokkos::DefaultExecutionSpace;
using Memory = Exec::memory_space;
using Matrix = quintet::CsrMatrix<double, Memory>;
using Vector = Kokkos::View<double*, Memory>;
using Indices = Kokkos::View<int*, Memory>;

/// L, with ones on its diagonal, and U.
std::pair<Matrix, Matrix> incomplete_lu(const Matrix& A) {
  constexpr int fill_level = 0;
  const auto rows = static_cast<int>(A.rows());
  const auto room = static_cast<int>(A.nnz()) + rows;
  KokkosKernels::Experimental::KokkosKernelsHandle<int, int, double, Exec, Memory, Memory> handle;
  handle.create_spiluk_handle(KokkosSparse::SPILUKAlgorithm::SEQLVLSCHD_TP1, rows, room, room);

  Indices l_offsets("L offsets", rows + 1);
  Indices u_offsets("U offsets", rows + 1);
  Indices l_columns("L columns", room);
  Indices u_columns("U columns", room);
  KokkosSparse::spiluk_symbolic(&handle, fill_level, A.row_offsets(), A.columns(), l_offsets,
                                l_columns, u_offsets, u_columns);
  Kokkos::resize(l_columns, handle.get_spiluk_handle()->get_nnzL());
  Kokkos::resize(u_columns, handle.get_spiluk_handle()->get_nnzU());
  Vector l_values("L values", l_columns.size());
  Vector u_values("U values", u_columns.size());
  KokkosSparse::spiluk_numeric(&handle, fill_level, A.row_offsets(), A.columns(), A.values(),
                               l_offsets, l_columns, l_values, u_offsets, u_columns, u_values);
  return {Matrix(rows, l_offsets, l_columns, l_values),
          Matrix(rows, u_offsets, u_columns, u_values)};
}

bool solve(const quintet::HostMatrix& input) {
  using quintet::Diagonal, quintet::Triangle, KokkosBlas::dot;
  constexpr int most_steps = 1000;
  constexpr double tolerance = 1e-10;
  const Exec exec;
  const Matrix A = quintet::to_device<double>(exec, input);
  // The factorisation takes a square matrix with a diagonal for granted, which this checks.
  const quintet::SptrsvPlan checked(exec, A, {.expected_calls = 1});
  const auto [L, U] = incomplete_lu(A);

  const quintet::SpmvPlan product(exec, A);
  const quintet::SptrsvPlan lower(exec, L,
                                  {.triangle = Triangle::lower, .diagonal = Diagonal::unit});
  const quintet::SptrsvPlan upper(exec, U, {.triangle = Triangle::upper});
  std::cout << product.report() << lower.report() << upper.report();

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
    lower.solve(exec, r, z);
    upper.solve(exec, z, z);
    const double previous = std::exchange(rho, dot(r, z));
    KokkosBlas::axpby(1.0, z, steps == 0 ? 0 : rho / previous, p);
    product.apply(exec, 1, p, 0, q);
    const double alpha = rho / dot(p, q);
    KokkosBlas::axpy(alpha, p, x);
    KokkosBlas::axpy(-alpha, q, r);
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
