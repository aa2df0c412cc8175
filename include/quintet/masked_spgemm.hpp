// The entries of A * B that a mask has, over a semiring.
#pragma once

#include <optional>
#include <quintet/detail/results.hpp>
#include <quintet/graph.hpp>
#include <quintet/options.hpp>
#include <quintet/semiring.hpp>
#include <quintet/workspace.hpp>

namespace quintet {

/// The options of `masked_spgemm`.
struct MaskedSpgemmOptions {
  /// The addition, and the multiplication of an entry of A by one of B.
  Semiring semiring = Semiring::plus_times;
  /// Which kernels bin the rows.
  Backend backend = Backend::automatic;
  /// Gives the same bits on every run, at the price on a GPU of one thread for each row.
  bool deterministic = false;
  /// Where temporaries come from. Without one, the call allocates and frees them.
  std::optional<Workspace> workspace = std::nullopt;
};

namespace detail {

template <class Exec, class Scalar, class Ordinal, class Offset>
void masked_spgemm_once(const Exec& exec, const CsrArrays<Scalar, Ordinal, Offset>& A,
                        const CsrArrays<Scalar, Ordinal, Offset>& B,
                        const CsrPattern<Ordinal, Offset>& M,
                        const ResultFor<Scalar, Ordinal>& result_for,
                        const MaskedSpgemmOptions& options);

}  // namespace detail

/// The masked product below, into memory that the caller provides, as from a pool.
///
/// \param exec the instance that does the work
/// \param[in] A, B, M the factors and the mask
/// \param allocate called once as allocate(nnz). It returns a matrix of the product's shape with
///   room for nnz entries, whose three arrays are then written.
/// \param options the semiring, and where temporaries come from
/// \return the matrix that `allocate` returned
template <ExecutionSpace Exec, SparsePattern MatrixA, SparsePattern MatrixB, SparsePattern MatrixM,
          std::invocable<std::int64_t> Allocate>
auto masked_spgemm(const Exec& exec, const MatrixA& A, const MatrixB& B, const MatrixM& M,
                   Allocate&& allocate, const MaskedSpgemmOptions& options = {}) {
  using namespace detail;
  using Result = std::remove_cvref_t<std::invoke_result_t<Allocate, std::int64_t>>;
  using Scalar = ScalarOf<Result>;
  using Ordinal = CanonicalIndex<OrdinalOf<MatrixA>>;
  using Arrays = CanonicalArrays<Scalar, OrdinalOf<MatrixA>, OffsetOf<MatrixA>>;
  return written_matrix<Exec, Scalar, Ordinal>(
      std::forward<Allocate>(allocate), [&](const auto& result_for) {
        masked_spgemm_once(exec, matrix_for_plan<Exec, Arrays>(A), matrix_for_plan<Exec, Arrays>(B),
                           canonical_pattern<Exec>(M), result_for, options);
      });
}

/// A new matrix with an entry wherever both M and A * B have one, in sorted rows. No other entry of
/// the product is formed. Checks all three structures, and waits for `exec` to learn the size.
///
/// \tparam Scalar the type of the result's values, if A has none
/// \param exec the instance that does the work
/// \param[in] A the left factor, a matrix or a CsrGraph
/// \param[in] B the right factor, with a row for each column of A; faster if its rows are sorted
/// \param[in] M the mask, of the product's shape, of which only the pattern is read
/// \param options the semiring, and where temporaries come from
/// \return a matrix of A's kind, or a CsrMatrix if A is a graph
template <class Scalar = double, ExecutionSpace Exec, SparsePattern MatrixA, SparsePattern MatrixB,
          SparsePattern MatrixM>
auto masked_spgemm(const Exec& exec, const MatrixA& A, const MatrixB& B, const MatrixM& M,
                   const MaskedSpgemmOptions& options = {}) {
  using namespace detail;
  using Result = std::conditional_t<
      SparseMatrix<MatrixA>, ResultOf<MatrixA>,
      CsrMatrix<Scalar, typename Exec::memory_space, OrdinalOf<MatrixA>, OffsetOf<MatrixA>>>;
  const auto allocate = [&](std::int64_t entries) {
    return allocate_matrix<Result>(exec, "quintet::spgemm::result", canonical_pattern<Exec>(A).rows,
                                   canonical_pattern<Exec>(B).cols, entries);
  };
  return masked_spgemm(exec, A, B, M, allocate, options);
}

}  // namespace quintet
