// Whether two arrays share memory. Interleaved ones, such as two columns of a row-major block of
// vectors, do not.
#pragma once

#include <cstdint>
#include <quintet/detail/arrays.hpp>

namespace quintet::detail {

/// Where an array lies in memory, in bytes.
struct Footprint {
  Index start;
  Index element;
  Index rows;
  Index cols;
  Index row_stride;
  Index col_stride;
};

template <class T>
Footprint footprint(const DenseArray<T>& array) {
  constexpr Index element = sizeof(T);
  return {static_cast<Index>(reinterpret_cast<std::uintptr_t>(array.data)),
          element,
          array.rows,
          array.cols,
          array.row_stride * element,
          array.col_stride * element};
}

template <class T>
Footprint footprint(const T* data, Index count) {
  return footprint(DenseArray<const T>{data, count, 1, 1, 0});
}

bool overlap(const Footprint& a, const Footprint& b);

/// Whether two of an array's own elements coincide, as a stride of zero makes them.
bool overlaps_itself(const Footprint& array);

template <class Ordinal, class Offset>
bool overlap(const Footprint& array, const CsrPattern<Ordinal, Offset>& A) {
  return overlap(array, footprint(A.columns, A.entries)) ||
         overlap(array, footprint(A.offsets, A.rows == 0 ? 0 : A.rows + 1));
}

template <class Scalar, class Ordinal, class Offset>
bool overlap(const Footprint& array, const CsrArrays<Scalar, Ordinal, Offset>& A) {
  const Index values = A.values == nullptr ? 0 : A.pattern.entries;
  return overlap(array, footprint(A.values, values)) || overlap(array, A.pattern);
}

template <class Scalar, class Ordinal, class Offset>
bool overlap(const Footprint& array, const BlockArrays<Scalar, Ordinal, Offset>& A) {
  const Index values = A.values == nullptr ? 0 : A.pattern.entries * A.size * A.size;
  return overlap(array, footprint(A.values, values)) || overlap(array, A.pattern);
}

}  // namespace quintet::detail
