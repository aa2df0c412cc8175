// cuSPARSE's SpSV, which has one algorithm, with its buffer allocated and its analysis done.
#include "cusparse.hpp"
#include "sptrsv.hpp"

namespace quintet::perf {
namespace {

template <class Scalar>
class CusparseSolve {
 public:
  CusparseSolve(const Problem<Scalar>& problem, Triangle triangle, Diagonal diagonal)
      : problem_(problem),
        matrix_(describe_csr(problem.A), cusparseDestroySpMat),
        b_(describe(problem.in)),
        x_(describe(problem.out)) {
    set(CUSPARSE_SPMAT_FILL_MODE,
        triangle == Triangle::lower ? CUSPARSE_FILL_MODE_LOWER : CUSPARSE_FILL_MODE_UPPER);
    set(CUSPARSE_SPMAT_DIAG_TYPE,
        diagonal == Diagonal::unit ? CUSPARSE_DIAG_TYPE_UNIT : CUSPARSE_DIAG_TYPE_NON_UNIT);
    cusparseSpSVDescr_t analysis = nullptr;
    check(cusparseSpSV_createDescr(&analysis));
    analysis_ = {analysis, cusparseSpSV_destroyDescr};
    std::size_t bytes = 0;
    call(cusparseSpSV_bufferSize, &bytes);
    buffer_ = make_buffer(bytes);
    call(cusparseSpSV_analysis, buffer_.data());
  }

  void operator()() const { call(cusparseSpSV_solve); }

 private:
  template <class Value>
  void set(cusparseSpMatAttribute_t attribute, Value value) {
    check(cusparseSpMatSetAttribute(matrix_.get(), attribute, &value, sizeof(value)));
  }

  template <class Function, class... Last>
  void call(Function function, Last... last) const {
    const Scalar one = 1;
    check(function(handle(), CUSPARSE_OPERATION_NON_TRANSPOSE, &one, matrix_.get(), b_.get(),
                   x_.get(), data_type<Scalar>, CUSPARSE_SPSV_ALG_DEFAULT, analysis_.get(),
                   last...));
  }

  Problem<Scalar> problem_;  // keeps the arrays alive
  std::shared_ptr<cusparseSpMatDescr> matrix_;
  std::shared_ptr<cusparseDnVecDescr> b_;
  std::shared_ptr<cusparseDnVecDescr> x_;
  Kokkos::View<char*> buffer_;
  std::shared_ptr<cusparseSpSVDescr> analysis_;
};

}  // namespace

Call cusparse_solve(const Problem<double>& problem, Triangle triangle, Diagonal diagonal) {
  return CusparseSolve(problem, triangle, diagonal);
}

void add_cusparse_solves(std::vector<Implementation>& all) {
  all.emplace_back("cusparse_spsv", [](const auto& problem) -> Call {
    return CusparseSolve(problem, Triangle::lower, Diagonal::stored);
  });
  all.back().times_plan = true;
}

}  // namespace quintet::perf
