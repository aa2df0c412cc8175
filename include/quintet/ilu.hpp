// Incomplete factorisations with no fill, ILU(0) and IC(0), as preconditioners.
#pragma once

#include <functional>
#include <quintet/detail/plan_handle.hpp>
#include <quintet/detail/results.hpp>
#include <quintet/ilu_options.hpp>
#include <quintet/report.hpp>

namespace quintet {
namespace detail {

template <class Exec, class Scalar, class Ordinal, class Offset>
class IluPlanImpl {
 public:
  using Matrix = CsrArrays<Scalar, Ordinal, Offset>;
  /// Allocates the factors, given their rows and entries.
  using Allocate = std::function<ResultArrays<Scalar, Ordinal>(Index, Index)>;

  IluPlanImpl() = default;
  IluPlanImpl(const Exec& exec, const Matrix& A, const Allocate& allocate,
              const IluOptions& options);

  void apply(const Exec& exec, const System<Scalar>& io) const;
  /// Makes the plan refuse to run until update_values has succeeded.
  void mark_stale();
  void update_values(const Exec& exec, const Matrix& given);
  /// Throws unless the plan has factors.
  void require_factors() const;
  void check(const Exec& exec) const;
  void validate(const Exec& exec, const Matrix& A) const;
  Report report() const;

 private:
  struct State;
  PlanHandle<State> state_;
};

}  // namespace detail

/// The incomplete factors L and U of a matrix, and the two triangular solves that apply them.
/// Movable, not copyable.
///
/// The plan owns its factors and does not keep the matrix, which may change or be freed. It serves
/// one call at a time.
///
/// \tparam Exec the execution space that runs the kernels
/// \tparam Scalar, Ordinal, Offset the types of A's values, columns and row offsets
template <class Exec, class Scalar, class Ordinal = int, class Offset = int>
class IluPlan {
  static_assert(detail::require_compiled<Exec, Scalar, Ordinal, Offset>());
  using Impl = detail::IluPlanImpl<Exec, Scalar, detail::CanonicalIndex<Ordinal>,
                                   detail::CanonicalIndex<Offset>>;

 public:
  /// The type of `factors()`.
  using factors_type = CsrMatrix<Scalar, typename Exec::memory_space, Ordinal, Offset>;

  /// An empty plan, to be assigned later.
  IluPlan() = default;

  /// Analyses A, factors it and prepares both solves. Waits for `exec`.
  ///
  /// \param exec the instance that does the work
  /// \param[in] A a square matrix, whose rows may be unsorted and may repeat a column
  /// \param options the factorisation, its shift and storage, and how the solves are chosen
  /// \throws SingularError for the first row whose pivot is missing, zero or not finite, or in
  ///   IC(0) not positive
  template <SparseMatrix Matrix>
  IluPlan(const Exec& exec, const Matrix& A, const IluOptions& options = {}) {
    const auto allocate = [&](detail::Index rows, detail::Index entries) {
      factors_ = detail::allocate_matrix<factors_type>(exec, "quintet::sptrsv::factors", rows, rows,
                                                       entries);
      return detail::canonical_result<Exec, Scalar, Ordinal, true>(factors_);
    };
    impl_ = Impl(exec, arrays_of(A), allocate, options);
  }

  /// z = (L U)^-1 r. Neither allocates nor waits.
  ///
  /// \param exec the instance on which the work is enqueued
  /// \param[in] r a View of rank 1, or of rank 2 with a vector in each column
  /// \param[out] z of r's shape: r itself, or a View that does not overlap it
  template <DenseView R, DenseView Z>
  void apply(const Exec& exec, const R& r, const Z& z) const {
    impl_.apply(exec, detail::canonical_system<Exec, Scalar>(r, z));
  }

  /// Factors new values, with no analysis and no allocation. Waits for `exec`. If it throws, the
  /// plan refuses to run until an update succeeds.
  ///
  /// \param exec the instance that does the work
  /// \param[in] A a matrix with the plan's pattern, in the same arrays as before or in others
  /// \throws ShapeError, StructureError if its size or its pattern differs
  /// \throws SingularError as the constructor does
  template <SparseMatrix Matrix>
  void update_values(const Exec& exec, const Matrix& A) {
    impl_.mark_stale();
    impl_.update_values(exec, arrays_of(A));
  }

  /// Both factors in one matrix with sorted rows: L below the diagonal, where its own is ones, and
  /// U on and above it. In IC(0), U is D L^H. These are the plan's own arrays, in full precision:
  /// `update_values` overwrites their values, and the caller must not.
  const factors_type& factors() const {
    impl_.require_factors();
    return factors_;
  }

  /// Waits for `exec`, and throws StateError if the last update failed.
  ///
  /// \param exec the instance of the earlier calls
  void check(const Exec& exec) const { impl_.check(exec); }

  /// Checks that a matrix has the pattern that the plan was built for.
  ///
  /// \param exec the instance that does the work, for which it waits
  /// \param[in] A the matrix, of which only the pattern is read
  /// \throws ShapeError, StructureError if its size or its pattern differs
  template <SparseMatrix Matrix>
  void validate(const Exec& exec, const Matrix& A) const {
    impl_.validate(exec, arrays_of(A));
  }

  /// What was chosen for the two solves, and why.
  Report report() const { return impl_.report(); }

 private:
  template <class Matrix>
  static typename Impl::Matrix arrays_of(const Matrix& A) {
    return detail::matrix_for_plan<Exec, typename Impl::Matrix>(A);
  }

  factors_type factors_;
  Impl impl_;
};

template <class Exec, class Matrix>
IluPlan(const Exec&, const Matrix&, const IluOptions& = {})
    -> IluPlan<Exec, detail::ScalarOf<Matrix>, detail::OrdinalOf<Matrix>, detail::OffsetOf<Matrix>>;

}  // namespace quintet
