// cuSPARSE's SpSV, with its buffer allocated and its analysis done.
#pragma once

#include <quintet/sptrsv_options.hpp>

#include "context.hpp"
#include "cusparse.hpp"

namespace quintet::perf {

/// Takes over a matrix's descriptor, and says which part of it is solved.
inline std::shared_ptr<cusparseSpMatDescr> as_triangle(cusparseSpMatDescr_t descriptor,
                                                       Triangle triangle, Diagonal diagonal) {
  std::shared_ptr<cusparseSpMatDescr> matrix(descriptor, cusparseDestroySpMat);
  auto mode = triangle == Triangle::lower ? CUSPARSE_FILL_MODE_LOWER : CUSPARSE_FILL_MODE_UPPER;
  auto kind = diagonal == Diagonal::unit ? CUSPARSE_DIAG_TYPE_UNIT : CUSPARSE_DIAG_TYPE_NON_UNIT;
  check(cusparseSpMatSetAttribute(descriptor, CUSPARSE_SPMAT_FILL_MODE, &mode, sizeof(mode)));
  check(cusparseSpMatSetAttribute(descriptor, CUSPARSE_SPMAT_DIAG_TYPE, &kind, sizeof(kind)));
  return matrix;
}

struct SpsvAlgorithm {
  std::string name;
  cusparseSpSVAlg_t value;
};

/// Those that both the header and the loaded library have, the newest last.
inline std::vector<SpsvAlgorithm> spsv_algorithms() {
  std::vector<SpsvAlgorithm> all = {{"cusparse_spsv", CUSPARSE_SPSV_ALG_DEFAULT}};
#if CUSPARSE_VERSION >= 12908
  if (loaded_cusparse_version() >= 120908)
    all.push_back({"cusparse_spsv_alg2", CUSPARSE_SPSV_ALG2});
#endif
  return all;
}

template <class Scalar>
class CusparseSolve {
 public:
  /// Solves for one column after another. The caller keeps the matrix's arrays alive.
  CusparseSolve(std::shared_ptr<cusparseSpMatDescr> matrix, const Block<Scalar>& b,
                const Block<Scalar>& x, cusparseSpSVAlg_t algorithm)
      : matrix_(std::move(matrix)), algorithm_(algorithm) {
    for (int j = 0; j < b.shape.columns; ++j) {
      b_.push_back(describe(b.column(j)));
      x_.push_back(describe(x.column(j)));
    }
    cusparseSpSVDescr_t analysis = nullptr;
    check(cusparseSpSV_createDescr(&analysis));
    analysis_ = {analysis, cusparseSpSV_destroyDescr};
    std::size_t bytes = 0;
    call(cusparseSpSV_bufferSize, 0, &bytes);
    buffer_ = make_buffer(bytes);
    call(cusparseSpSV_analysis, 0, buffer_.data());
  }

  void operator()() const {
    for (std::size_t j = 0; j < b_.size(); ++j) call(cusparseSpSV_solve, j);
  }

  void update(Scalar* values) const {
    check(
        cusparseSpSV_updateMatrix(handle(), analysis_.get(), values, CUSPARSE_SPSV_UPDATE_GENERAL));
  }

 private:
  template <class Function, class... Last>
  void call(Function function, std::size_t column, Last... last) const {
    const Scalar one = 1;
    check(function(handle(), CUSPARSE_OPERATION_NON_TRANSPOSE, &one, matrix_.get(),
                   b_[column].get(), x_[column].get(), data_type<Scalar>, algorithm_,
                   analysis_.get(), last...));
  }

  std::shared_ptr<cusparseSpMatDescr> matrix_;
  cusparseSpSVAlg_t algorithm_;
  std::vector<std::shared_ptr<cusparseDnVecDescr>> b_;
  std::vector<std::shared_ptr<cusparseDnVecDescr>> x_;
  Kokkos::View<char*> buffer_;
  std::shared_ptr<cusparseSpSVDescr> analysis_;
};

/// Solves with a triangle of the problem's matrix, in CSR. The call keeps the operands alive.
template <class Scalar>
Call csr_solve(const Problem<Scalar>& problem, cusparseSpSVAlg_t algorithm,
               Triangle triangle = Triangle::lower, Diagonal diagonal = Diagonal::stored) {
  const CusparseSolve<Scalar> solve(as_triangle(describe_csr(problem.A), triangle, diagonal),
                                    problem.in_block(), problem.out_block(), algorithm);
  return [solve, A = problem.A, b = problem.in, x = problem.out] { solve(); };
}

/// What cuSPARSE's older functions take in place of a matrix's descriptor: a general matrix, or its
/// lower triangle with a stored diagonal.
inline std::shared_ptr<cusparseMatDescr> legacy_descriptor() {
  cusparseMatDescr_t descriptor = nullptr;
  check(cusparseCreateMatDescr(&descriptor));
  std::shared_ptr<cusparseMatDescr> kept(descriptor, cusparseDestroyMatDescr);
  check(cusparseSetMatFillMode(descriptor, CUSPARSE_FILL_MODE_LOWER));
  check(cusparseSetMatDiagType(descriptor, CUSPARSE_DIAG_TYPE_NON_UNIT));
  return kept;
}

}  // namespace quintet::perf
