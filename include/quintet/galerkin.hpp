// The triple product R * A * P of multigrid, in which R is P's adjoint unless it is given.
#pragma once

#include <optional>
#include <quintet/detail/plan_handle.hpp>
#include <quintet/detail/results.hpp>
#include <quintet/report.hpp>
#include <quintet/spgemm_options.hpp>

namespace quintet {

/// Where a GalerkinPlan's R comes from.
enum class Restriction {
  adjoint,  ///< it is P's conjugate transpose, which the plan forms
  given,    ///< each call takes it, before A
};

namespace detail {

template <class Scalar, class Ordinal, class Offset>
struct TripleFactors {
  std::optional<CsrArrays<Scalar, Ordinal, Offset>> R;
  CsrArrays<Scalar, Ordinal, Offset> A;
  CsrArrays<Scalar, Ordinal, Offset> P;
};

template <class Exec, class Scalar, class Ordinal, class Offset>
class GalerkinPlanImpl {
 public:
  using Factors = TripleFactors<Scalar, Ordinal, Offset>;

  GalerkinPlanImpl() = default;
  GalerkinPlanImpl(const Exec& exec, const Factors& factors, const SpgemmOptions& options);

  /// The coarse matrix's sizes, with no arrays.
  CsrPattern<Ordinal, Offset> result_size() const;
  void run(const Exec& exec, const Factors& factors, const ResultArrays<Scalar, Ordinal>& coarse,
           bool writes_pattern) const;
  void check(const Exec& exec) const;
  Report report() const;

 private:
  struct State;
  PlanHandle<State> state_;
};

}  // namespace detail

/// The pattern of R * A * P, analysed for products whose values change. Movable, not copyable.
///
/// The coarse matrix has sorted rows. The plan holds A * P and any transpose, but none of the
/// factors: each call takes them, with the patterns that it was built for. Another pattern, in one
/// of them or in a coarse matrix of which only values are written, throws StructureError: at once
/// on a host, and on a GPU from a later call. A plan serves one call at a time.
///
/// \tparam Exec the execution space that runs the kernels
/// \tparam Scalar, Ordinal, Offset the types of the factors' values, columns and row offsets
/// \tparam Kind whether the calls take A and P, or R, A and P
template <class Exec, class Scalar, class Ordinal = int, class Offset = int,
          Restriction Kind = Restriction::adjoint>
class GalerkinPlan {
  static_assert(detail::require_compiled<Exec, Scalar, Ordinal, Offset>());
  using Impl = detail::GalerkinPlanImpl<Exec, Scalar, detail::CanonicalIndex<Ordinal>,
                                        detail::CanonicalIndex<Offset>>;
  static constexpr bool takes_r = Kind == Restriction::given;

 public:
  /// An empty plan, to be assigned later.
  GalerkinPlan() = default;

  /// Checks the structures, and analyses P^H * A * P. Waits for `exec`.
  ///
  /// \param exec the instance that does the work
  /// \param[in] A the fine matrix, which is square, and whose values need not be the final ones
  /// \param[in] P the prolongator, likewise, with a row for each column of A
  /// \param options those of both products
  template <SparseMatrix MatrixA, SparseMatrix MatrixP>
  requires(!takes_r) GalerkinPlan(const Exec& exec, const MatrixA& A, const MatrixP& P,
                                  const SpgemmOptions& options = {})
      : impl_(exec, factors(A, P), options) {}

  /// The same for R * A * P.
  ///
  /// \param exec the instance that does the work, for which it waits
  /// \param[in] R, A, P the factors, whose values need not be the final ones
  /// \param options those of both products
  template <SparseMatrix MatrixR, SparseMatrix MatrixA, SparseMatrix MatrixP>
  requires takes_r GalerkinPlan(const Exec& exec, const MatrixR& R, const MatrixA& A,
                                const MatrixP& P, const SpgemmOptions& options = {})
      : impl_(exec, factors(R, A, P), options) {}

  /// The rows of the coarse matrix.
  std::int64_t rows() const { return impl_.result_size().rows; }
  /// Its columns.
  std::int64_t cols() const { return impl_.result_size().cols; }
  /// Its entries, including any whose products cancel.
  std::int64_t nnz() const { return impl_.result_size().entries; }

  /// Allocates the coarse matrix and writes it.
  ///
  /// \param exec the instance on which the work is enqueued
  /// \param[in] A, P the factors, with the plan's patterns
  /// \return a matrix of A's kind
  template <SparseMatrix MatrixA, SparseMatrix MatrixP>
  requires(!takes_r) detail::ResultOf<MatrixA> multiply(const Exec& exec, const MatrixA& A,
                                                        const MatrixP& P)
  const { return new_coarse<MatrixA>(exec, factors(A, P)); }

  /// The same with R.
  ///
  /// \param exec the instance on which the work is enqueued
  /// \param[in] R, A, P the factors, with the plan's patterns
  /// \return a matrix of A's kind
  template <SparseMatrix MatrixR, SparseMatrix MatrixA, SparseMatrix MatrixP>
  requires takes_r detail::ResultOf<MatrixA> multiply(const Exec& exec, const MatrixR& R,
                                                      const MatrixA& A, const MatrixP& P)
  const { return new_coarse<MatrixA>(exec, factors(R, A, P)); }

