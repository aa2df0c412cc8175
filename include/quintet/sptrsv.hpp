// The sparse triangular solve, op(T) * x = b, where T is one triangle of a square matrix.
//
// b and x are Views of rank 1, or of rank 2 with a vector in each column, in any layout. They may
// be the same View.
#pragma once

#include <memory>
#include <quintet/detail/canonical.hpp>
#include <quintet/detail/engine.hpp>
#include <quintet/matrix.hpp>
#include <quintet/report.hpp>
#include <quintet/sptrsv_options.hpp>

namespace quintet {
namespace detail {

template <class Exec, class Scalar, class Ordinal, class Offset>
void sptrsv_once(const Exec& exec, Op op, const CsrArrays<Scalar, Ordinal, Offset>& A,
                 const System<Scalar>& system, const SptrsvOptions& options);

}  // namespace detail

/// A triangle analysed and converted for repeated solves. Movable, not copyable.
///
/// The plan keeps A's Views alive. After A's values change, call update_values before the next
/// solve; the pattern must not change. A plan serves one call at a time.
template <class Exec, class Scalar, class Ordinal = int, class Offset = int>
class SptrsvPlan {
  static_assert(detail::require_compiled<Exec, Scalar, Ordinal, Offset>());
  using Arrays = detail::CanonicalArrays<Scalar, Ordinal, Offset>;

 public:
  /// An empty plan, to be assigned later.
  SptrsvPlan() = default;

  /// Checks A's structure and diagonal, chooses an algorithm and prepares it. Waits for `exec`.
  template <SparseMatrix Matrix>
  SptrsvPlan(const Exec& exec, const Matrix& A, const SptrsvOptions& options = {})
      : engine_(exec, detail::matrix_for_plan<Exec, Arrays>(A), std::make_shared<const Matrix>(A),
                options) {}

  /// Builds what solves with `op` need. The first such solve does so otherwise.
  void prepare(const Exec& exec, Op op) { engine_.prepare(exec, op); }

  /// Enqueues the solve on `exec`. Once `op` is prepared, neither allocates nor waits.
  template <DenseView B, DenseView X>
  void solve(const Exec& exec, Op op, const B& b, const X& x) const {
    engine_.run(exec, op, detail::canonical_system<Exec, Scalar>(b, x));
  }

  template <DenseView B, DenseView X>
  void solve(const Exec& exec, const B& b, const X& x) const {
    solve(exec, Op::none, b, x);
  }

  /// Takes new values without a new analysis, and holds on to `A` in place of the former matrix.
  /// Checks the sizes and the diagonal, for which it waits for `exec`, and trusts the pattern.
  template <SparseMatrix Matrix>
  void update_values(const Exec& exec, const Matrix& A) {
    engine_.mark_stale();
    engine_.update_values(exec, detail::matrix_for_plan<Exec, Arrays>(A),
                          std::make_shared<const Matrix>(A));
  }

  /// Throws unless `A` has the pattern that the plan was built for. Waits for `exec`.
  template <SparseMatrix Matrix>
  void validate(const Exec& exec, const Matrix& A) const {
    engine_.validate(exec, detail::matrix_for_plan<Exec, Arrays>(A));
  }

  /// What was chosen for `op`, which must have been prepared.
  Report report(Op op = Op::none) const { return engine_.report(op); }

 private:
  detail::Engine<SptrsvOptions, detail::System<Scalar>, Exec, Arrays> engine_;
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
