// A matrix from triplets: a row, a column and a value each, as a finite element code forms them.
#pragma once

#include <quintet/detail/plan_handle.hpp>
#include <quintet/detail/results.hpp>
#include <quintet/matrix_options.hpp>

namespace quintet {
namespace detail {

template <class Exec, class Ordinal, class Offset>
class AssemblyPlanImpl {
 public:
  AssemblyPlanImpl() = default;
  AssemblyPlanImpl(const Exec& exec, Index rows, Index cols, const DenseArray<const Ordinal>& i,
                   const DenseArray<const Ordinal>& j, const MatrixOptions& options);

  /// The matrix's sizes, with no arrays.
  CsrPattern<Ordinal, Offset> result_size() const;
  template <class Scalar>
  void run(const Exec& exec, const DenseArray<const Scalar>& values,
           const ResultArrays<Scalar, Ordinal>& A, bool writes_pattern) const;
  void check(const Exec& exec) const;

 private:
  struct State;
  PlanHandle<State> state_;
};

}  // namespace detail

/// Where each triplet goes in a matrix with sorted rows. Movable, not copyable.
///
/// Triplets come in any order. Those of one entry add up, in their order, so results repeat bit for
/// bit. One with a negative index is skipped. The plan keeps neither array of indices.
///
/// \tparam Exec the execution space that runs the kernels
/// \tparam Ordinal the type of the triplets' indices, and of the matrix's columns
/// \tparam Offset the type of its row offsets, which must be able to count the triplets
template <class Exec, class Ordinal = int, class Offset = int>
class AssemblyPlan {
  static_assert(detail::require_compiled_pattern<Exec, Ordinal, Offset>());
  static_assert(std::is_signed_v<Ordinal>, "quintet: the triplets' indices must be signed");
  using Column = detail::CanonicalIndex<Ordinal>;

 public:
  /// The type of a new matrix with values of that type.
  template <class Scalar>
  using Matrix = CsrMatrix<Scalar, typename Exec::memory_space, Ordinal, Offset>;

  /// An empty plan, to be assigned later.
  AssemblyPlan() = default;

  /// Checks the indices and sorts them. Waits for `exec`.
  ///
  /// \param exec the instance that does the work
  /// \param rows, cols the shape of the matrix
  /// \param[in] i, j contiguous Views with each triplet's row and column, counted from 0
  /// \param options where temporaries come from
  /// \throws StructureError naming the first triplet that lies outside the matrix
  template <DenseView Rows, DenseView Columns>
  AssemblyPlan(const Exec& exec, std::int64_t rows, std::int64_t cols, const Rows& i,
               const Columns& j, const MatrixOptions& options = {})
      : impl_(exec, rows, cols, indices(i), indices(j), options) {}

  /// The rows of the matrix.
  std::int64_t rows() const { return impl_.result_size().rows; }
  /// The columns of the matrix.
  std::int64_t cols() const { return impl_.result_size().cols; }
  /// The entries of the matrix, including any whose triplets cancel.
  std::int64_t nnz() const { return impl_.result_size().entries; }

  /// Allocates the matrix and writes it.
  ///
  /// \param exec the instance on which the work is enqueued
  /// \param[in] values a contiguous View with each triplet's value
  template <DenseView Values>
  Matrix<typename Values::non_const_value_type> assemble(const Exec& exec,
                                                         const Values& values) const {
    auto A = detail::allocate_matrix<Matrix<typename Values::non_const_value_type>>(
        exec, "quintet::assembly::result", rows(), cols(), nnz());
    fill(exec, values, A);
    return A;
  }

  /// Writes pattern and values into the caller's arrays. Neither allocates nor waits.
  ///
  /// \param exec the instance on which the work is enqueued
  /// \param[in] values a contiguous View with each triplet's value
  /// \param[out] A a matrix of the plan's shape, with room for nnz() entries or more
  template <DenseView Values, SparseMatrix Result>
  void fill(const Exec& exec, const Values& values, const Result& A) const {
    run<true>(exec, values, A);
  }

  /// Writes only the values. Neither allocates nor waits.
  ///
  /// \param exec the instance on which the work is enqueued
  /// \param[in] values a contiguous View with each triplet's value
  /// \param[in,out] A a matrix that has the plan's pattern already
  /// \throws StructureError if it has another: at once on a host, and on a GPU from a later call
  template <DenseView Values, SparseMatrix Result>
  void assemble(const Exec& exec, const Values& values, const Result& A) const {
    run<false>(exec, values, A);
  }

  /// Throws what the calls so far found wrong with their matrices.
  ///
  /// \param exec the instance of those calls, for which it waits
  void check(const Exec& exec) const { impl_.check(exec); }

 private:
  template <class View>
  static detail::DenseArray<const Column> indices(const View& view) {
    static_assert(
        detail::rank_of<View> == 1 && std::is_same_v<typename View::non_const_value_type, Ordinal>,
        "quintet: i and j must be Views of rank 1, of the plan's index type");
    const auto given = detail::canonical_dense<Exec, const Ordinal>(view);
    return {reinterpret_cast<const Column*>(given.data), given.rows, 1, given.row_stride, 0};
  }

  template <bool WritesPattern, class Values, class Result>
  void run(const Exec& exec, const Values& values, const Result& A) const {
    using Scalar = typename Values::non_const_value_type;
    static_assert(detail::require_compiled<Exec, Scalar, Ordinal, Offset>());
    static_assert(detail::rank_of<Values> == 1, "quintet: the values must be a View of rank 1");
    impl_.run(exec, detail::canonical_dense<Exec, const Scalar>(values),
              detail::canonical_result<Exec, Scalar, Ordinal, WritesPattern>(A), WritesPattern);
  }

  detail::AssemblyPlanImpl<Exec, Column, detail::CanonicalIndex<Offset>> impl_;
};

template <class Exec, class Rows, class Columns>
AssemblyPlan(const Exec&, std::int64_t, std::int64_t, const Rows&, const Columns&,
             const MatrixOptions& = {}) -> AssemblyPlan<Exec, typename Rows::non_const_value_type>;

}  // namespace quintet
