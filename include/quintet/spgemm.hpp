// The product of two sparse matrices, C = A * B.
//
// C is exactly sized, its rows are sorted, and entries that cancel stay. A and B have the same
// scalar type and index sizes; C's row offsets may be wider.
#pragma once

#include <concepts>
#include <functional>
#include <quintet/detail/plan_handle.hpp>
#include <quintet/detail/results.hpp>
#include <quintet/report.hpp>
#include <quintet/spgemm_options.hpp>

namespace quintet {
namespace detail {

/// `result_for(entries)` is called once. Its row offsets can count up to `most_entries`.
template <class Exec, class Scalar, class Ordinal, class Offset>
void spgemm_once(const Exec& exec, const CsrArrays<Scalar, Ordinal, Offset>& A,
                 const CsrArrays<Scalar, Ordinal, Offset>& B,
                 const ResultFor<Scalar, Ordinal>& result_for, Index most_entries,
                 const SpgemmOptions& options);

template <class Exec, class Scalar, class Ordinal, class Offset>
class SpgemmPlanImpl {
 public:
  using Matrix = CsrArrays<Scalar, Ordinal, Offset>;
  using Result = ResultArrays<Scalar, Ordinal>;

  SpgemmPlanImpl() = default;
  SpgemmPlanImpl(const Exec& exec, const Matrix& A, const Matrix& B, const SpgemmOptions& options);

  /// C's sizes, with no arrays.
  Result result_size() const;
  void require_operands(const Exec& exec, const Matrix& A, const Matrix& B) const;
  void run(const Exec& exec, const Matrix& A, const Matrix& B, const Result& C,
           bool writes_pattern) const;
  void check(const Exec& exec) const;
  void validate(const Exec& exec, const Matrix& A, const Matrix& B) const;
  Report report() const;

 private:
  struct State;
  PlanHandle<State> state_;
};

inline constexpr const char* product_label = "quintet::spgemm::result";

}  // namespace detail

/// The pattern of A * B, analysed for products whose values change. Movable, not copyable.
///
/// The plan holds neither matrix: each call takes both, with the patterns that it was built for.
/// Another pattern, in either or in a C of which only values are written, throws StructureError:
/// at once on a host, and on a GPU from a later call. A plan serves one call at a time.
///
/// \tparam Exec the execution space that runs the kernels
/// \tparam Scalar, Ordinal, Offset the types of the factors' values, columns and row offsets
template <class Exec, class Scalar, class Ordinal = int, class Offset = int>
class SpgemmPlan {
  static_assert(detail::require_compiled<Exec, Scalar, Ordinal, Offset>());
  using Arrays = detail::CanonicalArrays<Scalar, Ordinal, Offset>;

 public:
  /// An empty plan, to be assigned later.
  SpgemmPlan() = default;

  /// Checks both structures, runs the symbolic phase and chooses the accumulators. Waits for
  /// `exec`.
  ///
  /// \param exec the instance that does the work
  /// \param[in] A the left factor, whose values need not be the final ones
  /// \param[in] B the right factor, likewise, with a row for each column of A
  /// \param options how to choose the accumulators, and where temporaries come from
  template <SparseMatrix MatrixA, SparseMatrix MatrixB>
  SpgemmPlan(const Exec& exec, const MatrixA& A, const MatrixB& B,
             const SpgemmOptions& options = {})
      : impl_(exec, arrays(A), arrays(B), options) {}

  /// The rows of C, which are A's.
  std::int64_t rows() const { return impl_.result_size().rows; }
  /// The columns of C, which are B's.
  std::int64_t cols() const { return impl_.result_size().cols; }
  /// The entries of C, including any whose products cancel.
  std::int64_t nnz() const { return impl_.result_size().entries; }

  /// Allocates C and writes it. Throws OverflowError if C's row offsets cannot count its entries.
  ///
  /// \tparam ResultOffset the type of C's row offsets, by default A's
  /// \param exec the instance on which the work is enqueued
  /// \param[in] A, B the factors, with the plan's patterns
  /// \return a matrix of A's kind
  template <class ResultOffset = void, SparseMatrix MatrixA, SparseMatrix MatrixB>
  detail::ResultOf<MatrixA, ResultOffset> multiply(const Exec& exec, const MatrixA& A,
                                                   const MatrixB& B) const {
    impl_.require_operands(exec, arrays(A), arrays(B));
    auto C = detail::allocate_matrix<detail::ResultOf<MatrixA, ResultOffset>>(
        exec, detail::product_label, rows(), cols(), nnz());
    fill(exec, A, B, C);
    return C;
  }

  /// The numeric phase: writes pattern and values into the caller's arrays. Neither allocates nor
  /// waits.
  ///
  /// \param exec the instance on which the work is enqueued
  /// \param[in] A, B the factors, with the plan's patterns
  /// \param[out] C a matrix of the product's shape, with room for nnz() entries or more
  template <SparseMatrix MatrixA, SparseMatrix MatrixB, SparseMatrix MatrixC>
  void fill(const Exec& exec, const MatrixA& A, const MatrixB& B, const MatrixC& C) const {
    impl_.run(exec, arrays(A), arrays(B), detail::canonical_result<Exec, Scalar, Ordinal, true>(C),
              true);
  }

