// ELL and sliced ELL: a thread to a row on a GPU, and to a slice on a CPU.
#pragma once

#include <bit>

#include "backends/common/spmv/row_sums.hpp"
#include "primitives/load_balance.hpp"
#include "primitives/parallel.hpp"
#include "spmv/generic/host_loops.hpp"

namespace quintet::detail::spmv::generic {

template <int Count, class Exec, class Layout, class Scalar>
void multiply_rows(const Exec& exec, const Layout& A, const Operands<Scalar>& io) {
  for_each(
      exec, Layout::label, A.pattern.rows,
      KOKKOS_LAMBDA(Index row) { multiply_row<Count, PlainLoads>(A, row, io); });
}

/// A whole slice with shared columns, slot by slot, so that its values are read in order.
template <class Scalar, class Ordinal, class Reader>
void multiply_shared_slice(const SlicedLayout<Scalar, Ordinal>& A, Index first, const Reader& x,
                           const Operands<Scalar>& io) {
  const SlicedRow at = A.pattern.locate(first);
  const auto* slots = SharedColumns<Ordinal, PlainLoads>(at).slots;
  // Then a slot's columns are consecutive too, and the compiler loads x in vectors.
  const bool is_consecutive = A.pattern.order == nullptr && at.block == 1;
  Index diagonals[slice_rows];
  for (int i = 0; i < slice_rows; ++i)
    diagonals[i] = block_start<Ordinal>(A.pattern.row_at(first + i), at.block);

  decltype(x(0)) sums[slice_rows];
  const Scalar* values = A.values + at.first_value();
  for (int slot = 0; slot < at.slice.width; ++slot, values += slice_rows) {
    const Index offset = slots[slot].offset;
    // The rows that have the slot come in a few long runs: a grid's edges break them.
    for (std::uint64_t lanes = slots[slot].lanes; lanes != 0;) {
      const int begin = std::countr_zero(lanes);
      const int end = begin + std::countr_one(lanes >> begin);
      lanes = lanes >> end << end;
      if (is_consecutive) {
        for (Index i = begin; i < end; ++i) sums[i].add_product(values[i], x(first + offset + i));
      } else {
        for (Index i = begin; i < end; ++i)
          sums[i].add_product(values[i], x(diagonals[i] + offset));
      }
    }
  }
  for (int i = 0; i < slice_rows; ++i) store(io, A.pattern.row_at(first + i), sums[i]);
}

/// Marked for the device only because with_columns is.
template <class Scalar, class Ordinal, class Reader>
KOKKOS_INLINE_FUNCTION void multiply_own_columns(const SlicedLayout<Scalar, Ordinal>& A,
                                                 Index position, const Reader& x,
                                                 const Operands<Scalar>& io) {
  const SlicedRow at = A.pattern.locate(position);
  const Scalar* values = A.values + at.first_value();
  decltype(x(0)) sums;
  with_columns<Ordinal>(at, [&](const auto& column_at) {
    for (Index slot = 0; slot < at.slice.width; ++slot) {
      const Ordinal col = column_at(slot);
      if (col != no_column) sums.add_product(values[slot * slice_rows], x(col));
    }
  });
  store(io, at.row, sums);
}

template <class Scalar, class Ordinal, class Reader>
void multiply_slice(const SlicedLayout<Scalar, Ordinal>& A, Index slice, const Reader& x,
                    const Operands<Scalar>& io) {
  const Index first = slice * slice_rows;
  const Index end = min(first + slice_rows, A.pattern.rows);
  if (A.pattern.slices[slice].code == ColumnCode::shared && end - first == slice_rows) {
    return multiply_shared_slice(A, first, x, io);
  }
  for (Index position = first; position < end; ++position) {
    multiply_own_columns(A, position, x, io);
  }
}

template <class Exec, class Scalar, class Ordinal, class Reader>
void slices_by_threads(const Exec& exec, const SlicedLayout<Scalar, Ordinal>& A, const Reader& x,
                       const Operands<Scalar>& io) {
  const Index count = ceil_div(A.pattern.rows, slice_rows);
  const auto work_before = [slices = A.pattern.slices](Index s) {
    return slices[s].first_slot + s;
  };
  const Index total = work_before(count - 1) + A.pattern.slices[count - 1].width + 1;
  for_each_balanced(
      exec, A.label, A.pattern.slices, count, total, work_before, [=](Index first, Index end) {
        const Operands<Scalar> own = io;  // a local copy, which stores to y cannot alias
        for (Index slice = first; slice < end; ++slice) multiply_slice(A, slice, x, own);
      });
}

template <class Exec, class Scalar, class Ordinal>
void multiply(const Exec& exec, const EllLayout<Scalar, Ordinal>& A, const Operands<Scalar>& io) {
  io.y.cols == 1 ? multiply_rows<1>(exec, A, io) : multiply_rows<vectors_per_pass>(exec, A, io);
}

template <class Exec, class Scalar, class Ordinal>
void multiply(const Exec& exec, const SlicedLayout<Scalar, Ordinal>& A,
              const Operands<Scalar>& io) {
  if constexpr (is_host<Exec>) {
    with_reader<vectors_per_pass>(io.x, [&](const auto& x) { slices_by_threads(exec, A, x, io); });
  } else {
    io.y.cols == 1 ? multiply_rows<1>(exec, A, io) : multiply_rows<vectors_per_pass>(exec, A, io);
  }
}

}  // namespace quintet::detail::spmv::generic
