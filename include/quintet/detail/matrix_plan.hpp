// The members that SpmvPlan, SptrsvPlan and SpmspvPlan have in common.
#pragma once

#include <memory>
#include <quintet/detail/canonical.hpp>
#include <quintet/detail/matrix_plan_impl.hpp>
#include <quintet/matrix.hpp>
#include <quintet/report.hpp>

namespace quintet::detail {

/// Keeps A's Views alive. After A's values change, call update_values before the next use, or
/// a use throws StateError. The pattern must not change. A plan serves one call at a time. Movable,
/// not copyable.
template <class Options, class Vectors, class Exec, class Scalar, class Ordinal, class Offset>
class MatrixPlan {
  static_assert(require_compiled<Exec, Scalar, Ordinal, Offset>());
  using Arrays = CanonicalArrays<Scalar, Ordinal, Offset>;

 public:
  /// Builds what calls with `op` need. The first such call does so otherwise.
  void prepare(const Exec& exec, Op op) { impl_.prepare(exec, op); }

  /// Takes new values without a new analysis, and holds on to `A` in place of the former matrix.
  /// Another pattern, even another order within a row, throws StructureError: at once on a host,
  /// and on a GPU from a later call.
  template <SparseMatrix Matrix>
  void update_values(const Exec& exec, const Matrix& A) {
    impl_.mark_stale();
    impl_.update_values(exec, matrix_for_plan<Exec, Arrays>(A), std::make_shared<const Matrix>(A));
  }

  /// Waits for `exec`, and throws any deferred error. It compares the whole matrix with what the
  /// plan took, where the other calls compare a sample.
  void check(const Exec& exec) const { impl_.check(exec); }

  /// Throws unless `A` has the pattern that the plan was built for. Waits for `exec`.
  template <SparseMatrix Matrix>
  void validate(const Exec& exec, const Matrix& A) const {
    impl_.validate(exec, matrix_for_plan<Exec, Arrays>(A));
  }

  /// What was chosen for `op`, which must have been prepared.
  Report report(Op op = Op::none) const { return impl_.report(op); }

 protected:
  MatrixPlan() = default;

  template <class Matrix>
  MatrixPlan(const Exec& exec, const Matrix& A, const Options& options)
      : impl_(exec, matrix_for_plan<Exec, Arrays>(A), std::make_shared<const Matrix>(A), options) {}

  void run(const Exec& exec, Op op, const Vectors& vectors) const { impl_.run(exec, op, vectors); }

 private:
  MatrixPlanImpl<Options, Vectors, Exec, Arrays> impl_;
};

}  // namespace quintet::detail
