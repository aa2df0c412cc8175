// cuSPARSE's SpGEMM and its reuse interface.
#pragma once

#include <array>

#include "cusparse.hpp"
#include "setup.hpp"

namespace quintet::perf {

/// It keeps its buffers and C from call to call.
template <class Scalar>
class CusparseSpgemm {
 public:
  /// Products that are not for reuse may share their buffers.
  CusparseSpgemm(const Matrix<Scalar>& A, const Matrix<Scalar>& B, cusparseSpGEMMAlg_t algorithm,
                 std::shared_ptr<SpgemmBuffers> buffers = std::make_shared<SpgemmBuffers>())
      : algorithm_(algorithm),
        A_(describe_csr(A), cusparseDestroySpMat),
        B_(describe_csr(B), cusparseDestroySpMat),
        result_(B.cols(), allocate<int>(A.rows() + 1), allocate<int>(0), allocate<Scalar>(0)),
        buffers_(std::move(buffers)) {}

  const Matrix<Scalar>& result() const { return result_; }

  void multiply() {
    constexpr float chunk_fraction = 0.2F;  // of the products at a time, in the third algorithm
    start();
    with_buffer(0, [&](auto... buffer) { call(cusparseSpGEMM_workEstimation, buffer...); });
    std::size_t bytes = 0;
    if (algorithm_ == CUSPARSE_SPGEMM_ALG1) {
      call(cusparseSpGEMM_compute, &bytes, nullptr);
    } else {
      with_buffer(1, [&](std::size_t* own_bytes, void* buffer) {
        call(cusparseSpGEMM_estimateMemory, chunk_fraction, own_bytes, buffer,
             buffer == nullptr ? nullptr : &bytes);
      });
    }
    call(cusparseSpGEMM_compute, &bytes, buffer(1, bytes));
    attach_result();
    call(cusparseSpGEMM_copy);
  }

  void analyse_for_reuse() {
    start();
    with_buffer(0, [&](auto... buffer) { analyse(cusparseSpGEMMreuse_workEstimation, buffer...); });
    std::array<std::size_t, 3> bytes = {};
    analyse(cusparseSpGEMMreuse_nnz, &bytes[0], nullptr, &bytes[1], nullptr, &bytes[2], nullptr);
    analyse(cusparseSpGEMMreuse_nnz, &bytes[0], buffer(1, bytes[0]), &bytes[1], buffer(2, bytes[1]),
            &bytes[2], buffer(3, bytes[2]));
    attach_result();
    with_buffer(4, [&](auto... buffer) { analyse(cusparseSpGEMMreuse_copy, buffer...); });
  }

  void compute_values() { call(cusparseSpGEMMreuse_compute); }

  std::size_t workspace_bytes() const {
    std::size_t total = 0;
    for (const auto& buffer : *buffers_) total += buffer.size();
    return total;
  }

  /// Of the two buffers that compute_values needs.
  std::size_t reused_bytes() const { return (*buffers_)[3].size() + (*buffers_)[4].size(); }

 private:
  using Descriptor = std::shared_ptr<cusparseSpMatDescr>;
  static constexpr cusparseOperation_t plain = CUSPARSE_OPERATION_NON_TRANSPOSE;

  void start() {
    cusparseSpGEMMDescr_t state = nullptr;
    check(cusparseSpGEMM_createDescr(&state));
    state_ = {state, cusparseSpGEMM_destroyDescr};
    cusparseSpMatDescr_t result = nullptr;
    check(cusparseCreateCsr(&result, result_.rows(), result_.cols(), 0,
                            result_.row_offsets().data(), nullptr, nullptr, CUSPARSE_INDEX_32I,
                            CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, data_type<Scalar>));
    C_ = {result, cusparseDestroySpMat};
  }

  void attach_result() {
    std::array<std::int64_t, 3> size = {};
    check(cusparseSpMatGetSize(C_.get(), &size[0], &size[1], &size[2]));
    if (result_.nnz() != size[2]) {
      result_ = Matrix<Scalar>(result_.cols(), result_.row_offsets(), allocate<int>(size[2]),
                               allocate<Scalar>(size[2]));
    }
    check(cusparseCsrSetPointers(C_.get(), result_.row_offsets().data(), result_.columns().data(),
                                 result_.values().data()));
  }

  void* buffer(std::size_t slot, std::size_t bytes) {
    Kokkos::View<char*>& kept = (*buffers_)[slot];
    if (kept.size() < bytes) {
      kept = {};
      kept = make_buffer(bytes);
    }
    return kept.data();
  }

  /// Each step is called once for the size of its buffer, and again with it.
  template <class Step>
  void with_buffer(std::size_t slot, const Step& step) {
    std::size_t bytes = 0;
    step(&bytes, static_cast<void*>(nullptr));
    step(&bytes, buffer(slot, bytes));
  }

  static void require_done(cusparseStatus_t status) {
    if (status == CUSPARSE_STATUS_INSUFFICIENT_RESOURCES) throw NotApplicable("too many products");
    check(status);
  }

  template <class Function, class... Last>
  void call(Function function, Last... last) const {
    const Scalar one = 1;
    const Scalar zero = 0;
    require_done(function(handle(), plain, plain, &one, A_.get(), B_.get(), &zero, C_.get(),
                          data_type<Scalar>, algorithm_, state_.get(), last...));
  }

  template <class Function, class... Last>
  void analyse(Function function, Last... last) const {
    require_done(function(handle(), plain, plain, A_.get(), B_.get(), C_.get(), algorithm_,
                          state_.get(), last...));
  }

  cusparseSpGEMMAlg_t algorithm_;
  Descriptor A_;
  Descriptor B_;
  Descriptor C_;
  Matrix<Scalar> result_;
  std::shared_ptr<SpgemmBuffers> buffers_;
  std::shared_ptr<cusparseSpGEMMDescr> state_;
};

}  // namespace quintet::perf
