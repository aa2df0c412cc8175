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

/// Or CUDA's compiler computes each address from the pointer's parts again.
template <class T>
QUINTET_FUNCTION T* kept_whole(T* pointer) {
#ifdef __CUDA_ARCH__
  asm("" : "+l"(pointer));
  __builtin_assume(__isGlobal(pointer));
#endif
  return pointer;
}

/// Adds `count` slots, at most `Unroll`, from `first` on. Memory latency is what limits a thread,
/// so it issues all its loads of the matrix, then all its loads of x, and only then uses any of
/// them. `InOrder` holds the compiler to that, at the price of registers. What load_at(slot) gives
/// becomes a value by decode(loaded, column), which may load again.
template <int Unroll, class Loads, bool InOrder, int Count, class Scalar, class Size,
          class ColumnAt, class LoadAt, class Decode>
QUINTET_FUNCTION void add_slots(Pack<Scalar, Count>& sums, const ColumnAt& column_at,
                                const LoadAt& load_at, const Decode& decode, Size first, int count,
                                const DenseArray<const Scalar>& x) {
  using Loaded = decltype(load_at(first));
  decltype(column_at(first)) columns[Unroll];
  Loaded loaded[Unroll];
  QUINTET_UNROLL
  for (int u = 0; u < Unroll; ++u) {
    columns[u] = u < count ? column_at(first + u) : no_column;
    loaded[u] = u < count ? load_at(first + u) : Loaded{};
  }
  if constexpr (InOrder) end_of_loads();
  Pack<Scalar, Count> gathered[Unroll];
  decltype(decode(loaded[0], columns[0])) entries[Unroll];
  QUINTET_UNROLL
  for (int u = 0; u < Unroll; ++u) {
    if (columns[u] != no_column) gathered[u] = gather<Count, Loads>(x, columns[u]);
  }
  QUINTET_UNROLL
  for (int u = 0; u < Unroll; ++u) entries[u] = decode(loaded[u], columns[u]);
  if constexpr (InOrder) end_of_loads();
  // Padding adds a finite number times 0.
  QUINTET_UNROLL
  for (int u = 0; u < Unroll; ++u) sums.add_product(entries[u], gathered[u]);
}

/// Sums value * x[column] over the slots below `width`, skipping padding. Each round waits for
/// memory once, and the last takes up to `LastRound` slots.
template <int Count, class Loads, int LastRound = entries_in_flight - 1, bool InOrder = false,
          class Scalar, class Size, class ColumnAt, class LoadAt, class Decode>
QUINTET_FUNCTION Pack<Scalar, Count> row_sums(const ColumnAt& column_at, const LoadAt& load_at,
                                              const Decode& decode, Size width,
                                              const DenseArray<const Scalar>& x) {
  Pack<Scalar, Count> sums;
  Size first = 0;
  QUINTET_KEEP_LOOP
  for (; width - first > LastRound; first += entries_in_flight) {
    add_slots<entries_in_flight, Loads, InOrder>(sums, column_at, load_at, decode, first,
                                                 entries_in_flight, x);
  }
  if (first < width) {
    add_slots<LastRound, Loads, InOrder>(sums, column_at, load_at, decode, first,
                                         static_cast<int>(width - first), x);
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
    const auto load_at = [&](Index slot) { return Loads::once(own + slot * pitch); };
    const auto as_it_is = [](const auto& value, Index /*column*/) { return value; };
    sums = row_sums<Count, Loads>(column_at, load_at, as_it_is, width, x);
  });
  return sums;
}

