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
                 const std::function<ResultArrays<Scalar, Ordinal>(Index)>& result_for,
                 Index most_entries, const SpgemmOptions& options);

template <class Exec, class Scalar, class Ordinal, class Offset>
class SpgemmPlanImpl {
 public:
  using Matrix = CsrArrays<Scalar, Ordinal, Offset>;
  using Result = ResultArrays<Scalar, Ordinal>;

  SpgemmPlanImpl() = default;
  SpgemmPlanImpl(const Exec& exec, const Matrix& A, const Matrix& B, const SpgemmOptions& options);

  /// With no arrays.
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

template <class Exec, class Arrays, class Matrix>
Arrays factor_like(const Matrix& factor) {
  static_assert(std::is_same_v<decltype(canonical_matrix<Exec>(factor)), Arrays>,
                "quintet: both factors must have the same scalar type and index sizes as each "
                "other, and as their plan");
  return canonical_matrix<Exec>(factor);
}

}  // namespace detail

/// The pattern of A * B, analysed for products whose values change. Movable, not copyable.
///
/// The plan holds neither matrix: each call takes both, with the patterns that it was built for.
/// Another pattern, in either or in a C of which only values are written, throws StructureError:
/// at once on a host, and on a GPU from a later call. A plan serves one call at a time.
template <class Exec, class Scalar, class Ordinal = int, class Offset = int>
class SpgemmPlan {
  static_assert(detail::require_compiled<Exec, Scalar, Ordinal, Offset>());
  using Arrays = detail::CanonicalArrays<Scalar, Ordinal, Offset>;

 public:
  /// An empty plan, to be assigned later.
  SpgemmPlan() = default;

  /// Checks both structures, counts C's rows and chooses their accumulators. Waits for `exec`.
  template <SparseMatrix MatrixA, SparseMatrix MatrixB>
  SpgemmPlan(const Exec& exec, const MatrixA& A, const MatrixB& B,
             const SpgemmOptions& options = {})
      : impl_(exec, arrays(A), arrays(B), options) {}

  /// Of C.
  std::int64_t rows() const { return impl_.result_size().rows; }
  std::int64_t cols() const { return impl_.result_size().cols; }
  std::int64_t nnz() const { return impl_.result_size().entries; }

  /// Allocates C as a matrix of A's kind, with A's type of row offsets unless one is named.
  template <class ResultOffset = void, SparseMatrix MatrixA, SparseMatrix MatrixB>
  detail::ResultOf<MatrixA, ResultOffset> multiply(const Exec& exec, const MatrixA& A,
                                                   const MatrixB& B) const {
    impl_.require_operands(exec, arrays(A), arrays(B));
    auto C = detail::allocate_matrix<detail::ResultOf<MatrixA, ResultOffset>>(
        exec, detail::product_label, rows(), cols(), nnz());
    fill(exec, A, B, C);
    return C;
  }

  /// Writes pattern and values into the caller's arrays, of nnz() entries or more. Neither
  /// allocates nor waits.
  template <SparseMatrix MatrixA, SparseMatrix MatrixB, SparseMatrix MatrixC>
  void fill(const Exec& exec, const MatrixA& A, const MatrixB& B, const MatrixC& C) const {
    impl_.run(exec, arrays(A), arrays(B), detail::canonical_result<Exec, Scalar, Ordinal, true>(C),
              true);
  }

  /// Writes only the values of a C that has the product's pattern. Neither allocates nor waits.
  template <SparseMatrix MatrixA, SparseMatrix MatrixB, SparseMatrix MatrixC>
  void multiply(const Exec& exec, const MatrixA& A, const MatrixB& B, const MatrixC& C) const {
    impl_.run(exec, arrays(A), arrays(B), detail::canonical_result<Exec, Scalar, Ordinal, false>(C),
              false);
  }

  /// Waits for `exec`, and throws what the calls so far found wrong with their matrices.
  void check(const Exec& exec) const { impl_.check(exec); }

  /// Throws unless both have the patterns that the plan was built for. Waits for `exec`.
  template <SparseMatrix MatrixA, SparseMatrix MatrixB>
  void validate(const Exec& exec, const MatrixA& A, const MatrixB& B) const {
    impl_.validate(exec, arrays(A), arrays(B));
  }

  Report report() const { return impl_.report(); }

 private:
  template <class Matrix>
  static Arrays arrays(const Matrix& factor) {
    return detail::factor_like<Exec, Arrays>(factor);
  }

  detail::SpgemmPlanImpl<Exec, Scalar, detail::CanonicalIndex<Ordinal>,
                         detail::CanonicalIndex<Offset>>
      impl_;
};

template <class Exec, class MatrixA, class MatrixB>
SpgemmPlan(const Exec&, const MatrixA&, const MatrixB&, const SpgemmOptions& = {})
    -> SpgemmPlan<Exec, detail::ScalarOf<MatrixA>, detail::OrdinalOf<MatrixA>,
                  detail::OffsetOf<MatrixA>>;

/// One product, into the matrix that `allocate(nnz)` returns: for callers with a memory pool.
template <ExecutionSpace Exec, SparseMatrix MatrixA, SparseMatrix MatrixB,
          std::invocable<std::int64_t> Allocate>
auto spgemm(const Exec& exec, const MatrixA& A, const MatrixB& B, Allocate&& allocate,
            const SpgemmOptions& options = {}) {
  using namespace detail;
  using Result = std::remove_cvref_t<std::invoke_result_t<Allocate, std::int64_t>>;
  using Scalar = ScalarOf<MatrixA>;
  using Ordinal = CanonicalIndex<OrdinalOf<MatrixA>>;
  const auto a = canonical_matrix<Exec>(A);
  const auto b = factor_like<Exec, std::remove_const_t<decltype(a)>>(B);
  std::optional<Result> C;
  const std::function result_for = [&](Index entries) {
    require_indexable<Ordinal, OffsetOf<Result>>(a.pattern.rows, b.pattern.cols, entries);
    return canonical_result<Exec, Scalar, Ordinal, true>(
        C.emplace(std::invoke(std::forward<Allocate>(allocate), entries)));
  };
  spgemm_once(exec, a, b, result_for, std::numeric_limits<CanonicalIndex<OffsetOf<Result>>>::max(),
              options);
  return *std::move(C);  // NOLINT(bugprone-unchecked-optional-access): result_for has been called
}

/// One product, as a new matrix of A's kind. It has A's type of row offsets unless one is named, as
/// in spgemm<std::int64_t>(exec, A, B). Checks both structures, and waits for `exec` to learn C's
/// size.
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
