// The sum of two sparse matrices, C = alpha * A + beta * B.
//
// C has sorted rows, with an entry wherever A or B has one, whatever alpha and beta are. A and B
// have the same shape, scalar type and index sizes.
#pragma once

#include <quintet/detail/plan_handle.hpp>
#include <quintet/detail/results.hpp>
#include <quintet/matrix_options.hpp>

namespace quintet {
namespace detail {

template <class Scalar, class Ordinal, class Offset>
struct Addends {
  Scalar alpha;
  CsrArrays<Scalar, Ordinal, Offset> A;
  Scalar beta;
  CsrArrays<Scalar, Ordinal, Offset> B;
};

/// `result_for` is called once.
template <class Exec, class Scalar, class Ordinal, class Offset>
void add_once(const Exec& exec, const Addends<Scalar, Ordinal, Offset>& terms,
              const ResultFor<Scalar, Ordinal>& result_for, const MatrixOptions& options);

template <class Exec, class Scalar, class Ordinal, class Offset>
class AddPlanImpl {
 public:
  using Matrix = CsrArrays<Scalar, Ordinal, Offset>;

  AddPlanImpl() = default;
  AddPlanImpl(const Exec& exec, const Matrix& A, const Matrix& B, const MatrixOptions& options);

  /// C's sizes, with no arrays.
  CsrPattern<Ordinal, Offset> result_size() const;
  void run(const Exec& exec, const Addends<Scalar, Ordinal, Offset>& terms,
           const ResultArrays<Scalar, Ordinal>& C, bool writes_pattern) const;
  void check(const Exec& exec) const;
  void validate(const Exec& exec, const Matrix& A, const Matrix& B) const;

 private:
  struct State;
  PlanHandle<State> state_;
};

inline constexpr const char* sum_label = "quintet::add::result";

}  // namespace detail

/// The pattern of A + B, for sums whose values change. Movable, not copyable.
///
/// The plan holds neither matrix: each call takes both, with the patterns that it was built for.
/// Another pattern, in either or in a C of which only values are written, throws StructureError:
/// at once on a host, and on a GPU from a later call.
///
/// \tparam Exec the execution space that runs the kernels
/// \tparam Scalar, Ordinal, Offset the types of the matrices' values, columns and row offsets
template <class Exec, class Scalar, class Ordinal = int, class Offset = int>
class AddPlan {
  static_assert(detail::require_compiled<Exec, Scalar, Ordinal, Offset>());

 public:
  /// An empty plan, to be assigned later.
  AddPlan() = default;

  /// Checks both structures and merges them. Waits for `exec`.
  ///
  /// \param exec the instance that does the work
  /// \param[in] A, B the terms, of which only the patterns are read
  /// \param options where temporaries come from
  template <SparseMatrix MatrixA, SparseMatrix MatrixB>
  AddPlan(const Exec& exec, const MatrixA& A, const MatrixB& B, const MatrixOptions& options = {})
      : impl_(exec, arrays(A), arrays(B), options) {}

  /// The entries of C.
  std::int64_t nnz() const { return impl_.result_size().entries; }

  /// Allocates C and writes it.
  ///
  /// \param exec the instance on which the work is enqueued
  /// \param alpha, beta the factors of A and of B
  /// \param[in] A, B the terms, with the plan's patterns
  /// \return a matrix of A's kind
  template <SparseMatrix MatrixA, SparseMatrix MatrixB>
  detail::ResultOf<MatrixA> add(const Exec& exec, const Scalar& alpha, const MatrixA& A,
                                const Scalar& beta, const MatrixB& B) const {
    const auto size = impl_.result_size();
    auto C = detail::allocate_matrix<detail::ResultOf<MatrixA>>(exec, detail::sum_label, size.rows,
                                                                size.cols, size.entries);
    fill(exec, alpha, A, beta, B, C);
    return C;
  }

