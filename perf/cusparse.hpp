// Quintet's operands as cuSPARSE describes them.
#pragma once

#include <cusparse.h>

#include <memory>

#include "operation.hpp"

namespace quintet::perf {

inline void check(cusparseStatus_t status) {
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

/// The caller takes it over.
template <class Scalar>
cusparseSpMatDescr_t describe_csr(const CsrMatrix<Scalar, Exec::memory_space>& A) {
  cusparseSpMatDescr_t matrix = nullptr;
  check(cusparseCreateCsr(&matrix, A.rows(), A.cols(), A.nnz(), A.row_offsets().data(),
                          A.columns().data(), A.values().data(), CUSPARSE_INDEX_32I,
                          CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, data_type<Scalar>));
  return matrix;
}

inline Kokkos::View<char*> make_buffer(std::size_t bytes) {
  return Kokkos::View<char*>(Kokkos::view_alloc(Kokkos::WithoutInitializing, "buffer"), bytes);
}

}  // namespace quintet::perf
