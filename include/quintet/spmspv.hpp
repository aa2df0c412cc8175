// The product of a sparse matrix and a sparse vector, y = op(A) * x, over a semiring.
//
// y gets an entry wherever an entry of op(A) meets one of x and the mask allows it, sorted by
// index. `apply` waits for y's size, and its entries follow in `exec`'s order. One that throws
// leaves y as it was. `enqueue` and `accumulate` wait for nothing.
#pragma once

#include <quintet/detail/matrix_plan.hpp>
#include <quintet/graph.hpp>
#include <quintet/sparse_vector.hpp>
#include <quintet/spmspv_options.hpp>

namespace quintet {
namespace detail {

template <class Exec, class Scalar, class Ordinal, class Offset>
void spmspv_once(const Exec& exec, Op op, const CsrArrays<Scalar, Ordinal, Offset>& A,
                 const SparseOperands<Scalar, Ordinal>& vectors, const SpmspvOptions& options);

}  // namespace detail

/// A matrix converted for repeated products with sparse vectors. Movable, not copyable.
///
/// MatrixPlan has the rules of ownership, and prepare, update_values, check, validate and report.
/// A report is for the latest x, or before any for an x of one entry.
///
/// \tparam Exec the execution space that runs the kernels
/// \tparam Scalar, Ordinal, Offset the types of A's values, columns and row offsets
template <class Exec, class Scalar, class Ordinal = int, class Offset = int>
class SpmspvPlan
    : public detail::MatrixPlan<SpmspvOptions,
                                detail::SparseOperands<Scalar, detail::CanonicalIndex<Ordinal>>,
                                Exec, Scalar, Ordinal, Offset> {
  using VectorIndex = detail::CanonicalIndex<Ordinal>;

 public:
  /// An empty plan, to be assigned later.
  SpmspvPlan() = default;

  /// Checks A's structure, and makes the copies of it that pay. Waits for `exec`.
  ///
  /// \param exec the instance that does the work
  /// \param[in] A the matrix or CsrGraph, whose Views the plan keeps alive
  /// \param options the semiring, and how the algorithms are chosen
  template <SparsePattern Matrix>
  SpmspvPlan(const Exec& exec, const Matrix& A, const SpmspvOptions& options = {})
      : SpmspvPlan::MatrixPlan(exec, A, options) {}

  /// y = op(A) * x. Once `op` is prepared, allocates only to sort an x whose indices do not rise,
  /// and once for a large matrix that is often given a full x.
  ///
  /// \param exec the instance that does the work, for which it waits until y's size is known
  /// \param op whether A is taken as it is, transposed, or conjugated and transposed
  /// \param[in] x a SparseVector with as many elements as op(A) has columns
  /// \param[out] y a SparseVector with as many elements as op(A) has rows, and room for the result
  /// \param[in] mask a Mask with an element for each of y, which says where y may have entries
  template <detail::SparseView X, detail::SparseView Y, detail::MaskOrNone M = detail::NoMask>
  void apply(const Exec& exec, Op op, const X& x, Y& y, const M& mask = {}) const {
    detail::with_sparse_operands<Exec, Scalar, VectorIndex>(
        x, y, mask, [&](const auto& vectors) { this->run(exec, op, vectors); });
  }

  /// y = A * x.
  ///
  /// \param exec the instance that does the work, for which it waits until y's size is known
  /// \param[in] x a SparseVector with as many elements as A has columns
  /// \param[out] y a SparseVector with as many elements as A has rows, and room for the result
  /// \param[in] mask a Mask with an element for each of y, which says where y may have entries
  template <detail::SparseView X, detail::SparseView Y, detail::MaskOrNone M = detail::NoMask>
  void apply(const Exec& exec, const X& x, Y& y, const M& mask = {}) const {
    apply(exec, Op::none, x, y, mask);
  }

  /// y = op(A) * x, with no wait: y's size stays on the device, as x's may. It can be captured in a
  /// graph. If x is out of order or y too small, `size()` throws, on y and on every later result.
  ///
  /// \param exec the instance on which the work is enqueued
  /// \param op whether A is taken as it is, transposed, or conjugated and transposed
  /// \param[in] x a SparseVector whose indices rise strictly, as those of any result do
  /// \param[out] y a SparseVector with as many elements as op(A) has rows, and room for the result
  /// \param[in] mask a Mask with an element for each of y, which says where y may have entries
  template <detail::SparseView X, detail::SparseView Y, detail::MaskOrNone M = detail::NoMask>
  void enqueue(const Exec& exec, Op op, const X& x, Y& y, const M& mask = {}) const {
    this->run(exec, op, detail::enqueued_operands<Scalar, VectorIndex>(exec, x, y, mask));
  }

  /// y = A * x, with no wait.
  ///
  /// \param exec the instance on which the work is enqueued
  /// \param[in] x a SparseVector whose indices rise strictly
  /// \param[out] y a SparseVector with as many elements as A has rows, and room for the result
  /// \param[in] mask a Mask with an element for each of y, which says where y may have entries
  template <detail::SparseView X, detail::SparseView Y, detail::MaskOrNone M = detail::NoMask>
  void enqueue(const Exec& exec, const X& x, Y& y, const M& mask = {}) const {
    enqueue(exec, Op::none, x, y, mask);
  }

  /// Adds op(A) * x to a dense vector in the semiring, with no wait, as `enqueue` does.
  ///
  /// \param exec the instance on which the work is enqueued
  /// \param op whether A is taken as it is, transposed, or conjugated and transposed
  /// \param[in] x a SparseVector whose indices rise strictly
  /// \param[in,out] totals a View of rank 1, with an element for each row of op(A)
  /// \param[out] changed the elements that changed, with their new values; for plus_times and
  ///   plus_pair, all that were added to
  /// \param[in] mask a Mask that says which elements may change
  template <detail::SparseView X, DenseView Totals, detail::SparseView Y,
            detail::MaskOrNone M = detail::NoMask>
  void accumulate(const Exec& exec, Op op, const X& x, const Totals& totals, Y& changed,
                  const M& mask = {}) const {
    static_assert(detail::rank_of<Totals> == 1, "quintet: the totals are a View of rank 1");
    auto operands = detail::enqueued_operands<Scalar, VectorIndex>(exec, x, changed, mask);
    operands.totals = detail::canonical_dense<Exec, Scalar>(totals);
    this->run(exec, op, operands);
  }

  /// Adds A * x to a dense vector in the semiring, with no wait.
  ///
  /// \param exec the instance on which the work is enqueued
  /// \param[in] x a SparseVector whose indices rise strictly
  /// \param[in,out] totals a View of rank 1, with an element for each row of A
  /// \param[out] changed the elements that changed, with their new values
  /// \param[in] mask a Mask that says which elements may change
  template <detail::SparseView X, DenseView Totals, detail::SparseView Y,
            detail::MaskOrNone M = detail::NoMask>
  void accumulate(const Exec& exec, const X& x, const Totals& totals, Y& changed,
                  const M& mask = {}) const {
    accumulate(exec, Op::none, x, totals, changed, mask);
  }
};

// A graph's plan is for vectors of double, unless its type is written out.
template <class Exec, class Matrix>
SpmspvPlan(const Exec&, const Matrix&, const SpmspvOptions& = {})
    -> SpmspvPlan<Exec, std::conditional_t<SparseMatrix<Matrix>, detail::ScalarOf<Matrix>, double>,
                  detail::OrdinalOf<Matrix>, detail::OffsetOf<Matrix>>;

/// y = op(A) * x, once. Checks all of A's structure, and transposes it only if this one product is
/// predicted to be faster for that. Times nothing, whatever the options say.
///
/// \param exec the instance that does the work, for which it waits until y's size is known
/// \param op whether A is taken as it is, transposed, or conjugated and transposed
/// \param[in] A the matrix
/// \param[in] x a SparseVector with as many elements as op(A) has columns
/// \param[out] y a SparseVector with as many elements as op(A) has rows, and room for the result
/// \param[in] mask a Mask with an element for each of y, which says where y may have entries
/// \param options the semiring, any forced algorithm, and where temporaries come from
template <ExecutionSpace Exec, SparsePattern Matrix, detail::SparseView X, detail::SparseView Y,
          detail::MaskOrNone M>
void spmspv(const Exec& exec, Op op, const Matrix& A, const X& x, Y& y, const M& mask,
            const SpmspvOptions& options = {}) {
  using Ordinal = detail::CanonicalIndex<detail::OrdinalOf<Matrix>>;
  using Scalar =
      std::conditional_t<SparseMatrix<Matrix>, detail::ScalarOf<Matrix>, typename Y::scalar_type>;
  using Arrays = detail::CanonicalArrays<Scalar, Ordinal, detail::OffsetOf<Matrix>>;
  detail::with_sparse_operands<Exec, Scalar, Ordinal>(x, y, mask, [&](const auto& vectors) {
    detail::spmspv_once(exec, op, detail::matrix_for_plan<Exec, Arrays>(A), vectors, options);
  });
}

/// y = op(A) * x, once, with no mask.
///
/// \param exec the instance that does the work, for which it waits until y's size is known
/// \param op whether A is taken as it is, transposed, or conjugated and transposed
/// \param[in] A the matrix
/// \param[in] x a SparseVector with as many elements as op(A) has columns
/// \param[out] y a SparseVector with as many elements as op(A) has rows, and room for the result
/// \param options the semiring, any forced algorithm, and where temporaries come from
template <ExecutionSpace Exec, SparsePattern Matrix, detail::SparseView X, detail::SparseView Y>
void spmspv(const Exec& exec, Op op, const Matrix& A, const X& x, Y& y,
            const SpmspvOptions& options = {}) {
  spmspv(exec, op, A, x, y, detail::NoMask(), options);
}

/// y = A * x, once.
///
/// \param exec the instance that does the work, for which it waits until y's size is known
/// \param[in] A the matrix
/// \param[in] x a SparseVector with as many elements as A has columns
/// \param[out] y a SparseVector with as many elements as A has rows, and room for the result
/// \param[in] mask a Mask with an element for each of y, which says where y may have entries
/// \param options the semiring, any forced algorithm, and where temporaries come from
template <ExecutionSpace Exec, SparsePattern Matrix, detail::SparseView X, detail::SparseView Y,
          detail::MaskOrNone M>
void spmspv(const Exec& exec, const Matrix& A, const X& x, Y& y, const M& mask,
            const SpmspvOptions& options = {}) {
  spmspv(exec, Op::none, A, x, y, mask, options);
}

/// y = A * x, once, with no mask.
///
/// \param exec the instance that does the work, for which it waits until y's size is known
/// \param[in] A the matrix
/// \param[in] x a SparseVector with as many elements as A has columns
/// \param[out] y a SparseVector with as many elements as A has rows, and room for the result
/// \param options the semiring, any forced algorithm, and where temporaries come from
template <ExecutionSpace Exec, SparsePattern Matrix, detail::SparseView X, detail::SparseView Y>
void spmspv(const Exec& exec, const Matrix& A, const X& x, Y& y,
            const SpmspvOptions& options = {}) {
  spmspv(exec, Op::none, A, x, y, options);
}

}  // namespace quintet
