// cuSPARSE's routines for a solver's set-up, with warm buffers.
#include "setup.hpp"
#include "spgemm_cusparse.hpp"
#include "sptrsv_cusparse.hpp"

namespace quintet::perf {
namespace {

void* at_least(Kokkos::View<char*>& buffer, std::size_t bytes) {
  if (buffer.size() < bytes) buffer = make_buffer(bytes);
  return buffer.data();
}

Matrix<double> new_matrix(std::int64_t rows, std::int64_t cols, std::int64_t entries) {
  return {cols, allocate<int>(rows + 1), allocate<int>(entries), allocate<double>(entries)};
}

void transpose_into(const Matrix<double>& A, const Matrix<double>& T, Kokkos::View<char*>& buffer) {
  const auto call = [&](auto function, auto last) {
    check(function(handle(), static_cast<int>(A.rows()), static_cast<int>(A.cols()),
                   static_cast<int>(A.nnz()), A.values().data(), A.row_offsets().data(),
                   A.columns().data(), T.values().data(), T.row_offsets().data(),
                   T.columns().data(), CUDA_R_64F, CUSPARSE_ACTION_NUMERIC,
                   CUSPARSE_INDEX_BASE_ZERO, CUSPARSE_CSR2CSC_ALG1, last));
  };
  std::size_t bytes = 0;
  call(cusparseCsr2cscEx2_bufferSize, &bytes);
  call(cusparseCsr2cscEx2, at_least(buffer, bytes));
}

void gather(const Kokkos::View<int*>& order, const Kokkos::View<double*>& from,
            const Kokkos::View<double*>& to) {
  Kokkos::parallel_for(
      "gather", Range(0, order.extent_int(0)),
      KOKKOS_LAMBDA(std::int64_t k) { to(k) = from(order(k)); });
}

void start_sort(const Triplets& given, const Kokkos::View<int*>& rows,
                const Kokkos::View<int*>& columns, const Kokkos::View<int*>& order) {
  Kokkos::parallel_for(
      "start_sort", Range(0, order.extent_int(0)), KOKKOS_LAMBDA(std::int64_t k) {
        rows(k) = given.rows(k);
        columns(k) = given.columns(k);
        order(k) = static_cast<int>(k);
      });
}

}  // namespace

MakeMatrix cusparse_transpose(const Matrix<double>& A) {
  return [=, buffer = std::make_shared<Kokkos::View<char*>>()] {
    Matrix<double> T = new_matrix(A.cols(), A.rows(), A.nnz());
    transpose_into(A, T, *buffer);
    return T;
  };
}

MakeMatrix cusparse_add(const Matrix<double>& A, const Matrix<double>& B) {
  return [=, kind = legacy_descriptor(), buffer = std::make_shared<Kokkos::View<char*>>()] {
    const auto rows = static_cast<int>(A.rows());
    const auto cols = static_cast<int>(A.cols());
    const auto offsets = allocate<int>(rows + 1);
    const auto call = [&](auto function, double* values, int* columns, auto last) {
      const double one = 1;
      check(function(handle(), rows, cols, &one, kind.get(), static_cast<int>(A.nnz()),
                     A.values().data(), A.row_offsets().data(), A.columns().data(), &one,
                     kind.get(), static_cast<int>(B.nnz()), B.values().data(),
                     B.row_offsets().data(), B.columns().data(), kind.get(), values, offsets.data(),
                     columns, last));
    };
    std::size_t bytes = 0;
    call(cusparseDcsrgeam2_bufferSizeExt, nullptr, nullptr, &bytes);
    int entries = 0;
    check(cusparseXcsrgeam2Nnz(
        handle(), rows, cols, kind.get(), static_cast<int>(A.nnz()), A.row_offsets().data(),
        A.columns().data(), kind.get(), static_cast<int>(B.nnz()), B.row_offsets().data(),
        B.columns().data(), kind.get(), offsets.data(), &entries, at_least(*buffer, bytes)));
    Matrix<double> C(cols, offsets, allocate<int>(entries), allocate<double>(entries));
    call(cusparseDcsrgeam2, C.values().data(), C.columns().data(), buffer->data());
    return C;
  };
}

/// cuSPARSE cannot add repeats up, and the triplets have none.
MakeMatrix cusparse_assembly(std::int64_t rows, std::int64_t cols, const Triplets& triplets) {
  const int count = triplets.rows.extent_int(0);
  return [=, sorted_rows = allocate<int>(count), order = allocate<int>(count),
          buffer = std::make_shared<Kokkos::View<char*>>()] {
    const auto m = static_cast<int>(rows);
    const auto n = static_cast<int>(cols);
    Matrix<double> A = new_matrix(rows, cols, count);
    start_sort(triplets, sorted_rows, A.columns(), order);
    std::size_t bytes = 0;
    check(cusparseXcoosort_bufferSizeExt(handle(), m, n, count, sorted_rows.data(),
                                         A.columns().data(), &bytes));
    check(cusparseXcoosortByRow(handle(), m, n, count, sorted_rows.data(), A.columns().data(),
                                order.data(), at_least(*buffer, bytes)));
    check(cusparseXcoo2csr(handle(), sorted_rows.data(), count, m, A.row_offsets().data(),
                           CUSPARSE_INDEX_BASE_ZERO));
    gather(order, triplets.values, A.values());
    return A;
  };
}

PeerGalerkin cusparse_galerkin(const Matrix<double>& A, const Matrix<double>& P, bool reuses,
                               const std::shared_ptr<SpgemmBuffers>& warm) {
  const auto product = [&](const Matrix<double>& left, const Matrix<double>& right) {
    using Product = CusparseSpgemm<double>;
    auto made =
        reuses ? std::make_shared<Product>(left, right, CUSPARSE_SPGEMM_CSR_ALG_NONDETERMINITIC)
               : std::make_shared<Product>(left, right, CUSPARSE_SPGEMM_ALG1, warm);
    if (reuses) made->analyse_for_reuse();
    reuses ? made->compute_values() : made->multiply();
    return made;
  };
  const Matrix<double> R = new_matrix(P.cols(), P.rows(), P.nnz());
  transpose_into(P, R, (*warm)[0]);
  const auto first = product(A, P);
  const auto second = product(R, first->result());
  return {R, second->result(), [first, second, reuses, kept = std::array{R, A, P}] {
            for (const auto& step : {first, second})
              reuses ? step->compute_values() : step->multiply();
          }};
}

}  // namespace quintet::perf
