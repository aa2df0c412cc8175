// The steps of a solver's set-up, in double. A call that returns a new matrix is timed with its
// allocation, in every library, and with warm temporaries.
#pragma once

#include <array>

#include "operation.hpp"

namespace quintet::perf {

/// transpose; add, of A and itself moved down a row; and assembly, of A's entries column by column.
std::vector<Operation> matrix_operations();

/// spgemm_ap and spgemm_rap, the two products of R * A * P, and galerkin, the whole. P is in the
/// file beside the input's, or else from the multigrid example's aggregates.
std::vector<Operation> galerkin_operations();

/// The operands of the implementations of matrix_operations.
struct Triplets {
  Kokkos::View<int*> rows;
  Kokkos::View<int*> columns;
  Kokkos::View<double*> values;
};

using MakeMatrix = std::function<Matrix<double>()>;

MakeMatrix cusparse_transpose(const Matrix<double>& A);
MakeMatrix cusparse_add(const Matrix<double>& A, const Matrix<double>& B);
MakeMatrix cusparse_assembly(std::int64_t rows, std::int64_t cols, const Triplets& triplets);

using SpgemmBuffers = std::array<Kokkos::View<char*>, 5>;

struct PeerGalerkin {
  Matrix<double> R;
  Matrix<double> coarse;
  Call refresh;  // for new values of A alone
};

/// By the reuse interface, or else by plain products in `warm` buffers.
PeerGalerkin cusparse_galerkin(const Matrix<double>& A, const Matrix<double>& P, bool reuses,
                               const std::shared_ptr<SpgemmBuffers>& warm);

}  // namespace quintet::perf
