// The sparse triangular solve, op(T) * x = b, where T is one triangle of a square matrix.
//
// b and x are Views of rank 1, or of rank 2 with a vector in each column, in any layout. They may
// be the same View.
#pragma once

#include <quintet/detail/matrix_plan.hpp>
#include <quintet/sptrsv_options.hpp>

namespace quintet {
namespace detail {

template <class Exec, class Scalar, class Ordinal, class Offset>
void sptrsv_once(const Exec& exec, Op op, const CsrArrays<Scalar, Ordinal, Offset>& A,
                 const System<Scalar>& system, const SptrsvOptions& options);

}  // namespace detail

/// A triangle analysed and converted for repeated solves. Movable, not copyable.
///
/// The plan keeps A's Views alive, and serves one call at a time. It also has these members:
/// - `prepare(exec, op)` analyses for a transpose, which the first such solve does otherwise.
/// - `update_values(exec, A)` takes new values in the same pattern, with no analysis. It must
///   follow any change to A's values. It checks a stored diagonal, for which it waits for `exec`.
/// - `check(exec)` throws any deferred error, and `validate(exec, A)` throws for another pattern.
/// - `report(op)` says what was chosen, and why.
///
/// \tparam Exec the execution space that runs the kernels
/// \tparam Scalar, Ordinal, Offset the types of A's values, columns and row offsets
template <class Exec, class Scalar, class Ordinal = int, class Offset = int>
class SptrsvPlan : public detail::MatrixPlan<SptrsvOptions, detail::System<Scalar>, Exec, Scalar,
                                             Ordinal, Offset> {
 public:
  /// An empty plan, to be assigned later.
  SptrsvPlan() = default;

  /// Checks A's structure and diagonal, chooses an algorithm and prepares it. Waits for `exec`.
  /// Throws SingularError for the first row whose diagonal entry is missing or zero.
  ///
  /// \param exec the instance that does the work
  /// \param[in] A a square matrix, of which the other triangle is ignored
  /// \param options the triangle and the diagonal, and how the algorithm is chosen
  template <SparseMatrix Matrix>
  SptrsvPlan(const Exec& exec, const Matrix& A, const SptrsvOptions& options = {})
      : SptrsvPlan::MatrixPlan(exec, A, options) {}

  /// Solves op(T) * x = b. Once `op` is prepared, neither allocates nor waits.
  ///
  /// \param exec the instance on which the work is enqueued
  /// \param op whether to solve with T, its transpose or its conjugate transpose
  /// \param[in] b the right-hand sides: a View of rank 1, or of rank 2 with one in each column
  /// \param[out] x the solutions, of b's shape: b itself, or a View that does not overlap it
  template <DenseView B, DenseView X>
  void solve(const Exec& exec, Op op, const B& b, const X& x) const {
    this->run(exec, op, detail::canonical_system<Exec, Scalar>(b, x));
  }

  /// Solves T * x = b. Neither allocates nor waits.
  ///
  /// \param exec the instance on which the work is enqueued
  /// \param[in] b the right-hand sides: a View of rank 1, or of rank 2 with one in each column
  /// \param[out] x the solutions, of b's shape: b itself, or a View that does not overlap it
  template <DenseView B, DenseView X>
  void solve(const Exec& exec, const B& b, const X& x) const {
    solve(exec, Op::none, b, x);
  }
};

template <class Exec, class Matrix>
SptrsvPlan(const Exec&, const Matrix&, const SptrsvOptions& = {})
    -> SptrsvPlan<Exec, detail::ScalarOf<Matrix>, detail::OrdinalOf<Matrix>,
                  detail::OffsetOf<Matrix>>;

/// Solves op(T) * x = b once. It makes a plan's checks, and finds level sets only if that is
/// predicted to save time on these right-hand sides. Waits for `exec` before it enqueues the solve.
///
/// \param exec the instance on which the work is enqueued
/// \param op whether to solve with T, its transpose or its conjugate transpose
/// \param[in] A a square matrix, of which T is one triangle
/// \param[in] b the right-hand sides: a View of rank 1, or of rank 2 with one in each column
/// \param[out] x the solutions, of b's shape: b itself, or a View that does not overlap it
/// \param options the triangle and the diagonal, and any forced algorithm
template <ExecutionSpace Exec, SparseMatrix Matrix, DenseView B, DenseView X>
void sptrsv(const Exec& exec, Op op, const Matrix& A, const B& b, const X& x,
            const SptrsvOptions& options = {}) {
  detail::sptrsv_once(exec, op, detail::canonical_matrix<Exec>(A),
                      detail::canonical_system<Exec, detail::ScalarOf<Matrix>>(b, x), options);
}

/// Solves T * x = b once, as the call above does with Op::none.
///
/// \param exec the instance on which the work is enqueued
/// \param[in] A a square matrix, of which T is one triangle
/// \param[in] b the right-hand sides: a View of rank 1, or of rank 2 with one in each column
/// \param[out] x the solutions, of b's shape: b itself, or a View that does not overlap it
/// \param options the triangle and the diagonal, and any forced algorithm
template <ExecutionSpace Exec, SparseMatrix Matrix, DenseView B, DenseView X>
void sptrsv(const Exec& exec, const Matrix& A, const B& b, const X& x,
            const SptrsvOptions& options = {}) {
  sptrsv(exec, Op::none, A, b, x, options);
}

}  // namespace quintet
