// A matrix's diagonal, scaling by rows and columns, and filtering. Each checks the matrix's
// structure first, for which it waits.
#pragma once

#include <optional>
#include <quintet/detail/results.hpp>
#include <quintet/matrix_options.hpp>

namespace quintet {

/// A View of rank 1 with a factor for each row or column, or std::nullopt for none.
template <class T>
concept ScaleFactors = DenseView<T> || std::is_same_v<T, std::nullopt_t>;

namespace detail {

template <class Scalar>
using OptionalFactors = std::optional<DenseArray<const Scalar>>;

template <class Exec, class Scalar, class Ordinal, class Offset>
struct Entrywise {
  using Matrix = CsrArrays<Scalar, Ordinal, Offset>;

  static void diagonal(const Exec& exec, const Matrix& A, const DenseArray<Scalar>& d);
  static void scale(const Exec& exec, const OptionalFactors<Scalar>& left, const Matrix& A,
                    const OptionalFactors<Scalar>& right);
  static void filter(const Exec& exec, const Matrix& A,
                     const ResultFor<Scalar, Ordinal>& result_for, const FilterOptions& options);
};

template <class Exec, class Matrix>
using EntrywiseFor = Entrywise<Exec, ScalarOf<Matrix>, CanonicalIndex<OrdinalOf<Matrix>>,
                               CanonicalIndex<OffsetOf<Matrix>>>;

template <class Exec, class Scalar, class Factors>
OptionalFactors<Scalar> canonical_factors(const Factors& factors) {
  if constexpr (DenseView<Factors>) {
    static_assert(rank_of<Factors> == 1, "quintet: the factors must be a View of rank 1");
    return canonical_dense<Exec, const Scalar>(factors);
  } else {
    return factors;
  }
}

}  // namespace detail

/// d(i) = A(i, i), which is 0 where nothing is stored. Repeated entries add up.
///
/// \param exec the instance that does the work
/// \param[in] A the matrix
/// \param[out] d a View of rank 1, with as many elements as A's shorter side
template <ExecutionSpace Exec, SparseMatrix Matrix, DenseView Diagonal>
void diagonal(const Exec& exec, const Matrix& A, const Diagonal& d) {
  static_assert(detail::rank_of<Diagonal> == 1, "quintet: the diagonal must be a View of rank 1");
  detail::EntrywiseFor<Exec, Matrix>::diagonal(
      exec, detail::canonical_matrix<Exec>(A),
      detail::canonical_dense<Exec, detail::ScalarOf<Matrix>>(d));
}

/// A's diagonal, as a new View.
///
/// \param exec the instance that does the work
/// \param[in] A the matrix
template <ExecutionSpace Exec, SparseMatrix Matrix>
auto diagonal(const Exec& exec, const Matrix& A) {
  const auto pattern = detail::canonical_pattern<Exec>(A);
  auto d =
      detail::allocate_view<Kokkos::View<detail::ScalarOf<Matrix>*, typename Exec::memory_space>>(
          exec, "quintet::diagonal::result", std::min(pattern.rows, pattern.cols));
  diagonal(exec, A, d);
  return d;
}

/// A(i, j) = left(i) * A(i, j) * right(j), in place.
///
/// \param exec the instance that does the work
/// \param[in] left a factor for each row, or std::nullopt
/// \param[in,out] A the matrix, whose values share no memory with the factors
/// \param[in] right a factor for each column, or std::nullopt
template <ExecutionSpace Exec, ScaleFactors Left, SparseMatrix Matrix, ScaleFactors Right>
void scale(const Exec& exec, const Left& left, const Matrix& A, const Right& right) {
  using Scalar = detail::ScalarOf<Matrix>;
  static_assert(detail::is_writable<decltype(detail::parts_of(A).values)>,
                "quintet: an output cannot be a View of const");
  detail::EntrywiseFor<Exec, Matrix>::scale(exec, detail::canonical_factors<Exec, Scalar>(left),
                                            detail::canonical_matrix<Exec>(A),
                                            detail::canonical_factors<Exec, Scalar>(right));
}

/// Some of A's entries, as a new matrix with sorted rows. Repeated entries are added up first, so
/// with default options this sorts a matrix. A NaN passes any threshold.
///
/// \param exec the instance that does the work
/// \param[in] A the matrix
/// \param options which entries are kept, and where temporaries come from
/// \return a matrix of A's kind
template <ExecutionSpace Exec, SparseMatrix Matrix>
detail::ResultOf<Matrix> filter(const Exec& exec, const Matrix& A,
                                const FilterOptions& options = {}) {
  const auto a = detail::canonical_matrix<Exec>(A);
  return detail::new_matrix<detail::ResultOf<Matrix>>(
      exec, "quintet::filter::result", a.pattern.rows, a.pattern.cols, [&](const auto& result_for) {
        detail::EntrywiseFor<Exec, Matrix>::filter(exec, a, result_for, options);
      });
}

}  // namespace quintet
