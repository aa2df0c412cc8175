// Gauss-Seidel and SOR sweeps, in the matrix's own order of rows.
#pragma once

#include <quintet/detail/matrix_plan.hpp>
#include <quintet/gauss_seidel_options.hpp>

namespace quintet {
namespace detail {

template <class Scalar>
struct SweepOperands {
  Sweep sweep;
  System<Scalar> system;
  bool is_from_zero = false;
};

}  // namespace detail

/// A matrix whose two triangles are prepared for sweeps. Movable, not copyable.
///
/// The plan keeps A's Views alive, and serves one call at a time. As in `SptrsvPlan`,
/// `update_values(exec, A)` must follow any change to A's values, and waits for `exec`;
/// `check(exec)` throws any deferred error; and `validate(exec, A)` throws for another pattern.
///
/// \tparam Exec the execution space that runs the kernels
/// \tparam Scalar, Ordinal, Offset the types of A's values, columns and row offsets
template <class Exec, class Scalar, class Ordinal = int, class Offset = int>
class GaussSeidelPlan : detail::MatrixPlan<GaussSeidelOptions, detail::SweepOperands<Scalar>, Exec,
                                           Scalar, Ordinal, Offset> {
  using Base = detail::MatrixPlan<GaussSeidelOptions, detail::SweepOperands<Scalar>, Exec, Scalar,
                                  Ordinal, Offset>;

 public:
  /// An empty plan, to be assigned later.
  GaussSeidelPlan() = default;

  /// Checks A's structure and diagonal, and prepares both directions. Waits for `exec`.
  ///
  /// \param exec the instance that does the work
  /// \param[in] A a square matrix, or one with ghost columns past its last row
  /// \param options how the triangular solves are chosen
  /// \throws SingularError for the first row whose diagonal entry is missing or zero
  template <SparseMatrix Matrix>
  GaussSeidelPlan(const Exec& exec, const Matrix& A, const GaussSeidelOptions& options = {})
      : Base(exec, A, options) {}

  /// For each row i in turn, x(i) += omega * (b - A x)(i) / A(i, i). Neither allocates nor waits.
  ///
  /// \param exec the instance on which the work is enqueued
  /// \param order forward, backward, or one after the other
  /// \param omega the weight of over-relaxation, finite and not zero: 1 for Gauss-Seidel
  /// \param[in] b an element for each row: a View of rank 1, or of rank 2 with several vectors
  /// \param[in,out] x an element for each column, of which the ghosts are only read
  template <DenseView B, DenseView X>
  void sweep(const Exec& exec, Sweep order, double omega, const B& b, const X& x) const {
    detail::SweepOperands<Scalar> operands = {order, detail::canonical_system<Exec, Scalar>(b, x)};
    operands.system.omega = omega;
    this->run(exec, Op::none, operands);
  }

  /// z = M^-1 r for SOR's preconditioner M: a sweep from zero, ghosts too, for half the work of
  /// `sweep`. Neither allocates nor waits.
  ///
  /// \param exec the instance on which the work is enqueued
  /// \param order forward, backward, or one after the other
  /// \param omega the weight of over-relaxation, finite and not zero: 1 for Gauss-Seidel
  /// \param[in] r an element for each row: a View of rank 1, or of rank 2 with several vectors
  /// \param[out] z of r's shape: r itself, or a View that does not overlap it
  template <DenseView R, DenseView Z>
  void apply(const Exec& exec, Sweep order, double omega, const R& r, const Z& z) const {
    detail::SweepOperands<Scalar> operands = {order, detail::canonical_system<Exec, Scalar>(r, z),
                                              true};
    operands.system.omega = omega;
    this->run(exec, Op::none, operands);
  }

  using Base::check;
  using Base::update_values;
  using Base::validate;

  /// What was chosen for the two directions, and why.
  Report report() const { return Base::report(); }
};

template <class Exec, class Matrix>
GaussSeidelPlan(const Exec&, const Matrix&, const GaussSeidelOptions& = {})
    -> GaussSeidelPlan<Exec, detail::ScalarOf<Matrix>, detail::OrdinalOf<Matrix>,
                       detail::OffsetOf<Matrix>>;

}  // namespace quintet
