// Reduces the caller's matrices and Views to the canonical operands.
#pragma once

#include <Kokkos_Core.hpp>
#include <limits>
#include <quintet/detail/arrays.hpp>
#include <quintet/detail/compiled_types.hpp>
#include <quintet/error.hpp>
#include <type_traits>

namespace quintet::detail {

template <class View>
inline constexpr int rank_of = static_cast<int>(View::rank);

template <class Matrix>
concept QuintetCsr = requires(const Matrix& A) {
  A.row_offsets().data();
  A.columns().data();
  A.values().data();
  A.cols();
};

template <class Matrix>
concept QuintetGraph = !QuintetCsr<Matrix> && requires(const Matrix& A) {
  A.row_offsets().data();
  A.columns().data();
  A.cols();
};

template <class Matrix>
concept Blocked = requires(const Matrix& A) {
  A.blockDim();
};

// Recognised by its members, so that neither side needs the other's headers.
template <class Matrix>
concept KokkosKernelsCrs = !Blocked<Matrix> && requires(const Matrix& A) {
  A.graph.row_map.data();
  A.graph.entries.data();
  A.values.data();
  A.numCols();
};

template <class Matrix>
concept QuintetBsr = requires(const Matrix& A) {
  A.block_offsets().data();
  A.block_columns().data();
  A.block_size();
};

// Not the older BlockCrsMatrix, which stores its values in another order.
template <class Matrix>
concept KokkosKernelsBsr =
    Blocked<Matrix> && std::is_same_v<typename Matrix::block_layout_type, Kokkos::LayoutRight>;

template <class Matrix>
concept AnyBsr = QuintetBsr<Matrix> || KokkosKernelsBsr<Matrix>;

template <class Matrix>
int block_size_of([[maybe_unused]] const Matrix& A) {
  if constexpr (QuintetBsr<Matrix>) {
    return A.block_size();
  } else if constexpr (Blocked<Matrix>) {
    return static_cast<int>(A.blockDim());
  } else {
    return 1;
  }
}

template <class OffsetView, class ColumnView, class ValueView>
struct CsrParts {
  using Offset = typename OffsetView::non_const_value_type;
  using Ordinal = typename ColumnView::non_const_value_type;
  using Scalar = typename ValueView::non_const_value_type;

