// The sparse matrix-vector product, y = alpha * op(A) * x + beta * y.
//
// x and y are Views of rank 1, or of rank 2 with a vector in each column, in any layout.
// beta == 0 overwrites y, and alpha == 0 reads neither A nor x.
#pragma once

#include <memory>
#include <quintet/detail/canonical.hpp>
#include <quintet/detail/engine.hpp>
#include <quintet/matrix.hpp>
#include <quintet/report.hpp>
#include <quintet/spmv_options.hpp>

namespace quintet {
namespace detail {

template <class Exec, class Scalar, class Ordinal, class Offset>
void spmv_once(const Exec& exec, Op op, const CsrArrays<Scalar, Ordinal, Offset>& A,
               const Operands<Scalar>& operands, const SpmvOptions& options);

}  // namespace detail

/// A matrix analysed and converted for repeated products. Movable, not copyable.
///
/// The plan keeps A's Views alive. After A's values change, call update_values before the next
/// product; the pattern must not change. A plan serves one call at a time.
template <class Exec, class Scalar, class Ordinal = int, class Offset = int>
class SpmvPlan {
  static_assert(detail::require_compiled<Exec, Scalar, Ordinal, Offset>());
  using Arrays = detail::CanonicalArrays<Scalar, Ordinal, Offset>;

 public:
  /// An empty plan, to be assigned later.
  SpmvPlan() = default;

  /// Checks A's structure, chooses a format and converts to it. Waits for `exec`.
  template <SparseMatrix Matrix>
  SpmvPlan(const Exec& exec, const Matrix& A, const SpmvOptions& options = {})
      : engine_(exec, detail::matrix_for_plan<Exec, Arrays>(A), std::make_shared<const Matrix>(A),
                options) {}

  /// Builds what products with `op` need. The first such product does so otherwise.
  void prepare(const Exec& exec, Op op) { engine_.prepare(exec, op); }

  /// Enqueues the product on `exec`. Once `op` is prepared, neither allocates nor waits.
  template <DenseView X, DenseView Y>
  void apply(const Exec& exec, Op op, const Scalar& alpha, const X& x, const Scalar& beta,
             const Y& y) const {
    engine_.run(exec, op, detail::canonical_operands<Exec>(alpha, x, beta, y));
  }

  template <DenseView X, DenseView Y>
  void apply(const Exec& exec, const Scalar& alpha, const X& x, const Scalar& beta,
             const Y& y) const {
    apply(exec, Op::none, alpha, x, beta, y);
  }

  /// Takes new values without a new analysis, and holds on to `A` in place of the former matrix.
  /// Checks the sizes and trusts the pattern.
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
  detail::Engine<SpmvOptions, detail::Operands<Scalar>, Exec, Arrays> engine_;
};

template <class Exec, class Matrix>
SpmvPlan(const Exec&, const Matrix&, const SpmvOptions& = {})
    -> SpmvPlan<Exec, detail::ScalarOf<Matrix>, detail::OrdinalOf<Matrix>,
                detail::OffsetOf<Matrix>>;

/// One product, straight from CSR and with no analysis. Trusts A's structure: see validate.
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