  /// Numeric reuse: writes only the values of C. Neither allocates nor waits.
  ///
  /// \param exec the instance on which the work is enqueued
  /// \param[in] A, B the factors, with the plan's patterns
  /// \param[in,out] C a matrix that has the product's pattern already
  template <SparseMatrix MatrixA, SparseMatrix MatrixB, SparseMatrix MatrixC>
  void multiply(const Exec& exec, const MatrixA& A, const MatrixB& B, const MatrixC& C) const {
    impl_.run(exec, arrays(A), arrays(B), detail::canonical_result<Exec, Scalar, Ordinal, false>(C),
              false);
  }

  /// Throws what the calls so far found wrong with their matrices.
  ///
  /// \param exec the instance of those calls, for which it waits
  void check(const Exec& exec) const { impl_.check(exec); }

  /// Throws unless both factors have the patterns that the plan was built for.
  ///
  /// \param exec the instance that does the work, for which it waits
  /// \param[in] A, B the factors
  template <SparseMatrix MatrixA, SparseMatrix MatrixB>
  void validate(const Exec& exec, const MatrixA& A, const MatrixB& B) const {
    impl_.validate(exec, arrays(A), arrays(B));
  }

  /// The accumulator of each bin of rows, why it was chosen, and the predicted times.
  Report report() const { return impl_.report(); }

 private:
  template <class Matrix>
  static Arrays arrays(const Matrix& factor) {
    return detail::operand_like<Exec, Arrays>(factor);
  }

  detail::SpgemmPlanImpl<Exec, Scalar, detail::CanonicalIndex<Ordinal>,
                         detail::CanonicalIndex<Offset>>
      impl_;
};

template <class Exec, class MatrixA, class MatrixB>
SpgemmPlan(const Exec&, const MatrixA&, const MatrixB&, const SpgemmOptions& = {})
    -> SpgemmPlan<Exec, detail::ScalarOf<MatrixA>, detail::OrdinalOf<MatrixA>,
                  detail::OffsetOf<MatrixA>>;

/// One product, into memory that the caller provides, as from a pool. Checks both structures, and
/// waits for `exec` to learn C's size.
///
/// \param exec the instance that does the work
/// \param[in] A the left factor
/// \param[in] B the right factor, with a row for each column of A
/// \param allocate called once as allocate(nnz), between the symbolic and the numeric phase. It
///   returns a matrix of C's shape with room for nnz entries, whose three arrays are then written.
///   It may call Quintet on `exec`, with the same workspace too.
/// \param options how to choose the accumulators, and where temporaries come from
/// \return the matrix that `allocate` returned
template <ExecutionSpace Exec, SparseMatrix MatrixA, SparseMatrix MatrixB,
          std::invocable<std::int64_t> Allocate>
auto spgemm(const Exec& exec, const MatrixA& A, const MatrixB& B, Allocate&& allocate,
            const SpgemmOptions& options = {}) {
  using namespace detail;
  using Result = std::remove_cvref_t<std::invoke_result_t<Allocate, std::int64_t>>;
  using Scalar = ScalarOf<MatrixA>;
  using Ordinal = CanonicalIndex<OrdinalOf<MatrixA>>;
  const auto a = canonical_matrix<Exec>(A);
  const auto b = operand_like<Exec, std::remove_const_t<decltype(a)>>(B);
  const auto allocate_checked = [&](Index entries) {
    require_indexable<Ordinal, OffsetOf<Result>>(a.pattern.rows, b.pattern.cols, entries);
    return std::invoke(std::forward<Allocate>(allocate), entries);
  };
  return written_matrix<Exec, Scalar, Ordinal>(allocate_checked, [&](const auto& result_for) {
    spgemm_once(exec, a, b, result_for,
                std::numeric_limits<CanonicalIndex<OffsetOf<Result>>>::max(), options);
  });
}

/// One product, as a new matrix. Checks both structures, and waits for `exec` to learn C's size.
/// Throws OverflowError if C's row offsets cannot count its entries.
///
/// \tparam ResultOffset the type of C's row offsets, by default A's
/// \param exec the instance that does the work
/// \param[in] A the left factor
/// \param[in] B the right factor, with a row for each column of A
/// \param options how to choose the accumulators, and where temporaries come from
/// \return a matrix of A's kind
template <class ResultOffset = void, ExecutionSpace Exec, SparseMatrix MatrixA,
          SparseMatrix MatrixB>
detail::ResultOf<MatrixA, ResultOffset> spgemm(const Exec& exec, const MatrixA& A, const MatrixB& B,
                                               const SpgemmOptions& options = {}) {
  const auto allocate = [&](std::int64_t entries) {
    return detail::allocate_matrix<detail::ResultOf<MatrixA, ResultOffset>>(
        exec, detail::product_label, detail::canonical_matrix<Exec>(A).pattern.rows,
        detail::parts_of(B).cols, entries);
  };
  return spgemm(exec, A, B, allocate, options);
}

}  // namespace quintet