  const OffsetView& offsets;
  const ColumnView& columns;
  const ValueView& values;
  Index cols;
};

template <class OffsetView, class ColumnView, class ValueView>
CsrParts<OffsetView, ColumnView, ValueView> make_parts(const OffsetView& offsets,
                                                       const ColumnView& columns,
                                                       const ValueView& values, Index cols) {
  return {offsets, columns, values, cols};
}

template <QuintetCsr Matrix>
auto parts_of(const Matrix& A) {
  return make_parts(A.row_offsets(), A.columns(), A.values(), A.cols());
}

/// Its columns stand in for the values, which nothing reads.
template <QuintetGraph Matrix>
auto parts_of(const Matrix& A) {
  return make_parts(A.row_offsets(), A.columns(), A.columns(), A.cols());
}

template <QuintetBsr Matrix>
auto parts_of(const Matrix& A) {
  return make_parts(A.block_offsets(), A.block_columns(), A.values(), A.block_cols());
}

template <class Matrix>
requires KokkosKernelsCrs<Matrix> || KokkosKernelsBsr<Matrix>
auto parts_of(const Matrix& A) {
  return make_parts(A.graph.row_map, A.graph.entries, A.values, static_cast<Index>(A.numCols()));
}

template <class Matrix>
using PartsOf = decltype(parts_of(std::declval<const Matrix&>()));
template <class Matrix>
using ScalarOf = typename PartsOf<Matrix>::Scalar;
template <class Matrix>
using OrdinalOf = typename PartsOf<Matrix>::Ordinal;
template <class Matrix>
using OffsetOf = typename PartsOf<Matrix>::Offset;

template <class Ordinal, class Offset>
void require_indexable(Index rows, Index cols, Index entries) {
  constexpr Index most_rows = std::numeric_limits<CanonicalIndex<Ordinal>>::max();
  constexpr Index most_entries = std::numeric_limits<CanonicalIndex<Offset>>::max();
  if (rows > most_rows || cols > most_rows) {
    throw OverflowError("a ", rows, " x ", cols, " matrix is past the ", most_rows,
                        " that its column type can index: use std::int64_t columns");
  }
  if (entries > most_entries) {
    throw OverflowError("the matrix has ", entries, " entries, past the ", most_entries,
                        " that its offset type can count: use std::int64_t row offsets");
  }
}

/// The checks that need no look at the arrays' contents.
template <class Parts>
void require_csr_shape(const Parts& parts, int block_size = 1) {
  constexpr int largest_block = 1 << 12;
  const auto& [offsets, columns, values, cols] = parts;
  if (cols < 0) throw ShapeError("a matrix cannot have ", cols, " columns");
  if (block_size < 1 || block_size > largest_block) {
    throw ShapeError("the block size is ", block_size, ", but must be from 1 to ", largest_block);
  }
  if (columns.extent(0) * block_size * block_size != values.extent(0)) {
    throw ShapeError(
        "the matrix has ", columns.extent(0), " column indices but ", values.extent(0), " values",
        block_size > 1 ? concat(", with blocks of ", block_size, " x ", block_size) : "");
  }
  const auto strided = [](const auto& view) { return view.extent(0) > 1 && view.stride(0) != 1; };
  if (strided(offsets) || strided(columns) || strided(values)) {
    throw ShapeError("CSR arrays must be contiguous, but their strides are ", offsets.stride(0),
                     ", ", columns.stride(0), " and ", values.stride(0));
  }
}

/// The matrix's values may be of any type.
template <class Exec, class Matrix>
auto canonical_pattern(const Matrix& A) {
  using Ordinal = CanonicalIndex<OrdinalOf<Matrix>>;
  using Offset = CanonicalIndex<OffsetOf<Matrix>>;
  const auto parts = parts_of(A);
  static_assert(require_compiled_pattern<Exec, OrdinalOf<Matrix>, OffsetOf<Matrix>>());
  static_assert(require_reachable<Exec, std::remove_cvref_t<decltype(parts.values)>>());
  require_csr_shape(parts, block_size_of(A));

  CsrPattern<Ordinal, Offset> pattern;
  pattern.rows = parts.offsets.extent(0) == 0 ? 0 : static_cast<Index>(parts.offsets.extent(0)) - 1;
  pattern.cols = parts.cols;
  pattern.entries = static_cast<Index>(parts.columns.extent(0));
  require_indexable<Ordinal, Offset>(pattern.rows, pattern.cols, pattern.entries);
  pattern.offsets = reinterpret_cast<const Offset*>(parts.offsets.data());
  pattern.columns = reinterpret_cast<const Ordinal*>(parts.columns.data());
  return pattern;
}

template <class Scalar, class Ordinal, class Offset>
using CanonicalArrays = CsrArrays<Scalar, CanonicalIndex<Ordinal>, CanonicalIndex<Offset>>;

template <class Exec, class Matrix>
auto canonical_matrix(const Matrix& A) {
  static_assert(require_compiled<Exec, ScalarOf<Matrix>, OrdinalOf<Matrix>, OffsetOf<Matrix>>());
  const auto parts = parts_of(A);
  if (parts.values.data() == nullptr && parts.values.extent(0) > 0) {
    throw ArgumentError("the matrix has ", parts.values.extent(0), " values, but a null array");
  }
  return CanonicalArrays<ScalarOf<Matrix>, OrdinalOf<Matrix>, OffsetOf<Matrix>>{
      canonical_pattern<Exec>(A), parts.values.data()};
}

/// A matrix in CSR has blocks of size 1.
template <class Exec, class Matrix>
auto canonical_blocks(const Matrix& A) {
  return BlockArrays<ScalarOf<Matrix>, CanonicalIndex<OrdinalOf<Matrix>>,
                     CanonicalIndex<OffsetOf<Matrix>>>{canonical_matrix<Exec>(A), block_size_of(A)};
}

template <class Arrays>
concept TakesBlocks = requires(const Arrays& A) {
  A.size;
};

/// A graph's values are null.
template <class Exec, class Arrays, QuintetGraph Matrix>
Arrays matrix_for_plan(const Matrix& A) {
  Arrays arrays;
  arrays.pattern = canonical_pattern<Exec>(A);
  return arrays;
}

template <class Exec, class Arrays, class Matrix>
Arrays matrix_for_plan(const Matrix& A) {
  static_assert(std::is_base_of_v<decltype(canonical_matrix<Exec>(A)), Arrays>,
                "quintet: the matrix must have the plan's scalar type and index sizes");
  if constexpr (TakesBlocks<Arrays>) {
    return canonical_blocks<Exec>(A);
  } else {
    return canonical_matrix<Exec>(A);
  }
}

/// `Element` is the matrix's scalar type, const for an input.
template <class Exec, class Element, class View>
DenseArray<Element> canonical_dense(const View& view) {
  static_assert(rank_of<View> == 1 || rank_of<View> == 2,
                "quintet: vectors must be Views of rank 1 or 2");
  static_assert(std::is_same_v<typename View::non_const_value_type, std::remove_const_t<Element>>,
                "quintet: the matrix and the vectors must have the same scalar type");
  static_assert(std::is_const_v<Element> || !std::is_const_v<typename View::value_type>,
                "quintet: an output cannot be a View of const");
  static_assert(require_reachable<Exec, View>());

  DenseArray<Element> array{view.data(), static_cast<Index>(view.extent(0)), 1,
                            static_cast<Index>(view.stride(0)), 0};
  if constexpr (rank_of<View> == 2) {
    array.cols = static_cast<Index>(view.extent(1));
    array.col_stride = static_cast<Index>(view.stride(1));
  }
  return array;
}

template <class Exec, class Scalar, class X, class Y>
Operands<Scalar> canonical_operands(const Scalar& alpha, const X& x, const Scalar& beta,
                                    const Y& y) {
  return {alpha, canonical_dense<Exec, const Scalar>(x), beta, canonical_dense<Exec, Scalar>(y)};
}

template <class Exec, class Scalar, class B, class X>
System<Scalar> canonical_system(const B& b, const X& x) {
  return {canonical_dense<Exec, const Scalar>(b), canonical_dense<Exec, Scalar>(x)};
}

}  // namespace quintet::detail
