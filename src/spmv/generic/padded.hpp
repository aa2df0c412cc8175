// ELL and sliced ELL: a thread to a row.
#pragma once

#include "backends/common/spmv/layouts.hpp"
#include "backends/common/spmv/sliced_layout.hpp"
#include "backends/common/spmv/vectors.hpp"
#include "core/parallel.hpp"

namespace quintet::detail::spmv::generic {

template <int Count, class Scalar, class ColumnAt>
KOKKOS_INLINE_FUNCTION Pack<Scalar, Count> padded_sums(const ColumnAt& column_at,
                                                       const Scalar* values, Index pitch,
                                                       Index width,
                                                       const DenseArray<const Scalar>& x) {
  Pack<Scalar, Count> sums;
  for (Index slot = 0; slot < width; ++slot) {
    const auto col = column_at(slot);
    // Padding adds 0 * 0, which keeps the load of the value from waiting for the column.
    sums.add_product(values[slot * pitch],
                     col == no_column ? Pack<Scalar, Count>{} : gather<Count>(x, col));
  }
  return sums;
}

template <int Count, class Scalar, class Ordinal>
KOKKOS_INLINE_FUNCTION void multiply_row(const EllLayout<Scalar, Ordinal>& A, Index row,
                                         const Operands<Scalar>& io) {
  const auto place = A.pattern.locate(row);
  const Index pitch = A.pattern.pitch;
  const auto column_at = [&](Index slot) { return A.pattern.columns[place.start + slot * pitch]; };
  store(io, row, padded_sums<Count>(column_at, A.values + place.start, pitch, place.width, io.x));
}

template <int Count, class Scalar, class Ordinal>
KOKKOS_INLINE_FUNCTION void multiply_row(const SlicedLayout<Scalar, Ordinal>& A, Index position,
                                         const Operands<Scalar>& io) {
  const SlicedRow at = A.pattern.locate(position);
  const Scalar* values = A.values + at.first_value();
  with_columns<Ordinal>(at, [&](const auto& column_at) {
    store(io, at.row, padded_sums<Count>(column_at, values, slice_rows, at.slice.width, io.x));
  });
}

template <int Count, class Exec, class Layout, class Scalar>
void multiply_rows(const Exec& exec, const Layout& A, const Operands<Scalar>& io) {
  for_each(
      exec, Layout::label, A.pattern.rows,
      KOKKOS_LAMBDA(Index row) { multiply_row<Count>(A, row, io); });
}

template <class Exec, class Scalar, class Ordinal>
void multiply(const Exec& exec, const EllLayout<Scalar, Ordinal>& A, const Operands<Scalar>& io) {
  io.y.cols == 1 ? multiply_rows<1>(exec, A, io) : multiply_rows<vectors_per_pass>(exec, A, io);
}

template <class Exec, class Scalar, class Ordinal>
void multiply(const Exec& exec, const SlicedLayout<Scalar, Ordinal>& A,
              const Operands<Scalar>& io) {
  io.y.cols == 1 ? multiply_rows<1>(exec, A, io) : multiply_rows<vectors_per_pass>(exec, A, io);
}

}  // namespace quintet::detail::spmv::generic
