// The members that SpmvPlan, SptrsvPlan and SpmspvPlan have in common.
#pragma once

#include <memory>
#include <quintet/detail/canonical.hpp>
#include <quintet/detail/matrix_plan_impl.hpp>
#include <quintet/matrix.hpp>
#include <quintet/report.hpp>

namespace quintet::detail {

/// What a plan of such arrays takes.
template <class Matrix, class Arrays>
concept MatrixFor = SparseMatrix<Matrix> ||(AnyBsr<Matrix>&& TakesBlocks<Arrays>);

template <class Matrix, class Arrays>
concept PatternFor = MatrixFor<Matrix, Arrays> || QuintetGraph<Matrix>;

/// A plan that holds one matrix, A, and keeps its Views alive. Movable, not copyable.
///
/// After A's values change, call `update_values` before the next use. Otherwise a later call throws
/// StateError, once its sampled checksums find the change. The pattern must not change. A plan
/// serves one call at a time.
template <class Options, class Vectors, class Exec, class Scalar, class Ordinal, class Offset,
          template <class, class, class> class Form = CsrArrays>
class MatrixPlan {
  static_assert(require_compiled<Exec, Scalar, Ordinal, Offset>());
  using Arrays = Form<Scalar, CanonicalIndex<Ordinal>, CanonicalIndex<Offset>>;

 public:
  /// Builds what calls with `op` need, such as a transposed copy, ahead of the first such call,
  /// which would otherwise do so. `Op::none` is prepared when the plan is built.
  ///
  /// \param exec the instance that does the work, for which it waits if there is any
  /// \param op the form of the matrix that later calls will use
  void prepare(const Exec& exec, Op op) { impl_.prepare(exec, op); }

  /// Takes new values without a new analysis, and holds `A` in place of the previous matrix. If it
  /// throws, the plan refuses to run until an update succeeds.
  ///
  /// \param exec the instance on which the work is enqueued
  /// \param[in] A a matrix with the plan's pattern, in the same arrays as before or in others
  /// \throws ShapeError if its size differs, or that of its blocks
  /// \throws StructureError if its pattern differs, even in the order within a row: at once on a
  ///   host, and on a GPU usually from a later call. `check_matrix = false` skips the comparison.
  template <MatrixFor<Arrays> Matrix>
  void update_values(const Exec& exec, const Matrix& A) {
    impl_.mark_stale();
    impl_.update_values(exec, matrix_for_plan<Exec, Arrays>(A), std::make_shared<const Matrix>(A));
  }

  /// Throws any deferred error. Unless the option `check_matrix` is off, it also compares the whole
  /// matrix with the plan's checksums, where products and solves compare only a sample.
  ///
  /// \param exec the instance of the earlier calls, for which it waits
  /// \throws StateError if the values have changed with no `update_values`
  /// \throws StructureError if the pattern has changed
  void check(const Exec& exec) const { impl_.check(exec); }

  /// Checks that a matrix has the pattern that the plan was built for.
  ///
  /// \param exec the instance that does the work, for which it waits
  /// \param[in] A the matrix, of which only the pattern is read
  /// \throws ShapeError, StructureError if its size or its pattern differs
  template <PatternFor<Arrays> Matrix>
  void validate(const Exec& exec, const Matrix& A) const {
    impl_.validate(exec, matrix_for_plan<Exec, Arrays>(A));
  }

  /// What the plan chose, and why.
  ///
  /// \param op the form of the matrix to report on
  /// \throws StateError if `op` has not been prepared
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
