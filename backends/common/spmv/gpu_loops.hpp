// The inner loops of the GPU kernels, generic and tuned: those in which threads own rows, and then
// the loads of those in which threads own entries.
#pragma once

#include "backends/common/spmv/layouts.hpp"
#include "backends/common/spmv/sliced_layout.hpp"
#include "backends/common/spmv/structure_checks.hpp"
#include "backends/common/spmv/vectors.hpp"

namespace quintet::detail::spmv {

/// Adds `count` slots, at most `Unroll`, from `first` on. Memory latency is what limits a thread,
/// so it issues all its loads of the matrix, then all its loads of x, and only then uses any of
/// them.
template <int Unroll, class Loads, int Count, class Stored, class Scalar, class ColumnAt>
QUINTET_FUNCTION void add_slots(Pack<Scalar, Count>& sums, const ColumnAt& column_at,
                                const Stored* values, Index pitch, Index first, int count,
                                const DenseArray<const Scalar>& x) {
  decltype(column_at(0)) columns[Unroll];
  Stored entries[Unroll];
  QUINTET_UNROLL
  for (int u = 0; u < Unroll; ++u) {
    columns[u] = u < count ? column_at(first + u) : no_column;
    entries[u] = u < count ? Loads::once(values + (first + u) * pitch) : Stored(0);
  }
  Pack<Scalar, Count> gathered[Unroll];
  QUINTET_UNROLL
  for (int u = 0; u < Unroll; ++u) {
    if (columns[u] != no_column) gathered[u] = gather<Count, Loads>(x, columns[u]);
  }
  // Padding adds 0 * 0.
  QUINTET_UNROLL
  for (int u = 0; u < Unroll; ++u) sums.add_product(entries[u], gathered[u]);
}

/// Sums values[slot * pitch] * x[column_at(slot)] over slot < width, skipping padding. Each round
/// waits for memory once, and the last takes up to `LastRound` slots.
template <int Count, class Loads, int LastRound = entries_in_flight - 1, class Stored, class Scalar,
          class Size, class ColumnAt>
QUINTET_FUNCTION Pack<Scalar, Count> row_sums(const ColumnAt& column_at, const Stored* values,
                                              Index pitch, Size width,
                                              const DenseArray<const Scalar>& x) {
  Pack<Scalar, Count> sums;
  Size first = 0;
  QUINTET_KEEP_LOOP
  for (; width - first > LastRound; first += entries_in_flight) {
    add_slots<entries_in_flight, Loads>(sums, column_at, values, pitch, first, entries_in_flight,
                                        x);
  }
  if (first < width) {
    add_slots<LastRound, Loads>(sums, column_at, values, pitch, first,
                                static_cast<int>(width - first), x);
  }
  return sums;
}

/// One lane's part of a CSR row that 2^lane_bits lanes share.
template <int Count, class Stored, class Scalar, class Ordinal, class Offset>
QUINTET_FUNCTION Pack<Scalar, Count> csr_lane_sums(const CsrArrays<Stored, Ordinal, Offset>& A,
                                                   Index row, int lane, int lane_bits,
                                                   const Operands<Scalar>& io) {
  const Index begin = A.pattern.offsets[row];
  const Index end = A.pattern.offsets[row + 1];
  if (starts_wrong(A.pattern, io.checks) || !is_span_within(begin, end, io.checks)) {
    return Pack<Scalar, Count>::all(refuse_offsets<Scalar>(A.pattern, row, io.checks));
  }
  const int lanes = 1 << lane_bits;
  const Index first = begin + lane;
  const auto steps = static_cast<Offset>((end - first + lanes - 1) >> lane_bits);
  const Ordinal* columns = A.pattern.columns + first;
  ColumnClamp<Ordinal> clamp(io.x.rows);
  const auto column_at = [&](Index step) { return clamp(columns[step * lanes]); };
  const auto sums = row_sums<Count, PlainLoads>(column_at, A.values + first, lanes, steps, io.x);
  if (!clamp.has_clamped()) return sums;
  return Pack<Scalar, Count>::all(clamp.template refuse<Scalar>(io.checks));
}

// A thread to a row of a padded format. Threads past the last row do nothing.

template <int Count, class Loads, class Stored, class Scalar, class Ordinal>
QUINTET_FUNCTION void multiply_row(const EllLayout<Stored, Ordinal>& A, Index row,
                                   const Operands<Scalar>& io) {
  if (row >= A.pattern.rows) return;
  const auto at = A.pattern.locate(row);
  const Index pitch = A.pattern.pitch;
  const Ordinal* columns = A.pattern.columns + at.start;
  const auto column_at = [&](Index slot) { return Loads::once(columns + slot * pitch); };
  store(io, row, row_sums<Count, Loads>(column_at, A.values + at.start, pitch, at.width, io.x));
}

template <int Count, class Loads, class Stored, class Scalar, class Ordinal>
QUINTET_FUNCTION void multiply_row(const SlicedLayout<Stored, Ordinal>& A, Index position,
                                   const Operands<Scalar>& io) {
  if (position >= A.pattern.rows) return;
  const SlicedRow at = A.pattern.locate(position);
  const Stored* values = A.values + at.first_value();
  // One vector leaves the registers for a longer last round, which spares short rows a whole one.
  constexpr int last_round = Count == 1 ? entries_in_flight + 1 : entries_in_flight - 1;
  Pack<Scalar, Count> sums;
  with_columns<Ordinal, Loads>(at, [&](const auto& column_at) {
    sums = row_sums<Count, Loads, last_round>(column_at, values, slice_rows, at.slice.width, io.x);
  });
  store(io, at.row, sums);
}

/// products[u] = values[i] * x[columns[i]] for i = first + u * stride, or zero from `count` on.
/// All the columns are requested before any of x, so that the gathers overlap.
template <class Loads, class Stored, class Scalar, class Ordinal>
QUINTET_FUNCTION void load_products(Scalar (&products)[entries_in_flight], const Ordinal* columns,
                                    const Stored* values, int first, int stride, int count,
                                    const Operands<Scalar>& io) {
  Ordinal loaded[entries_in_flight];
  QUINTET_UNROLL
  for (int u = 0; u < entries_in_flight; ++u) {
    const int i = first + u * stride;
    loaded[u] = i < count ? Loads::once(columns + i) : 0;
    products[u] = i < count ? static_cast<Scalar>(Loads::once(values + i)) : Scalar(0);
  }
  ColumnClamp<Ordinal> clamp(io.x.rows);
  Pack<Scalar, 1> gathered[entries_in_flight];
  QUINTET_UNROLL
  for (int u = 0; u < entries_in_flight; ++u) {
    const Ordinal column = clamp(loaded[u]);
    if (first + u * stride < count) gathered[u] = gather<1, Loads>(io.x, column);
  }
  QUINTET_UNROLL
  for (int u = 0; u < entries_in_flight; ++u) products[u] = products[u] * gathered[u].of[0];
  if (!clamp.has_clamped()) return;
  const auto refused = clamp.template refuse<Scalar>(io.checks);
  QUINTET_UNROLL
  for (int u = 0; u < entries_in_flight; ++u) {
    if (clamp(loaded[u]) != loaded[u]) products[u] = refused;
  }
}

}  // namespace quintet::detail::spmv
