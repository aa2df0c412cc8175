// The sparse matrix-vector product, y = alpha * op(A) * x + beta * y.
//
// x and y are Views of rank 1, or of rank 2 with a vector in each column, in any layout.
// beta == 0 overwrites y, and alpha == 0 reads neither A nor x.
#pragma once

#include <quintet/detail/matrix_plan.hpp>
#include <quintet/spmv_options.hpp>

namespace quintet {
namespace detail {

template <class Exec, class Scalar, class Ordinal, class Offset>
void spmv_once(const Exec& exec, Op op, const CsrArrays<Scalar, Ordinal, Offset>& A,
               const Operands<Scalar>& operands, const SpmvOptions& options);

}  // namespace detail

/// A matrix analysed and converted for repeated products.
///
/// MatrixPlan has the rules of ownership, and prepare, update_values, validate and report.
template <class Exec, class Scalar, class Ordinal = int, class Offset = int>
class SpmvPlan : public detail::MatrixPlan<SpmvOptions, detail::Operands<Scalar>, Exec, Scalar,
                                           Ordinal, Offset> {
 public:
  /// An empty plan, to be assigned later.
  SpmvPlan() = default;

  /// Checks A's structure, chooses a format and converts to it. Waits for `exec`.
  template <SparseMatrix Matrix>
  SpmvPlan(const Exec& exec, const Matrix& A, const SpmvOptions& options = {})
      : SpmvPlan::MatrixPlan(exec, A, options) {}

  /// Enqueues the product on `exec`. Once `op` is prepared, neither allocates nor waits.
  template <DenseView X, DenseView Y>
  void apply(const Exec& exec, Op op, const Scalar& alpha, const X& x, const Scalar& beta,
             const Y& y) const {
    this->run(exec, op, detail::canonical_operands<Exec>(alpha, x, beta, y));
  }

  template <DenseView X, DenseView Y>
  void apply(const Exec& exec, const Scalar& alpha, const X& x, const Scalar& beta,
             const Y& y) const {
    apply(exec, Op::none, alpha, x, beta, y);
  }
};

template <class Exec, class Matrix>
SpmvPlan(const Exec&, const Matrix&, const SpmvOptions& = {})
    -> SpmvPlan<Exec, detail::ScalarOf<Matrix>, detail::OrdinalOf<Matrix>,
                detail::OffsetOf<Matrix>>;

/// One product, straight from CSR and with no analysis. Bad offsets or columns put NaN in y and
/// throw StructureError: at once, or on a GPU with a workspace from that workspace's next call.
template <ExecutionSpace Exec, SparseMatrix Matrix, DenseView X, DenseView Y>
void spmv(const Exec& exec, Op op, const detail::ScalarOf<Matrix>& alpha, const Matrix& A,
          const X& x, const detail::ScalarOf<Matrix>& beta, const Y& y,
          const SpmvOptions& options = {}) {
  detail::spmv_once(exec, op, detail::canonical_matrix<Exec>(A),
                    detail::canonical_operands<Exec>(alpha, x, beta, y), options);
}

template <ExecutionSpace Exec, SparseMatrix Matrix, DenseView X, DenseView Y>
void spmv(const Exec& exec, const detail::ScalarOf<Matrix>& alpha, const Matrix& A, const X& x,
          const detail::ScalarOf<Matrix>& beta, const Y& y, const SpmvOptions& options = {}) {
  spmv(exec, Op::none, alpha, A, x, beta, y, options);
}

}  // namespace quintet
