// The inner loops of the GPU kernels, generic and tuned: those in which threads own rows, and then
// the loads of those in which threads own entries.
#pragma once

#include "backends/common/spmv/layouts.hpp"
#include "backends/common/spmv/sliced_values.hpp"
#include "backends/common/spmv/structure_checks.hpp"
#include "backends/common/spmv/vectors.hpp"

namespace quintet::detail::spmv {

/// CUDA's assembler otherwise uses the first of several loads before it has issued the last, and so
/// waits for memory twice. It moves no load past this event, which only a profiler can see.
QUINTET_FUNCTION void end_of_loads() {
#ifdef __CUDA_ARCH__
  asm volatile("pmevent 0;" ::: "memory");
#endif
}

/// Adds `count` slots, at most `Unroll`, from `first` on. Memory latency is what limits a thread,
/// so it issues all its loads of the matrix, then all its loads of x, and only then uses any of
/// them. `InOrder` holds the compiler to that, at the price of registers.
template <int Unroll, class Loads, bool InOrder = false, int Count, class Scalar, class ColumnAt,
          class ValueAt>
QUINTET_FUNCTION void add_slots(Pack<Scalar, Count>& sums, const ColumnAt& column_at,
                                const ValueAt& value_at, Index first, int count,
                                const DenseArray<const Scalar>& x) {
  using Stored = decltype(value_at(0, 0));
  decltype(column_at(0)) columns[Unroll];
  Stored entries[Unroll];
  QUINTET_UNROLL
  for (int u = 0; u < Unroll; ++u) {
    columns[u] = u < count ? column_at(first + u) : no_column;
    entries[u] = u < count ? value_at(first + u, columns[u]) : Stored(0);
  }
  if constexpr (InOrder) end_of_loads();
  Pack<Scalar, Count> gathered[Unroll];
  QUINTET_UNROLL
  for (int u = 0; u < Unroll; ++u) {
    if (columns[u] != no_column) gathered[u] = gather<Count, Loads>(x, columns[u]);
  }
  if constexpr (InOrder) end_of_loads();
  // Padding adds a finite number times 0.
  QUINTET_UNROLL
  for (int u = 0; u < Unroll; ++u) sums.add_product(entries[u], gathered[u]);
}

/// Sums value_at(slot, column) * x[column], for column = column_at(slot), over slot < width,
/// skipping padding. Each round waits for memory once, and the last takes up to `LastRound` slots.
template <int Count, class Loads, int LastRound = entries_in_flight - 1, bool InOrder = false,
          class Scalar, class Size, class ColumnAt, class ValueAt>
QUINTET_FUNCTION Pack<Scalar, Count> row_sums(const ColumnAt& column_at, const ValueAt& value_at,
                                              Size width, const DenseArray<const Scalar>& x) {
  Pack<Scalar, Count> sums;
  Size first = 0;
  QUINTET_KEEP_LOOP
  for (; width - first > LastRound; first += entries_in_flight) {
    add_slots<entries_in_flight, Loads, InOrder>(sums, column_at, value_at, first,
                                                 entries_in_flight, x);
  }
  if (first < width) {
    add_slots<LastRound, Loads>(sums, column_at, value_at, first, static_cast<int>(width - first),
                                x);
  }
  return sums;
}

/// The same for values as they are, `pitch` apart from `start` on.
template <int Count, class Loads, class Scalar, class Size, class ColumnAt>
QUINTET_FUNCTION Pack<Scalar, Count> row_sums(const ColumnAt& column_at, const StoredValues& values,
                                              Index start, Index pitch, Size width,
                                              const DenseArray<const Scalar>& x) {
  Pack<Scalar, Count> sums;
  with_values<Scalar>(values, [&](const auto* all) {
    const auto* own = all + start;
    const auto value_at = [&](Index slot, Index /*column*/) {
      return Loads::once(own + slot * pitch);
    };
    sums = row_sums<Count, Loads>(column_at, value_at, width, x);
  });
  return sums;
}

/// A row's values in a slice that has mirrors.
template <class Stored, class Loads>
struct MirroredAt {
  const Stored* values;  // the slice's first
  const Mirror* mirrors;
  int own_lane;
  int mirrored_lane;