/// Of a row in a slice that has mirrors.
template <int Count, class Loads, int LastRound, class Scalar, class Ordinal>
QUINTET_FUNCTION Pack<Scalar, Count> mirrored_sums(const SlicedLayout<Ordinal>& A,
                                                   const SlicedRow& at,
                                                   const DenseArray<const Scalar>& x) {
  Pack<Scalar, Count> sums;
  const SharedColumns<Ordinal, Loads> column_at(at);
  const int to_image = image_lane(0, static_cast<int>(at.row - column_at.diagonal));
  const Mirror* mirrors = A.mirrors + at.slice.first_slot;
  with_values<Scalar>(A.numbers(at.slice), [&]<class Stored>(Stored* values) {
    const Stored* own = kept_whole(values + at.first_value());
    const auto mirror_at = [&](int slot) { return mirrors[slot]; };
    const auto decode = [&](const Mirror& mirror, Ordinal column) {
      const ValueSource source = mirror.of(column);
      const Stored* address = own + (source.distance() + (source.is_image() ? to_image : 0));
      return column == no_column ? Stored(0) : source.reflect(Loads::reused(address));
    };
    sums = row_sums<Count, Loads, LastRound, true>(column_at, mirror_at, decode, at.slice.width, x);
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

/// The same for a row of block CSR.
template <int Count, class Scalar, class Ordinal, class Offset>
QUINTET_FUNCTION Pack<Scalar, Count> block_lane_sums(const StoredCsr<Ordinal, Offset>& A, Index row,
                                                     int lane, int lane_bits,
                                                     const Operands<Scalar>& io) {
  const int size = A.block.size;
  const Index block_row = static_cast<Ordinal>(row) / size;
  const Index begin = A.pattern.offsets[block_row];
  const Index end = A.pattern.offsets[block_row + 1];
  if (begin < 0 || begin > end || end > A.pattern.entries) {
    return Pack<Scalar, Count>::all(refuse_offsets<Scalar>(A.pattern, block_row, io.checks));
  }
  const auto steps =
      static_cast<Offset>(((end - begin) * size - lane + (1 << lane_bits) - 1) >> lane_bits);
  const Ordinal* columns = A.pattern.columns + begin;
  ColumnClamp<Ordinal> clamp(A.pattern.cols);
  Pack<Scalar, Count> sums;
  with_values<Scalar>(A.values, [&](const auto* all) {
    const auto* own = all + (begin * size + row - block_row * size) * size;
    const auto column_at = [&](Offset step) {
      const Offset entry = (step << lane_bits) + lane;
      const Offset block = A.block.block_of(entry);
      return static_cast<Ordinal>(clamp(columns[block]) * size + (entry - block * size));
    };
    const auto load_at = [&](Offset step) {
      const Offset entry = (step << lane_bits) + lane;
      return own[entry + A.block.block_of(entry) * (size * size - size)];
    };
    const auto as_it_is = [](const auto& value, Index /*column*/) { return value; };
    sums = row_sums<Count, PlainLoads>(column_at, load_at, as_it_is, steps, io.x);
  });
  if (!clamp.has_clamped()) return sums;
  return Pack<Scalar, Count>::all(clamp.template refuse<Scalar>(io.checks));
}

/// Either of those. A kernel is compiled for one, so that the other costs it no registers.
template <int Count, bool HasBlocks, class Scalar, class Ordinal, class Offset>
QUINTET_FUNCTION Pack<Scalar, Count> lane_sums(const StoredCsr<Ordinal, Offset>& A, Index row,
                                               int lane, int lane_bits,
                                               const Operands<Scalar>& io) {
  if constexpr (HasBlocks) {
    return block_lane_sums<Count>(A, row, lane, lane_bits, io);
  } else {
    return csr_lane_sums<Count>(A, row, lane, lane_bits, io);
  }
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

/// A row needs its slice's description, then its columns, and then x. So that it need not wait for
/// memory at each step, the lanes of every fourth slice request the first two for later ones.
template <class Ordinal>
QUINTET_FUNCTION void prefetch_later_slices(const SlicedLayout<Ordinal>& A, Index position) {
  constexpr unsigned count = 4;
  constexpr unsigned ahead = 2048;
  constexpr unsigned line = 128;
  if (!A.prefetches || (position & Index{count - 1} * slice_rows) != 0) return;
  if (position + Index{2 * ahead + count} * slice_rows >= A.pattern.rows) return;
  const auto lane = static_cast<unsigned>(position) % slice_rows;
  const Slice* later = A.pattern.slices + static_cast<std::size_t>(position) / slice_rows + ahead;
  prefetch_to_l2(later + ahead);
  if (A.pattern.order != nullptr) {
    prefetch_to_l2(A.pattern.order + (position + (ahead * slice_rows + lane * (count - 1))));
  }
  const Slice first = later[0];
  const Slice end = later[count];
  const std::uint32_t code = first.first_code + lane * (line / code_alignment);
  if (code < end.first_code) prefetch_to_l2(A.pattern.codes + Index{code} * code_alignment);
  const std::uint32_t slot = first.first_slot + lane * (line / sizeof(Mirror));
  if (first.has_mirrors != 0 && slot < end.first_slot) prefetch_to_l2(A.mirrors + slot);
}

template <int Count, class Loads, class Scalar, class Ordinal>
QUINTET_FUNCTION Scalar multiply_row(const SlicedLayout<Ordinal>& A, Index position,
                                     const Operands<Scalar>& io) {
  if (position >= A.pattern.rows) return Scalar(0);
  const SlicedRow at = A.pattern.locate(position);
  prefetch_later_slices(A, position);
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
            const auto load_at = [&](Index slot) { return own.load(slot * slice_rows); };
            const auto decode = [&](const auto& code, Index /*column*/) {
              return own.decode(code);
            };
            sums = row_sums<Count, Loads, last_round, true>(column_at, load_at, decode,
                                                            at.slice.width, io.x);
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
