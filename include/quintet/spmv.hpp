// The sparse matrix-vector product, y = alpha * op(A) * x + beta * y.
//
// x and y are Views of rank 1, or of rank 2 with a vector in each column, in any layout. They
// have A's scalar type, or are double where A is float, and sums are in their type.
// beta == 0 overwrites y, and alpha == 0 reads neither A nor x.
#pragma once

#include <quintet/block_matrix.hpp>
#include <quintet/detail/matrix_plan.hpp>
#include <quintet/detail/spmv_operands.hpp>
#include <quintet/spmv_options.hpp>

namespace quintet {
namespace detail {

template <class View>
using ElementOf = typename View::non_const_value_type;

template <class Exec, class Scalar, class Ordinal, class Offset>
void spmv_once(const Exec& exec, Op op, const CsrArrays<Scalar, Ordinal, Offset>& A,
               const spmv::AnyOperands<Scalar>& operands, const SpmvOptions& options);

namespace spmv {

template <class Exec, class X, class Y>
Operands<ElementOf<Y>> operands_of(const ElementOf<Y>& alpha, const X& x, const ElementOf<Y>& beta,
                                   const Y& y, Epilogue epilogue = Epilogue::product) {
  using Element = ElementOf<Y>;
  return {alpha, canonical_dense<Exec, const Element>(x), beta, canonical_dense<Exec, Element>(y),
          epilogue};
}

/// For a matrix of `Scalar`.
template <class Exec, class Scalar, class Element>
AnyOperands<Scalar> for_matrix_of(const Operands<Element>& io) {
  static_assert(is_one_of<Element, Scalar, Double<Scalar>>,
                "quintet: the matrix and the vectors must have the same scalar type, unless a "
                "float matrix takes double vectors");
  static_assert(require_compiled<Exec, Element, int, int>());
  if constexpr (std::is_same_v<Element, Scalar>) {
    return {true, io};
  } else {
    return {false, {}, io};
  }
}

}  // namespace spmv
}  // namespace detail

/// A matrix analysed and converted for repeated products.
///
/// The plan keeps A's Views alive, and serves one call at a time. After A's values change, call
/// `update_values`. That, `prepare`, `check`, `validate` and `report` come from MatrixPlan.
/// Movable, not copyable.
///
/// \tparam Exec the execution space that runs the kernels
/// \tparam Scalar the type of A's values, and of the vectors unless those are double and A float
/// \tparam Ordinal, Offset the types of A's columns and row offsets
template <class Exec, class Scalar, class Ordinal = int, class Offset = int>
class SpmvPlan : public detail::MatrixPlan<SpmvOptions, detail::spmv::AnyOperands<Scalar>, Exec,
                                           Scalar, Ordinal, Offset, detail::BlockArrays> {
 public:
  /// An empty plan, to be assigned later.
  SpmvPlan() = default;

  /// Checks A's structure, chooses a format and converts to it. Waits for `exec`.
  ///
  /// \param exec the instance that does the work
  /// \param[in] A the matrix, in CSR or in block CSR, whose rows need not be sorted
  /// \param options what to force, and what the choice of format should allow for
  template <detail::MatrixFor<detail::BlockArrays<Scalar, Ordinal, Offset>> Matrix>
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
  void apply(const Exec& exec, Op op, const detail::ElementOf<Y>& alpha, const X& x,
             const detail::ElementOf<Y>& beta, const Y& y) const {
    enqueue(exec, op, detail::spmv::operands_of<Exec>(alpha, x, beta, y));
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
  void apply(const Exec& exec, const detail::ElementOf<Y>& alpha, const X& x,
             const detail::ElementOf<Y>& beta, const Y& y) const {
    apply(exec, Op::none, alpha, x, beta, y);
  }

  /// r = b - A * x, in one pass. Neither allocates nor waits.
  ///
  /// \param exec the instance on which the work is enqueued
  /// \param[in] b the right-hand sides, with a row for each row of A
  /// \param[in] x as many vectors, with a row for each column of A
  /// \param[out] r the residuals, shaped as b; they may be b itself, but otherwise share no memory
  ///   with b, x or A
  template <DenseView B, DenseView X, DenseView R>
  void residual(const Exec& exec, const B& b, const X& x, const R& r) const {
    auto io = detail::spmv::operands_of<Exec>(-1, x, 0, r, Epilogue::residual);
    io.b = detail::canonical_dense<Exec, const detail::ElementOf<R>>(b);
    enqueue(exec, Op::none, io);
  }

  /// y = A * x and dot() = x^H y, for a square A. The sum repeats bit for bit. Neither allocates
  /// nor waits.
  ///
  /// \param exec the instance on which the work is enqueued
  /// \param[in] x one vector
  /// \param[out] y one vector, which shares no memory with x or A
  /// \param[out] dot a View of rank 0 that `exec` can reach, outside x, y and A
  template <DenseView X, DenseView Y, class Dot>
  void apply_dot(const Exec& exec, const X& x, const Y& y, const Dot& dot) const {
    static_assert(
        detail::rank_of<Dot> == 0 && std::is_same_v<typename Dot::value_type, detail::ElementOf<Y>>,
        "quintet: dot must be a writable View of rank 0, of the vectors' type");
    static_assert(detail::require_reachable<Exec, Dot>());
    auto io = detail::spmv::operands_of<Exec>(1, x, 0, y, Epilogue::dot);
    io.dot = dot.data();
    enqueue(exec, Op::none, io);
  }

  /// next = x + weight * scale .* (b - A * x) + momentum * (x - next), for a square A: a step of
  /// Jacobi or Chebyshev, in one pass. Neither allocates nor waits.
  ///
  /// \param exec the instance on which the work is enqueued
  /// \param[in] b the right-hand sides
  /// \param[in] scale one vector with a factor for each row, such as the inverse of A's diagonal
  /// \param[in] x the current iterates, shaped as b
  /// \param[in,out] next the iterates before x, which only a momentum reads, and on return those
  ///   after it; they share no memory with the inputs or A
  /// \param options the weight and the momentum
  template <DenseView B, DenseView D, DenseView X, DenseView Y>
  void relax(const Exec& exec, const B& b, const D& scale, const X& x, const Y& next,
             const RelaxOptions<detail::spmv::Double<Scalar>>& options = {}) const {
    using Element = detail::ElementOf<Y>;
    auto io = detail::spmv::operands_of<Exec>(static_cast<Element>(-options.weight), x,
                                              static_cast<Element>(options.momentum), next,
                                              Epilogue::relax);
    io.b = detail::canonical_dense<Exec, const Element>(b);
    io.scale = detail::canonical_dense<Exec, const Element>(scale);
    enqueue(exec, Op::none, io);
  }

 private:
  using Epilogue = detail::spmv::Epilogue;

  template <class Element>
  void enqueue(const Exec& exec, Op op, const detail::spmv::Operands<Element>& io) const {
    this->run(exec, op, detail::spmv::for_matrix_of<Exec, Scalar>(io));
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
///   or A
/// \param options the algorithm, and where temporaries come from
template <ExecutionSpace Exec, SparseMatrix Matrix, DenseView X, DenseView Y>
void spmv(const Exec& exec, Op op, const detail::ElementOf<Y>& alpha, const Matrix& A, const X& x,
          const detail::ElementOf<Y>& beta, const Y& y, const SpmvOptions& options = {}) {
  const auto io = detail::spmv::operands_of<Exec>(alpha, x, beta, y);
  detail::spmv_once(exec, op, detail::canonical_matrix<Exec>(A),
                    detail::spmv::for_matrix_of<Exec, detail::ScalarOf<Matrix>>(io), options);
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
void spmv(const Exec& exec, const detail::ElementOf<Y>& alpha, const Matrix& A, const X& x,
          const detail::ElementOf<Y>& beta, const Y& y, const SpmvOptions& options = {}) {
  spmv(exec, Op::none, alpha, A, x, beta, y, options);
}

}  // namespace quintet
