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
/// The plan keeps A's Views alive, and serves one call at a time. After A's values change, call
/// `update_values`. That, `prepare`, `check`, `validate` and `report` come from MatrixPlan.
/// Movable, not copyable.
///
/// \tparam Exec the execution space that runs the kernels
/// \tparam Scalar the type of A's values and of the vectors
/// \tparam Ordinal, Offset the types of A's columns and row offsets
template <class Exec, class Scalar, class Ordinal = int, class Offset = int>
class SpmvPlan : public detail::MatrixPlan<SpmvOptions, detail::Operands<Scalar>, Exec, Scalar,
                                           Ordinal, Offset> {
 public:
  /// An empty plan, to be assigned later.
  SpmvPlan() = default;

  /// Checks A's structure, chooses a format and converts to it. Waits for `exec`.
  ///
  /// \param exec the instance that does the work
  /// \param[in] A the matrix, whose rows need not be sorted
  /// \param options what to force, and what the choice of format should allow for
  template <SparseMatrix Matrix>
  SpmvPlan(const Exec& exec, const Matrix& A, const SpmvOptions& options = {})
      : SpmvPlan::MatrixPlan(exec, A, options) {}

  /// y = alpha * op(A) * x + beta * y. Once `op` is prepared, neither allocates nor waits.
  ///
  /// \param exec the instance on which the work is enqueued
  /// \param op whether A is used as it is, transposed, or transposed and conjugated
  /// \param alpha the factor of the product; with 0, neither A nor x is read
  /// \param[in] x the input vectors, with a row for each column of op(A)
  /// \param beta the factor of y; with 0, y is overwritten and not read
  /// \param[in,out] y as many vectors, with a row for each row of op(A); they share no memory with
  /// x or A
  template <DenseView X, DenseView Y>
  void apply(const Exec& exec, Op op, const Scalar& alpha, const X& x, const Scalar& beta,
             const Y& y) const {
    this->run(exec, op, detail::canonical_operands<Exec>(alpha, x, beta, y));
  }

  /// y = alpha * A * x + beta * y. Neither allocates nor waits.
  ///
  /// \param exec the instance on which the work is enqueued
  /// \param alpha the factor of the product; with 0, neither A nor x is read
  /// \param[in] x the input vectors, with a row for each column of A
  /// \param beta the factor of y; with 0, y is overwritten and not read
  /// \param[in,out] y as many vectors, with a row for each row of A; they share no memory with x or
  /// A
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

/// y = alpha * op(A) * x + beta * y, once: straight from CSR and with no analysis.
///
/// Bad offsets or columns put NaN in y and throw StructureError: at once, or on a GPU with a
/// workspace from that workspace's next call. Without a workspace it waits for `exec`.
///
/// \param exec the instance on which the work is enqueued
/// \param op whether A is used as it is, transposed, or transposed and conjugated
/// \param alpha the factor of the product; with 0, neither A nor x is read
/// \param[in] A the matrix
/// \param[in] x the input vectors, with a row for each column of op(A)
/// \param beta the factor of y; with 0, y is overwritten and not read
/// \param[in,out] y as many vectors, with a row for each row of op(A); they share no memory with x
/// or A \param options the algorithm, and where temporaries come from
template <ExecutionSpace Exec, SparseMatrix Matrix, DenseView X, DenseView Y>
void spmv(const Exec& exec, Op op, const detail::ScalarOf<Matrix>& alpha, const Matrix& A,
          const X& x, const detail::ScalarOf<Matrix>& beta, const Y& y,
          const SpmvOptions& options = {}) {
  detail::spmv_once(exec, op, detail::canonical_matrix<Exec>(A),
                    detail::canonical_operands<Exec>(alpha, x, beta, y), options);
}

/// y = alpha * A * x + beta * y, once: the call above with Op::none.
///
/// \param exec the instance on which the work is enqueued
/// \param alpha the factor of the product; with 0, neither A nor x is read
/// \param[in] A the matrix
/// \param[in] x the input vectors, with a row for each column of A
/// \param beta the factor of y; with 0, y is overwritten and not read
/// \param[in,out] y as many vectors, with a row for each row of A; they share no memory with x or A
/// \param options the algorithm, and where temporaries come from
template <ExecutionSpace Exec, SparseMatrix Matrix, DenseView X, DenseView Y>
void spmv(const Exec& exec, const detail::ScalarOf<Matrix>& alpha, const Matrix& A, const X& x,
          const detail::ScalarOf<Matrix>& beta, const Y& y, const SpmvOptions& options = {}) {
  spmv(exec, Op::none, alpha, A, x, beta, y, options);
}

}  // namespace quintet
