// C = A * A, or A times its transpose if it is not square.
#pragma once

#include "operation.hpp"

namespace quintet::perf {

/// From A and B to a finished C, or in the variant `reuse` to new values for a C that has its
/// pattern.
Operation spgemm_operation();
inline constexpr const char* reuse = "_reuse";

/// Each multiplies a problem's A and B into its C.
std::vector<Implementation> spgemm_implementations();

/// Points the problem's C at warm memory for that many entries, which it keeps from call to call.
template <class Scalar>
const auto& pooled_result(const Problem<Scalar>& problem, std::int64_t entries) {
  using Matrix = CsrMatrix<Scalar, Exec::memory_space>;
  Matrix& C = *problem.C;
  if (C.rows() != problem.A.rows() || C.nnz() != entries) {
    C = Matrix(problem.B.cols(), typename Matrix::offset_view("offsets", problem.A.rows() + 1),
               typename Matrix::column_view("columns", entries),
               typename Matrix::value_view("values", entries));
  }
  return C;
}

void add_cusparse_spgemm(std::vector<Implementation>& all);
void add_kokkos_kernels_spgemm(std::vector<Implementation>& all);
void add_mkl_spgemm(std::vector<Implementation>& all);

}  // namespace quintet::perf
