// Quintet's operands as cuSPARSE describes them.
#pragma once

#define DISABLE_CUSPARSE_DEPRECATED  // its ILU(0) and its solve in BSR have no successors
#include <cusparse.h>

#include <memory>

#include "operation.hpp"

namespace quintet::perf {

inline void check(cusparseStatus_t status) {
  if (status == CUSPARSE_STATUS_NOT_SUPPORTED) throw NotApplicable("cuSPARSE does not support it");
  if (status != CUSPARSE_STATUS_SUCCESS) throw Error("cuSPARSE: ", cusparseGetErrorString(status));
}

inline cusparseHandle_t handle() {
  static const cusparseHandle_t shared = [] {
    cusparseHandle_t created = nullptr;
    check(cusparseCreate(&created));
    check(cusparseSetStream(created, Exec().cuda_stream()));
    return created;
  }();
  return shared;
}

template <class Scalar>
constexpr cudaDataType data_type = std::is_same_v<Scalar, double> ? CUDA_R_64F : CUDA_C_64F;

template <class Scalar>
std::shared_ptr<cusparseDnVecDescr> describe(const Kokkos::View<Scalar*>& vector) {
  cusparseDnVecDescr_t descriptor = nullptr;
  check(cusparseCreateDnVec(&descriptor, static_cast<std::int64_t>(vector.size()), vector.data(),
                            data_type<Scalar>));
  return {descriptor, cusparseDestroyDnVec};
}

template <class Scalar>
std::shared_ptr<cusparseDnMatDescr> describe(const Block<Scalar>& block) {
  const auto [columns, is_row_major] = block.shape;
  cusparseDnMatDescr_t descriptor = nullptr;
  check(cusparseCreateDnMat(&descriptor, block.rows(), columns,
                            is_row_major ? columns : block.rows(), block.elements.data(),
                            data_type<Scalar>,
                            is_row_major ? CUSPARSE_ORDER_ROW : CUSPARSE_ORDER_COL));
  return {descriptor, cusparseDestroyDnMat};
}

/// The caller takes it over.
template <class Scalar>
cusparseSpMatDescr_t describe_csr(const CsrMatrix<Scalar, Exec::memory_space>& A) {
  cusparseSpMatDescr_t matrix = nullptr;
  check(cusparseCreateCsr(&matrix, A.rows(), A.cols(), A.nnz(), A.row_offsets().data(),
                          A.columns().data(), A.values().data(), CUSPARSE_INDEX_32I,
                          CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, data_type<Scalar>));
  return matrix;
}

inline Kokkos::View<char*> make_buffer(std::size_t bytes) { return allocate<char>(bytes); }

/// A matrix in cuSPARSE's sliced ELL (SELL) or block CSR (BSR), to which it has no conversion.
template <class Scalar>
struct Converted {
  int height = 0;  // of a slice or a block
  Kokkos::View<int*> offsets = {};
  Kokkos::View<int*> columns = {};
  Kokkos::View<Scalar*> values = {};
  /// Makes a descriptor, which the caller takes over. This must outlive it.
  std::function<cusparseSpMatDescr_t()> describe = {};
};

/// Slices of 32 rows. Throws NotApplicable if their padding would triple the matrix.
template <class Scalar>
Converted<Scalar> to_sell(const Matrix<Scalar>& A);

/// The largest square blocks, of 2 to 6 rows, that A's sorted rows fill nearly whole. Throws
/// NotApplicable if there are none. `order` is that within a block.
template <class Scalar>
Converted<Scalar> to_bsr(const Matrix<Scalar>& A, cusparseOrder_t order);

}  // namespace quintet::perf
