// The product of a sparse matrix and a sparse vector, y = op(A) * x, over a semiring.
//
// y gets an entry wherever an entry of op(A) meets one of x and the mask allows it, sorted by
// index. A product waits for y's size, and its entries follow in `exec`'s order. One that throws
// leaves y as it was.
#pragma once

#include <memory>
#include <quintet/detail/engine.hpp>
#include <quintet/matrix.hpp>
#include <quintet/report.hpp>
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
/// The plan keeps A's Views alive. After A's values change, call update_values before the next
/// product; the pattern must not change. A plan serves one call at a time.
template <class Exec, class Scalar, class Ordinal = int, class Offset = int>
class SpmspvPlan {
  static_assert(detail::require_compiled<Exec, Scalar, Ordinal, Offset>());
  using Arrays = detail::CanonicalArrays<Scalar, Ordinal, Offset>;
  using VectorIndex = detail::CanonicalIndex<Ordinal>;

 public:
  /// An empty plan, to be assigned later.
  SpmspvPlan() = default;

  /// Checks A's structure, and makes the copies of it that pay. Waits for `exec`.
  template <SparseMatrix Matrix>
  SpmspvPlan(const Exec& exec, const Matrix& A, const SpmspvOptions& options = {})
      : engine_(exec, detail::matrix_for_plan<Exec, Arrays>(A), std::make_shared<const Matrix>(A),
                options) {}

  /// Builds what products with `op` need. The first such product does so otherwise.
  void prepare(const Exec& exec, Op op) { engine_.prepare(exec, op); }

  /// Once `op` is prepared, allocates only to sort an x whose indices do not rise.
  template <detail::SparseView X, detail::SparseView Y, detail::MaskOrNone M = detail::NoMask>
  void apply(const Exec& exec, Op op, const X& x, Y& y, const M& mask = {}) const {
    detail::with_sparse_operands<Exec, Scalar, VectorIndex>(
        x, y, mask, [&](const auto& vectors) { engine_.run(exec, op, vectors); });
  }

  template <detail::SparseView X, detail::SparseView Y, detail::MaskOrNone M = detail::NoMask>
  void apply(const Exec& exec, const X& x, Y& y, const M& mask = {}) const {
    apply(exec, Op::none, x, y, mask);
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

  /// What was chosen for the latest x of `op`, which must have been prepared, or before any for an
  /// x of one entry.
  Report report(Op op = Op::none) const { return engine_.report(op); }

 private:
  detail::Engine<SpmspvOptions, detail::SparseOperands<Scalar, VectorIndex>, Exec, Arrays> engine_;
};

template <class Exec, class Matrix>
SpmspvPlan(const Exec&, const Matrix&, const SpmspvOptions& = {})
    -> SpmspvPlan<Exec, detail::ScalarOf<Matrix>, detail::OrdinalOf<Matrix>,
                  detail::OffsetOf<Matrix>>;

/// One product, with a plan's checks and only such conversion as this x repays.
template <ExecutionSpace Exec, SparseMatrix Matrix, detail::SparseView X, detail::SparseView Y,
          detail::MaskOrNone M>
void spmspv(const Exec& exec, Op op, const Matrix& A, const X& x, Y& y, const M& mask,
            const SpmspvOptions& options = {}) {
  using Ordinal = detail::CanonicalIndex<detail::OrdinalOf<Matrix>>;
  detail::with_sparse_operands<Exec, detail::ScalarOf<Matrix>, Ordinal>(
      x, y, mask, [&](const auto& vectors) {
        detail::spmspv_once(exec, op, detail::canonical_matrix<Exec>(A), vectors, options);
      });
}

template <ExecutionSpace Exec, SparseMatrix Matrix, detail::SparseView X, detail::SparseView Y>
void spmspv(const Exec& exec, Op op, const Matrix& A, const X& x, Y& y,
            const SpmspvOptions& options = {}) {
  spmspv(exec, op, A, x, y, detail::NoMask(), options);
}

template <ExecutionSpace Exec, SparseMatrix Matrix, detail::SparseView X, detail::SparseView Y,
          detail::MaskOrNone M>
void spmspv(const Exec& exec, const Matrix& A, const X& x, Y& y, const M& mask,
            const SpmspvOptions& options = {}) {
  spmspv(exec, Op::none, A, x, y, mask, options);
}

template <ExecutionSpace Exec, SparseMatrix Matrix, detail::SparseView X, detail::SparseView Y>
void spmspv(const Exec& exec, const Matrix& A, const X& x, Y& y,
            const SpmspvOptions& options = {}) {
  spmspv(exec, Op::none, A, x, y, options);
}

}  // namespace quintet
