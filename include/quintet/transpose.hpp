// The transpose of a sparse matrix, as a matrix of its own. Its rows are sorted, and duplicates
// stay.
#pragma once

#include <functional>
#include <optional>
#include <quintet/detail/plan_handle.hpp>
#include <quintet/detail/results.hpp>
#include <quintet/options.hpp>
#include <quintet/workspace.hpp>

namespace quintet {

/// The options of `transpose` and `TransposePlan`.
struct TransposeOptions {
  /// Whether complex values are conjugated too.
  bool conjugate = false;
  /// Which kernels run.
  Backend backend = Backend::automatic;
  /// Where temporaries come from. Without one, each call that needs some allocates and frees them.
  std::optional<Workspace> workspace = std::nullopt;
  /// Whether a plan compares the patterns of each call's matrices with those that it is for.
  bool check_matrix = true;
};

namespace detail {

/// `result_for(entries)` is called once.
template <class Exec, class Scalar, class Ordinal, class Offset>
void transpose_once(const Exec& exec, const CsrArrays<Scalar, Ordinal, Offset>& A,
                    const ResultFor<Scalar, Ordinal>& result_for, const TransposeOptions& options);

template <class Exec, class Scalar, class Ordinal, class Offset>
class TransposePlanImpl {
 public:
  using Matrix = CsrArrays<Scalar, Ordinal, Offset>;

  TransposePlanImpl() = default;
  TransposePlanImpl(const Exec& exec, const Matrix& A, const TransposeOptions& options);

  Index entries() const;
  void run(const Exec& exec, const Matrix& A, const ResultArrays<Scalar, Ordinal>& result,
           bool writes_pattern) const;
  void check(const Exec& exec) const;
  void validate(const Exec& exec, const Matrix& A) const;

 private:
  struct State;
  PlanHandle<State> state_;
};

inline constexpr const char* transpose_label = "quintet::transpose::result";

}  // namespace detail

/// Where each entry of A goes in its transpose, for values that change. Movable, not copyable.
///
/// The plan does not hold A: each call takes it. Another pattern, in A or in a result of which only
/// values are written, throws StructureError: at once on a host, and on a GPU from a later call.
///
/// \tparam Exec the execution space that runs the kernels
/// \tparam Scalar, Ordinal, Offset the types of A's values, columns and row offsets
template <class Exec, class Scalar, class Ordinal = int, class Offset = int>
class TransposePlan {
  static_assert(detail::require_compiled<Exec, Scalar, Ordinal, Offset>());
  using Arrays = detail::CanonicalArrays<Scalar, Ordinal, Offset>;

 public:
  /// An empty plan, to be assigned later.
  TransposePlan() = default;

  /// Checks A's structure and sorts its entries by column. Waits for `exec`.
  ///
  /// \param exec the instance that does the work
  /// \param[in] A the matrix, of which only the pattern is read
  /// \param options whether to conjugate, and where temporaries come from
  template <SparseMatrix Matrix>
  TransposePlan(const Exec& exec, const Matrix& A, const TransposeOptions& options = {})
      : impl_(exec, detail::matrix_for_plan<Exec, Arrays>(A), options) {}

  /// The transpose's entries, which are A's.
  std::int64_t nnz() const { return impl_.entries(); }

  /// Allocates the transpose and writes it.
  ///
  /// \param exec the instance on which the work is enqueued
  /// \param[in] A a matrix with the plan's pattern
  /// \return a matrix of A's kind
  template <SparseMatrix Matrix>
  detail::ResultOf<Matrix> transpose(const Exec& exec, const Matrix& A) const {
    const auto pattern = detail::canonical_pattern<Exec>(A);
    auto result = detail::allocate_matrix<detail::ResultOf<Matrix>>(
        exec, detail::transpose_label, pattern.cols, pattern.rows, impl_.entries());
    fill(exec, A, result);
    return result;
  }

  /// Writes pattern and values into the caller's arrays. Neither allocates nor waits.
  ///
  /// \param exec the instance on which the work is enqueued
  /// \param[in] A a matrix with the plan's pattern
  /// \param[out] result a matrix of the transposed shape, with room for A's entries
  template <SparseMatrix Matrix, SparseMatrix Result>
  void fill(const Exec& exec, const Matrix& A, const Result& result) const {
    impl_.run(exec, detail::matrix_for_plan<Exec, Arrays>(A),
              detail::canonical_result<Exec, Scalar, Ordinal, true>(result), true);
  }

  /// Writes only the values of the transpose. Neither allocates nor waits.
  ///
  /// \param exec the instance on which the work is enqueued
  /// \param[in] A a matrix with the plan's pattern
  /// \param[in,out] result a matrix that has the transpose's pattern already
  template <SparseMatrix Matrix, SparseMatrix Result>
  void transpose(const Exec& exec, const Matrix& A, const Result& result) const {
    impl_.run(exec, detail::matrix_for_plan<Exec, Arrays>(A),
              detail::canonical_result<Exec, Scalar, Ordinal, false>(result), false);
  }

  /// Throws what the calls so far found wrong with their matrices.
  ///
  /// \param exec the instance of those calls, for which it waits
  void check(const Exec& exec) const { impl_.check(exec); }

  /// Throws unless a matrix has the pattern that the plan was built for.
  ///
  /// \param exec the instance that does the work, for which it waits
  /// \param[in] A the matrix
  template <SparseMatrix Matrix>
  void validate(const Exec& exec, const Matrix& A) const {
    impl_.validate(exec, detail::matrix_for_plan<Exec, Arrays>(A));
  }

 private:
  detail::TransposePlanImpl<Exec, Scalar, detail::CanonicalIndex<Ordinal>,
                            detail::CanonicalIndex<Offset>>
      impl_;
};

template <class Exec, class Matrix>
TransposePlan(const Exec&, const Matrix&, const TransposeOptions& = {})
    -> TransposePlan<Exec, detail::ScalarOf<Matrix>, detail::OrdinalOf<Matrix>,
                     detail::OffsetOf<Matrix>>;

/// One transpose. Checks A's structure, for which it waits for `exec`.
///
/// \param exec the instance that does the work
/// \param[in] A the matrix
/// \param options whether to conjugate, and where temporaries come from
/// \return a new matrix of A's kind
template <ExecutionSpace Exec, SparseMatrix Matrix>
detail::ResultOf<Matrix> transpose(const Exec& exec, const Matrix& A,
                                   const TransposeOptions& options = {}) {
  const auto a = detail::canonical_matrix<Exec>(A);
  return detail::new_matrix<detail::ResultOf<Matrix>>(
      exec, detail::transpose_label, a.pattern.cols, a.pattern.rows,
      [&](const auto& result_for) { detail::transpose_once(exec, a, result_for, options); });
}

}  // namespace quintet