  /// Writes pattern and values into the caller's arrays. Neither allocates nor waits.
  ///
  /// \param exec the instance on which the work is enqueued
  /// \param[in] A, P the factors, with the plan's patterns
  /// \param[out] coarse a matrix of the product's shape, with room for nnz() entries or more
  template <SparseMatrix MatrixA, SparseMatrix MatrixP, SparseMatrix Coarse>
  requires(!takes_r) void fill(const Exec& exec, const MatrixA& A, const MatrixP& P,
                               const Coarse& coarse) const {
    write<true>(exec, factors(A, P), coarse);
  }

  /// The same with R.
  ///
  /// \param exec the instance on which the work is enqueued
  /// \param[in] R, A, P the factors, with the plan's patterns
  /// \param[out] coarse a matrix of the product's shape, with room for nnz() entries or more
  template <SparseMatrix MatrixR, SparseMatrix MatrixA, SparseMatrix MatrixP, SparseMatrix Coarse>
  requires takes_r void fill(const Exec& exec, const MatrixR& R, const MatrixA& A, const MatrixP& P,
                             const Coarse& coarse) const {
    write<true>(exec, factors(R, A, P), coarse);
  }

  /// Writes only the values of the coarse matrix. Neither allocates nor waits.
  ///
  /// \param exec the instance on which the work is enqueued
  /// \param[in] A, P the factors, with the plan's patterns
  /// \param[in,out] coarse a matrix that has the product's pattern already
  template <SparseMatrix MatrixA, SparseMatrix MatrixP, SparseMatrix Coarse>
  requires(!takes_r) void multiply(const Exec& exec, const MatrixA& A, const MatrixP& P,
                                   const Coarse& coarse) const {
    write<false>(exec, factors(A, P), coarse);
  }

  /// The same with R.
  ///
  /// \param exec the instance on which the work is enqueued
  /// \param[in] R, A, P the factors, with the plan's patterns
  /// \param[in,out] coarse a matrix that has the product's pattern already
  template <SparseMatrix MatrixR, SparseMatrix MatrixA, SparseMatrix MatrixP, SparseMatrix Coarse>
  requires takes_r void multiply(const Exec& exec, const MatrixR& R, const MatrixA& A,
                                 const MatrixP& P, const Coarse& coarse) const {
    write<false>(exec, factors(R, A, P), coarse);
  }

  /// Throws what the calls so far found wrong with their matrices.
  ///
  /// \param exec the instance of those calls, for which it waits
  void check(const Exec& exec) const { impl_.check(exec); }

  /// That of A * P, with the memory and the predicted times of both products.
  Report report() const { return impl_.report(); }

 private:
  template <class Matrix>
  static auto arrays(const Matrix& factor) {
    return detail::operand_like<Exec, detail::CanonicalArrays<Scalar, Ordinal, Offset>>(factor);
  }

  template <class MatrixA, class MatrixP>
  static typename Impl::Factors factors(const MatrixA& A, const MatrixP& P) {
    return {std::nullopt, arrays(A), arrays(P)};
  }

  template <class MatrixR, class MatrixA, class MatrixP>
  static typename Impl::Factors factors(const MatrixR& R, const MatrixA& A, const MatrixP& P) {
    return {arrays(R), arrays(A), arrays(P)};
  }

  template <class Like>
  detail::ResultOf<Like> new_coarse(const Exec& exec, const typename Impl::Factors& given) const {
    auto coarse = detail::allocate_matrix<detail::ResultOf<Like>>(exec, "quintet::spgemm::coarse",
                                                                  rows(), cols(), nnz());
    write<true>(exec, given, coarse);
    return coarse;
  }

  template <bool WritesPattern, class Coarse>
  void write(const Exec& exec, const typename Impl::Factors& given, const Coarse& coarse) const {
    impl_.run(exec, given, detail::canonical_result<Exec, Scalar, Ordinal, WritesPattern>(coarse),
              WritesPattern);
  }

  Impl impl_;
};

template <class Exec, SparseMatrix MatrixA, SparseMatrix MatrixP>
GalerkinPlan(const Exec&, const MatrixA&, const MatrixP&, const SpgemmOptions& = {})
    -> GalerkinPlan<Exec, detail::ScalarOf<MatrixA>, detail::OrdinalOf<MatrixA>,
                    detail::OffsetOf<MatrixA>>;

template <class Exec, SparseMatrix MatrixR, SparseMatrix MatrixA, SparseMatrix MatrixP>
GalerkinPlan(const Exec&, const MatrixR&, const MatrixA&, const MatrixP&, const SpgemmOptions& = {})
    -> GalerkinPlan<Exec, detail::ScalarOf<MatrixA>, detail::OrdinalOf<MatrixA>,
                    detail::OffsetOf<MatrixA>, Restriction::given>;

}  // namespace quintet