  /// Writes pattern and values into the caller's arrays. Neither allocates nor waits.
  ///
  /// \param exec the instance on which the work is enqueued
  /// \param alpha, beta the factors of A and of B
  /// \param[in] A, B the terms, with the plan's patterns
  /// \param[out] C a matrix of their shape, with room for nnz() entries or more
  template <SparseMatrix MatrixA, SparseMatrix MatrixB, SparseMatrix MatrixC>
  void fill(const Exec& exec, const Scalar& alpha, const MatrixA& A, const Scalar& beta,
            const MatrixB& B, const MatrixC& C) const {
    impl_.run(exec, {alpha, arrays(A), beta, arrays(B)},
              detail::canonical_result<Exec, Scalar, Ordinal, true>(C), true);
  }

  /// Writes only the values of C. Neither allocates nor waits.
  ///
  /// \param exec the instance on which the work is enqueued
  /// \param alpha, beta the factors of A and of B
  /// \param[in] A, B the terms, with the plan's patterns
  /// \param[in,out] C a matrix that has the sum's pattern already, and values of its own
  template <SparseMatrix MatrixA, SparseMatrix MatrixB, SparseMatrix MatrixC>
  void add(const Exec& exec, const Scalar& alpha, const MatrixA& A, const Scalar& beta,
           const MatrixB& B, const MatrixC& C) const {
    impl_.run(exec, {alpha, arrays(A), beta, arrays(B)},
              detail::canonical_result<Exec, Scalar, Ordinal, false>(C), false);
  }

  /// Throws what the calls so far found wrong with their matrices.
  ///
  /// \param exec the instance of those calls, for which it waits
  void check(const Exec& exec) const { impl_.check(exec); }

  /// Throws unless both terms have the patterns that the plan was built for.
  ///
  /// \param exec the instance that does the work, for which it waits
  /// \param[in] A, B the terms
  template <SparseMatrix MatrixA, SparseMatrix MatrixB>
  void validate(const Exec& exec, const MatrixA& A, const MatrixB& B) const {
    impl_.validate(exec, arrays(A), arrays(B));
  }

 private:
  template <class Matrix>
  static auto arrays(const Matrix& term) {
    return detail::operand_like<Exec, detail::CanonicalArrays<Scalar, Ordinal, Offset>>(term);
  }

  detail::AddPlanImpl<Exec, Scalar, detail::CanonicalIndex<Ordinal>, detail::CanonicalIndex<Offset>>
      impl_;
};

template <class Exec, class MatrixA, class MatrixB>
AddPlan(const Exec&, const MatrixA&, const MatrixB&, const MatrixOptions& = {})
    -> AddPlan<Exec, detail::ScalarOf<MatrixA>, detail::OrdinalOf<MatrixA>,
               detail::OffsetOf<MatrixA>>;

/// One sum. Checks both structures, and waits for `exec` to learn C's size.
///
/// \param exec the instance that does the work
/// \param alpha, beta the factors of A and of B
/// \param[in] A, B the terms
/// \param options where temporaries come from
/// \return a new matrix of A's kind
template <ExecutionSpace Exec, SparseMatrix MatrixA, SparseMatrix MatrixB>
detail::ResultOf<MatrixA> add(const Exec& exec, const detail::ScalarOf<MatrixA>& alpha,
                              const MatrixA& A, const detail::ScalarOf<MatrixA>& beta,
                              const MatrixB& B, const MatrixOptions& options = {}) {
  using namespace detail;
  using Ordinal = CanonicalIndex<OrdinalOf<MatrixA>>;
  using Offset = CanonicalIndex<OffsetOf<MatrixA>>;
  const auto a = canonical_matrix<Exec>(A);
  const Addends<ScalarOf<MatrixA>, Ordinal, Offset> terms = {
      alpha, a, beta, operand_like<Exec, std::remove_const_t<decltype(a)>>(B)};
  return new_matrix<ResultOf<MatrixA>>(
      exec, sum_label, a.pattern.rows, a.pattern.cols,
      [&](const auto& result_for) { add_once(exec, terms, result_for, options); });
}

}  // namespace quintet
