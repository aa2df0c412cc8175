// Conjugate gradients on A * out = in, preconditioned by ILU(0). A is the shifted Laplacian of an
// input's graph.
#pragma once

#include "operation.hpp"

namespace quintet::perf {

/// One iteration, as the mean of ten.
Operation pcg_operation();

/// From the matrix to the solution, with all set-up. Every library does as many iterations.
Operation pcg_solve_operation();

/// |in - A * out| / |in|, by a plain product.
double relative_residual(const Problem<double>& problem);

/// y = alpha * x + beta * y.
void combine(double alpha, const Kokkos::View<double*>& x, double beta,
             const Kokkos::View<double*>& y);

struct PcgVectors {
  Kokkos::View<double*> r;
  Kokkos::View<double*> z;
  Kokkos::View<double*> p;
  Kokkos::View<double*> q;
};

/// One library's sparse kernels.
struct PcgKernels {
  Call multiply;      // q = A * p
  Call precondition;  // L * U * z = r
  std::string choice;
  Facts::Number bytes_held = std::nullopt;
};

/// Analyses and factors.
using PcgSetup = std::function<PcgKernels(const Matrix<double>& A, const PcgVectors&)>;

/// With the variants that trials find fastest over so many iterations. The trials are done here.
PcgSetup cusparse_pcg_setup(const Problem<double>& problem, std::int64_t iterations);

}  // namespace quintet::perf
