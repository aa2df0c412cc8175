// cuSPARSE at its best: each algorithm with its buffer allocated and its preprocessing done.
#include <memory>

#include "cusparse.hpp"
#include "spmv.hpp"

namespace quintet::perf {
namespace {

template <class Scalar>
class CusparseProduct {
 public:
  /// Takes over `matrix`, whose arrays `arrays` keeps alive.
  CusparseProduct(const Problem<Scalar>& problem, cusparseSpMatDescr_t matrix,
                  cusparseSpMVAlg_t algorithm, std::shared_ptr<void> arrays = nullptr)
      : arrays_(std::move(arrays)),
        matrix_(matrix, cusparseDestroySpMat),
        x_(describe(problem.in)),
        y_(describe(problem.out)),
        algorithm_(algorithm) {
    std::size_t bytes = 0;
    call(cusparseSpMV_bufferSize, &bytes);
    buffer_ = make_buffer(bytes);
    call(cusparseSpMV_preprocess, buffer_.data());
  }

  void operator()() const { call(cusparseSpMV, buffer_.data()); }

 private:
  template <class Function, class Last>
  void call(Function function, Last last) const {
    const Scalar one = 1;
    const Scalar zero = 0;
    check(function(handle(), CUSPARSE_OPERATION_NON_TRANSPOSE, &one, matrix_.get(), x_.get(), &zero,
                   y_.get(), data_type<Scalar>, algorithm_, last));
  }

  std::shared_ptr<void> arrays_;
  std::shared_ptr<cusparseSpMatDescr> matrix_;
  std::shared_ptr<cusparseDnVecDescr> x_;
  std::shared_ptr<cusparseDnVecDescr> y_;
  cusparseSpMVAlg_t algorithm_;
  Kokkos::View<char*> buffer_;
};

template <class Scalar>
Call sliced_product(const Problem<Scalar>& problem) {
  const auto sliced = std::make_shared<Converted<Scalar>>(to_sell(problem.A));
  return CusparseProduct<Scalar>(problem, sliced->describe(), CUSPARSE_SPMV_SELL_ALG1, sliced);
}

}  // namespace

void add_cusparse_products(std::vector<Implementation>& all) {
  const auto add_csr = [&](const char* name, cusparseSpMVAlg_t algorithm) {
    all.emplace_back(name, [=](const auto& problem) -> Call {
      return CusparseProduct(problem, describe_csr(problem.A), algorithm);
    });
    all.back().times_plan = true;
  };
  add_csr("cusparse_csr_alg1", CUSPARSE_SPMV_CSR_ALG1);
  add_csr("cusparse_csr_alg2", CUSPARSE_SPMV_CSR_ALG2);
  all.emplace_back("cusparse_sell", [](const auto& problem) { return sliced_product(problem); });
}

}  // namespace quintet::perf
