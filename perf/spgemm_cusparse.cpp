// cuSPARSE's three SpGEMM algorithms and its reuse interface, with every buffer and C kept warm.
#include <array>

#include "cusparse.hpp"
#include "spgemm.hpp"

namespace quintet::perf {
namespace {

using Descriptor = std::shared_ptr<cusparseSpMatDescr>;

template <class Scalar>
class CusparseSpgemm {
 public:
  CusparseSpgemm(const Problem<Scalar>& problem, cusparseSpGEMMAlg_t algorithm)
      : problem_(problem),
        algorithm_(algorithm),
        A_(describe_csr(problem.A), cusparseDestroySpMat),
        B_(describe_csr(problem.B), cusparseDestroySpMat) {}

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
    for (const auto& buffer : buffers_) total += buffer.size();
    return total;
  }

 private:
  static constexpr cusparseOperation_t plain = CUSPARSE_OPERATION_NON_TRANSPOSE;

  void start() {
    cusparseSpGEMMDescr_t state = nullptr;
    check(cusparseSpGEMM_createDescr(&state));
    state_ = {state, cusparseSpGEMM_destroyDescr};
    cusparseSpMatDescr_t result = nullptr;
    check(cusparseCreateCsr(&result, problem_.A.rows(), problem_.B.cols(), 0, offsets_.data(),
                            nullptr, nullptr, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                            CUSPARSE_INDEX_BASE_ZERO, data_type<Scalar>));
    C_ = {result, cusparseDestroySpMat};
  }

  void attach_result() {
    std::array<std::int64_t, 3> size = {};
    check(cusparseSpMatGetSize(C_.get(), &size[0], &size[1], &size[2]));
    const auto& C = pooled_result(problem_, size[2]);
    *problem_.C = {C.cols(), offsets_, C.columns(), C.values()};
    check(cusparseCsrSetPointers(C_.get(), offsets_.data(), C.columns().data(), C.values().data()));
  }

  void* buffer(std::size_t slot, std::size_t bytes) {
    if (buffers_[slot].size() < bytes) {
      buffers_[slot] = {};
      buffers_[slot] = make_buffer(bytes);
    }
    return buffers_[slot].data();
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

  Problem<Scalar> problem_;
  cusparseSpGEMMAlg_t algorithm_;
  Descriptor A_;
  Descriptor B_;
  Descriptor C_;
  Kokkos::View<int*, Exec::memory_space> offsets_{"offsets", problem_.A.row_offsets().size()};
  std::array<Kokkos::View<char*>, 5> buffers_;
  std::shared_ptr<cusparseSpGEMMDescr> state_;
};

}  // namespace

void add_cusparse_spgemm(std::vector<Implementation>& all) {
  const auto add = [&](const char* name, cusparseSpGEMMAlg_t algorithm) {
    all.emplace_back(name, [=]<class Scalar>(const Problem<Scalar>& problem) -> Call {
      const auto product = std::make_shared<CusparseSpgemm<Scalar>>(problem, algorithm);
      product->multiply();
      keep_workspace_bytes(product->workspace_bytes());
      return [product] { product->multiply(); };
    });
  };
  add("cusparse_alg1", CUSPARSE_SPGEMM_ALG1);
  add("cusparse_alg2", CUSPARSE_SPGEMM_ALG2);
  add("cusparse_alg3", CUSPARSE_SPGEMM_ALG3);
  const auto add_reuse = [&](const char* name, cusparseSpGEMMAlg_t algorithm) {
    all.emplace_back(name, [=]<class Scalar>(const Problem<Scalar>& problem) -> Call {
      const auto product = std::make_shared<CusparseSpgemm<Scalar>>(problem, algorithm);
      product->analyse_for_reuse();
      return [product] { product->compute_values(); };
    });
    all.back().variant = reuse;
  };
  add_reuse("cusparse_reuse", CUSPARSE_SPGEMM_CSR_ALG_NONDETERMINITIC);
  add_reuse("cusparse_reuse_deterministic", CUSPARSE_SPGEMM_CSR_ALG_DETERMINITIC);
}

}  // namespace quintet::perf
