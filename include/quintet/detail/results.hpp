// Matrices that a call returns or writes.
#pragma once

#include <functional>
#include <optional>
#include <quintet/detail/transfer.hpp>
#include <quintet/matrix.hpp>
#include <string>

namespace quintet::detail {

/// A matrix of the same kind and memory that owns its arrays and may be written.
template <class Matrix, class Offset>
struct Owning {
  using Values = std::remove_cvref_t<decltype(std::declval<PartsOf<Matrix>>().values)>;
  using type =
      CsrMatrix<ScalarOf<Matrix>, typename Values::memory_space, OrdinalOf<Matrix>, Offset>;
};

template <template <class, class, class, class, class> class Crs, class Scalar, class Ordinal,
          class Device, class Traits, class Size, class Offset>
struct Owning<Crs<Scalar, Ordinal, Device, Traits, Size>, Offset> {
  using type = Crs<std::remove_const_t<Scalar>, std::remove_const_t<Ordinal>, Device, void, Offset>;
};

/// An `Offset` of void stands for the matrix's own.
template <class Matrix, class Offset = void>
using ResultOf =
    typename Owning<Matrix,
                    std::conditional_t<std::is_void_v<Offset>, OffsetOf<Matrix>, Offset>>::type;

/// Uninitialised. The arrays' labels start with `label`.
template <class Result, class Exec>
Result allocate_matrix(const Exec& exec, const std::string& label, Index rows, Index cols,
                       Index entries) {
  using Ordinal = OrdinalOf<Result>;
  require_indexable<Ordinal, OffsetOf<Result>>(rows, cols, entries);
  const auto allocate = [&]<class View>(const View& /*like*/, const char* part, Index count) {
    return allocate_view<typename View::non_const_type>(exec, label + part, count);
  };
  const Result empty;
  const auto like = parts_of(empty);
  const auto offsets = allocate(like.offsets, "_offsets", rows + 1);
  const auto columns = allocate(like.columns, "_columns", entries);
  const auto values = allocate(like.values, "_values", entries);
  if constexpr (QuintetCsr<Result>) {
    return Result(cols, offsets, columns, values);
  } else {
    return Result(label, static_cast<Ordinal>(rows), static_cast<Ordinal>(cols),
                  static_cast<OffsetOf<Result>>(entries), values, offsets, columns);
  }
}

template <class View>
inline constexpr bool is_writable =
    !std::is_const_v<typename std::remove_cvref_t<View>::value_type>;

template <class Exec, class Scalar, class Ordinal, bool WritesPattern, class Matrix>
ResultArrays<Scalar, CanonicalIndex<Ordinal>> canonical_result(const Matrix& C) {
  using Offset = OffsetOf<Matrix>;
  const auto parts = parts_of(C);
  static_assert(std::is_same_v<ScalarOf<Matrix>, Scalar> && is_index<Offset> &&
                    sizeof(OrdinalOf<Matrix>) == sizeof(Ordinal),
                "quintet: a result must have its inputs' scalar type and size of columns");
  // Kokkos Kernels shows every matrix's row offsets as const.
  static_assert(
      is_writable<decltype(parts.values)> &&
          (!WritesPattern || (is_writable<decltype(parts.columns)> &&
                              (is_writable<decltype(parts.offsets)> || !QuintetCsr<Matrix>))),
      "quintet: an output cannot be a View of const");
  static_assert(require_reachable<Exec, std::remove_cvref_t<decltype(parts.values)>>());
  require_csr_shape(parts);
  const auto offsets = static_cast<Index>(parts.offsets.extent(0));
  const auto entries = static_cast<Index>(parts.values.extent(0));
  require_indexable<Ordinal, Offset>(offsets - 1, parts.cols, entries);
  return {offsets == 0 ? 0 : offsets - 1,
          parts.cols,
          entries,
          {offsets == 0 ? nullptr : const_cast<Offset*>(parts.offsets.data()), sizeof(Offset) == 8},
          reinterpret_cast<CanonicalIndex<Ordinal>*>(
              const_cast<OrdinalOf<Matrix>*>(parts.columns.data())),
          parts.values.data()};
}

/// Allocates a result of that many entries.
template <class Scalar, class Ordinal>
using ResultFor = std::function<ResultArrays<Scalar, Ordinal>(Index)>;

/// Returns allocate(entries), which write(result_for) asks for by one call of result_for, and
/// fills.
template <class Exec, class Scalar, class Ordinal, class Allocate, class Write>
auto written_matrix(Allocate&& allocate, const Write& write) {
  std::optional<std::remove_cvref_t<std::invoke_result_t<Allocate, std::int64_t>>> result;
  write(ResultFor<Scalar, CanonicalIndex<Ordinal>>([&](Index entries) {
    return canonical_result<Exec, Scalar, Ordinal, true>(
        result.emplace(std::invoke(std::forward<Allocate>(allocate), entries)));
  }));
  return *std::move(result);  // NOLINT(bugprone-unchecked-optional-access): `write` has set it
}

/// The same for a new matrix.
template <class Result, class Exec, class Write>
Result new_matrix(const Exec& exec, const char* label, Index rows, Index cols, const Write& write) {
  return written_matrix<Exec, ScalarOf<Result>, OrdinalOf<Result>>(
      [&](Index entries) { return allocate_matrix<Result>(exec, label, rows, cols, entries); },
      write);
}

/// The second operand of a product or a sum.
template <class Exec, class Arrays, class Matrix>
Arrays operand_like(const Matrix& operand) {
  static_assert(std::is_same_v<decltype(canonical_matrix<Exec>(operand)), Arrays>,
                "quintet: the matrices must have the same scalar type and index sizes as each "
                "other, and as their plan");
  return canonical_matrix<Exec>(operand);
}

}  // namespace quintet::detail
