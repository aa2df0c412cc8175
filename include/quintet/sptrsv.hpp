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

/// A triangle analysed and converted for repeated solves.
///
/// MatrixPlan has the rules of ownership, and prepare, update_values, validate and report.
/// An update also checks the diagonal, for which it waits for `exec`.
template <class Exec, class Scalar, class Ordinal = int, class Offset = int>
class SptrsvPlan : public detail::MatrixPlan<SptrsvOptions, detail::System<Scalar>, Exec, Scalar,
                                             Ordinal, Offset> {
 public:
  /// An empty plan, to be assigned later.
  SptrsvPlan() = default;

  /// Checks A's structure and diagonal, chooses an algorithm and prepares it. Waits for `exec`.
  template <SparseMatrix Matrix>
  SptrsvPlan(const Exec& exec, const Matrix& A, const SptrsvOptions& options = {})
      : SptrsvPlan::MatrixPlan(exec, A, options) {}

  /// Enqueues the solve on `exec`. Once `op` is prepared, neither allocates nor waits.
  template <DenseView B, DenseView X>
  void solve(const Exec& exec, Op op, const B& b, const X& x) const {
    this->run(exec, op, detail::canonical_system<Exec, Scalar>(b, x));
  }

  template <DenseView B, DenseView X>
  void solve(const Exec& exec, const B& b, const X& x) const {
    solve(exec, Op::none, b, x);
  }
};

template <class Exec, class Matrix>
SptrsvPlan(const Exec&, const Matrix&, const SptrsvOptions& = {})
    -> SptrsvPlan<Exec, detail::ScalarOf<Matrix>, detail::OrdinalOf<Matrix>,
                  detail::OffsetOf<Matrix>>;

/// One solve, with a plan's checks and only such analysis as these vectors repay. Waits for `exec`
/// before it enqueues the solve.
template <ExecutionSpace Exec, SparseMatrix Matrix, DenseView B, DenseView X>
void sptrsv(const Exec& exec, Op op, const Matrix& A, const B& b, const X& x,
            const SptrsvOptions& options = {}) {
  detail::sptrsv_once(exec, op, detail::canonical_matrix<Exec>(A),
                      detail::canonical_system<Exec, detail::ScalarOf<Matrix>>(b, x), options);
}

template <ExecutionSpace Exec, SparseMatrix Matrix, DenseView B, DenseView X>
void sptrsv(const Exec& exec, const Matrix& A, const B& b, const X& x,
            const SptrsvOptions& options = {}) {
  sptrsv(exec, Op::none, A, b, x, options);
}

}  // namespace quintet
