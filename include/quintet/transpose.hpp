// The transpose of a sparse matrix, as a matrix of its own. Its rows are sorted, and duplicates
// stay.
#pragma once

#include <memory>
#include <optional>
#include <quintet/detail/results.hpp>
#include <quintet/options.hpp>
#include <quintet/workspace.hpp>

namespace quintet {

struct TransposeOptions {
  bool conjugate = false;
  Backend backend = Backend::automatic;
  /// Where temporaries come from. Without one, each call that needs some allocates and frees them.
  std::optional<Workspace> workspace = std::nullopt;
  /// Whether a plan compares the patterns of each call's matrices with those that it is for.
  bool check_matrix = true;
};

namespace detail {

template <class Exec, class Scalar, class Ordinal, class Offset>
class TransposePlanImpl {
 public:
  using Matrix = CsrArrays<Scalar, Ordinal, Offset>;

  TransposePlanImpl() = default;
  /// Unless it `lasts`, its memory is the workspace's, and it serves only the next call.
  TransposePlanImpl(const Exec& exec, const Matrix& A, const TransposeOptions& options, bool lasts);

  Index entries() const;
  void run(const Exec& exec, const Matrix& A, const ResultArrays<Scalar, Ordinal>& result,
           bool writes_pattern) const;
  void check(const Exec& exec) const;
  void validate(const Exec& exec, const Matrix& A) const;

  template <class Source>
  ResultOf<Source> make(const Exec& exec, const Source& source) const {
    const Matrix A = matrix_for_plan<Exec, Matrix>(source);
    auto result = allocate_matrix<ResultOf<Source>>(exec, "quintet::transpose::result",
                                                    A.pattern.cols, A.pattern.rows, entries());
    run(exec, A, canonical_result<Exec, Scalar, Ordinal, true>(result), true);
    return result;
  }

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

template <class Exec, class Scalar, class Ordinal, class Offset>
using TransposePlanImplFor =
    TransposePlanImpl<Exec, Scalar, CanonicalIndex<Ordinal>, CanonicalIndex<Offset>>;

}  // namespace detail

/// Where each entry of A goes in its transpose, for values that change. Movable, not copyable.
///
/// The plan does not hold A: each call takes it. Another pattern, in A or in a result of which only
/// values are written, throws StructureError: at once on a host, and on a GPU from a later call.
template <class Exec, class Scalar, class Ordinal = int, class Offset = int>
class TransposePlan {
  static_assert(detail::require_compiled<Exec, Scalar, Ordinal, Offset>());
  using Arrays = detail::CanonicalArrays<Scalar, Ordinal, Offset>;

 public:
  /// An empty plan, to be assigned later.
  TransposePlan() = default;
  TransposePlan(TransposePlan&&) noexcept = default;
  TransposePlan& operator=(TransposePlan&&) noexcept = default;
  ~TransposePlan() = default;

  /// Checks A's structure and sorts its entries by column. Waits for `exec`.
  template <SparseMatrix Matrix>
  TransposePlan(const Exec& exec, const Matrix& A, const TransposeOptions& options = {})
      : impl_(exec, detail::matrix_for_plan<Exec, Arrays>(A), options, true) {}

  /// Allocates the transpose, as a matrix of A's kind.
  template <SparseMatrix Matrix>
  detail::ResultOf<Matrix> transpose(const Exec& exec, const Matrix& A) const {
    return impl_.make(exec, A);
  }

  /// Writes pattern and values into the caller's arrays. Neither allocates nor waits.
  template <SparseMatrix Matrix, SparseMatrix Result>
  void fill(const Exec& exec, const Matrix& A, const Result& result) const {
    impl_.run(exec, detail::matrix_for_plan<Exec, Arrays>(A),
                detail::canonical_result<Exec, Scalar, Ordinal, true>(result), true);
  }

  /// Writes only the values of a matrix that has the transpose's pattern. Neither allocates nor
  /// waits.
  template <SparseMatrix Matrix, SparseMatrix Result>
  void transpose(const Exec& exec, const Matrix& A, const Result& result) const {
    impl_.run(exec, detail::matrix_for_plan<Exec, Arrays>(A),
                detail::canonical_result<Exec, Scalar, Ordinal, false>(result), false);
  }

  /// Waits for `exec`, and throws what the calls so far found wrong with their matrices.
  void check(const Exec& exec) const { impl_.check(exec); }

  /// Throws unless `A` has the pattern that the plan was built for. Waits for `exec`.
  template <SparseMatrix Matrix>
  void validate(const Exec& exec, const Matrix& A) const {
    impl_.validate(exec, detail::matrix_for_plan<Exec, Arrays>(A));
  }

 private:
  detail::TransposePlanImplFor<Exec, Scalar, Ordinal, Offset> impl_;
};

template <class Exec, class Matrix>
TransposePlan(const Exec&, const Matrix&, const TransposeOptions& = {})
    -> TransposePlan<Exec, detail::ScalarOf<Matrix>, detail::OrdinalOf<Matrix>,
                     detail::OffsetOf<Matrix>>;

/// A new matrix of A's kind. Checks A's structure, for which it waits for `exec`.
template <ExecutionSpace Exec, SparseMatrix Matrix>
detail::ResultOf<Matrix> transpose(const Exec& exec, const Matrix& A,
                                   const TransposeOptions& options = {}) {
  using namespace detail;
  return TransposePlanImplFor<Exec, ScalarOf<Matrix>, OrdinalOf<Matrix>, OffsetOf<Matrix>>(
             exec, canonical_matrix<Exec>(A), options, false)
      .make(exec, A);
}

}  // namespace quintet
