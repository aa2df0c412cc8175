// The canonical operands of SpMSpV and BFS, free of Kokkos like those of arrays.hpp.
#pragma once

#include <quintet/detail/arrays.hpp>

namespace quintet::detail {

template <class Scalar, class Ordinal>
struct SparseArray {
  Index length = 0;
  Index size = 0;  // of an output, its capacity
  Ordinal* indices = nullptr;
  Scalar* values = nullptr;
};

/// Integers whose width is known only at run time. With `element_bytes` 0 there is no mask.
struct MaskArray {
  const void* data = nullptr;
  Index rows = 0;
  Index stride = 0;
  int element_bytes = 0;
  bool is_complement = false;
};

/// The vectors of y = A * x.
template <class Scalar, class Ordinal>
struct SparseOperands {
  SparseArray<const Scalar, const Ordinal> x;
  SparseArray<Scalar, Ordinal> y;
  MaskArray mask;
  Index* y_size = nullptr;  // on the host, unless the product is enqueued
  // The rest are for a product that is enqueued.
  bool is_enqueued = false;
  const Index* x_size = nullptr;   // on the device, if x.size is only its capacity
  DenseArray<Scalar> totals = {};  // with no column unless it accumulates
};

// What a product leaves in place of y's size if it writes nothing to y.

/// x's indices do not rise strictly within range.
inline constexpr Index unsorted = -1;
/// Less the entries that y would need room for.
inline constexpr Index no_room = -2;

/// A matrix of which only the pattern counts.
template <class Ordinal, class Offset>
struct GraphArrays {
  CsrPattern<Ordinal, Offset> pattern;
};

/// `source`, unless `listed` has a column.
template <class Ordinal>
struct Sources {
  Index source = 0;
  DenseArray<const Ordinal> listed = {};
};

template <class Ordinal>
struct SearchOperands {
  Sources<Ordinal> sources;
  DenseArray<Ordinal> levels;
  DenseArray<Ordinal> parents;  // with no column where they are not wanted
  Index* reached = nullptr;     // on the host, as is the next
  Index* level_count = nullptr;
  bool is_each = false;  // source has a search, and a column of `levels`, to itself
};

}  // namespace quintet::detail