  QUINTET_FUNCTION Stored operator()(Index slot, Index column) const {
    const Mirror mirror = mirrors[slot];
    const ValueSource source = mirror.of(column);
    const int position = source.distance() + (source.is_image() ? mirrored_lane : own_lane);
    return column == no_column ? Stored(0) : source.reflect(Loads::reused(values + position));
  }
};

template <int Count, class Loads, int LastRound, class Scalar, class Ordinal>
QUINTET_FUNCTION Pack<Scalar, Count> mirrored_sums(const SlicedLayout<Ordinal>& A,
                                                   const SlicedRow& at,
                                                   const DenseArray<const Scalar>& x) {
  Pack<Scalar, Count> sums;
  const SharedColumns<Ordinal, Loads> column_at(at);
  const auto row_in_block = static_cast<int>(at.row - column_at.diagonal);
  with_values<Scalar>(A.numbers(at.slice), [&]<class Stored>(Stored* values) {
    const MirroredAt<Stored, Loads> value_at = {values + at.first_value() - at.lane(),
                                                A.mirrors + at.slice.first_slot, at.lane(),
                                                image_lane(at.lane(), row_in_block)};
    sums = row_sums<Count, Loads, LastRound>(column_at, value_at, at.slice.width, x);
  });
  return sums;
}

/// One lane's part of a CSR row that 2^lane_bits lanes share.
template <int Count, class Scalar, class Ordinal, class Offset>
QUINTET_FUNCTION Pack<Scalar, Count> csr_lane_sums(const StoredCsr<Ordinal, Offset>& A, Index row,
                                                   int lane, int lane_bits,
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
  const auto sums = row_sums<Count, PlainLoads>(column_at, A.values, first, lanes, steps, io.x);
  if (!clamp.has_clamped()) return sums;
  return Pack<Scalar, Count>::all(clamp.template refuse<Scalar>(io.checks));
}

// A thread to a row of a padded format. Threads past the last row do nothing. Each returns its
// row's part of x^H y where io.dot_terms asks for that.

template <int Count, class Scalar>
QUINTET_FUNCTION Scalar finish_row(const Operands<Scalar>& io, Index row,
                                   const Pack<Scalar, Count>& sums) {
  const Scalar y = store(io, row, sums);
  return io.dot_terms == nullptr ? Scalar(0) : dot_term(io, row, y);
}

template <int Count, class Loads, class Scalar, class Ordinal>
QUINTET_FUNCTION Scalar multiply_row(const EllLayout<Ordinal>& A, Index row,
                                     const Operands<Scalar>& io) {
  if (row >= A.pattern.rows) return Scalar(0);
  prefetch_epilogue(io, row);
  const auto at = A.pattern.locate(row);
  const Index pitch = A.pattern.pitch;
  const Ordinal* columns = A.pattern.columns + at.start;
  const auto column_at = [&](Index slot) { return Loads::once(columns + slot * pitch); };
  return finish_row(io, row,
                    row_sums<Count, Loads>(column_at, A.values, at.start, pitch, at.width, io.x));
}

template <int Count, class Loads, class Scalar, class Ordinal>
QUINTET_FUNCTION Scalar multiply_row(const SlicedLayout<Ordinal>& A, Index position,
                                     const Operands<Scalar>& io) {
  if (position >= A.pattern.rows) return Scalar(0);
  const SlicedRow at = A.pattern.locate(position);
  prefetch_epilogue(io, at.row);
  // One vector leaves the registers for a longer last round, which spares short rows a whole one.
  constexpr int last_round = Count == 1 ? entries_in_flight + 1 : entries_in_flight - 1;
  Pack<Scalar, Count> sums;
  if (at.slice.has_mirrors != 0) {
    sums = mirrored_sums<Count, Loads, last_round>(A, at, io.x);
  } else {
    with_columns<Ordinal, Loads>(at, [&](const auto& column_at) {
      with_value_code<Scalar, Loads>(
          A, at.slice.value_code, at.first_value(), [&](const auto& own) {
            const auto value_at = [&](Index slot, Index /*column*/) {
              return own(slot * slice_rows);
            };
            sums =
                row_sums<Count, Loads, last_round, true>(column_at, value_at, at.slice.width, io.x);
          });
    });
  }
  return finish_row(io, at.row, sums);
}

/// products[u] = values[k] * x[columns[k]] for k = start + first + u * stride, or zero from start +
/// count on. All the columns are requested before any of x, so that the gathers overlap.
template <class Loads, class Scalar, class Ordinal>
QUINTET_FUNCTION void load_products(Scalar (&products)[entries_in_flight], const Ordinal* columns,
                                    const StoredValues& values, Index start, int first, int stride,
                                    int count, const Operands<Scalar>& io) {
  Ordinal loaded[entries_in_flight];
  QUINTET_UNROLL
  for (int u = 0; u < entries_in_flight; ++u) {
    const int i = first + u * stride;
    loaded[u] = i < count ? Loads::once(columns + start + i) : 0;
  }
  with_values<Scalar>(values, [&](const auto* all) {
    QUINTET_UNROLL
    for (int u = 0; u < entries_in_flight; ++u) {
      const int i = first + u * stride;
      products[u] = i < count ? converted<Scalar>(Loads::once(all + start + i)) : Scalar(0);
    }
  });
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
