// The inner loops of the generic kernels on a CPU.
#pragma once

#include <bit>
#include <concepts>
#include <type_traits>

#include "backends/common/spmv/layouts.hpp"
#include "backends/common/spmv/structure_checks.hpp"
#include "backends/common/spmv/vectors.hpp"
#include "primitives/host_dot.hpp"
#include "primitives/load_balance.hpp"
#include "primitives/simd.hpp"

namespace quintet::detail::spmv {

/// Of double precision, in a CPU's cache line.
inline constexpr int line_values = 8;

/// The usual x, whose loads need no multiplication and may be vectorised.
template <class Scalar>
struct ContiguousVector {
  const Scalar* data;

  QUINTET_FUNCTION Pack<Scalar, 1> operator()(Index col) const { return {{data[col]}}; }
  void prefetch_after(Index /*k*/) const {}
};

template <class Scalar, int Count>
struct StridedVectors {
  DenseArray<const Scalar> x;

  /// The last vector stands in for any that are missing, which needs no branch.
  QUINTET_FUNCTION Pack<Scalar, Count> operator()(Index col) const {
    Pack<Scalar, Count> pack;
    for (int v = 0; v < Count; ++v)
      pack.of[v] = element(x, col, v == 0 ? 0 : min<Index>(v, x.cols - 1));
    return pack;
  }
  void prefetch_after(Index /*k*/) const {}
};

/// Exactly `Count` vectors that lie side by side, so that a row of them is loaded in vectors.
template <class Scalar, int Count, class Ordinal>
struct AdjacentVectors {
  const Scalar* data;
  Index row_stride;
  const Ordinal* columns;  // null if the vectors stay in cache
  Index last_entry;        // whose column is known to be in range

  Pack<Scalar, Count> operator()(Index col) const {
    Pack<Scalar, Count> pack;
    for (int v = 0; v < Count; ++v) pack.of[v] = data[col * row_stride + v];
    return pack;
  }

  /// Each entry reads a line of its own, which is seldom in the first-level cache.
  void prefetch_after(Index k) const {
    constexpr Index entries_ahead = 48;
    if (columns == nullptr) return;
    __builtin_prefetch(data + columns[min(k + entries_ahead, last_entry)] * row_stride);
  }
};

/// Exactly `Count` vectors that are each contiguous.
template <class Scalar, int Count>
struct ApartVectors {
  const Scalar* data;
  Index col_stride;

  Pack<Scalar, Count> operator()(Index col) const {
    Pack<Scalar, Count> pack;
    for (int v = 0; v < Count; ++v) pack.of[v] = data[col + v * col_stride];
    return pack;
  }
  void prefetch_after(Index /*k*/) const {}
};

/// Calls `use` with the fastest reader of x's rows. x holds at most `Count` vectors.
template <int Count, class Scalar, class Use>
void with_reader(const DenseArray<const Scalar>& x, const Use& use) {
  if (x.cols > 1) return use(StridedVectors<Scalar, Count>{x});
  x.row_stride == 1 ? use(ContiguousVector<Scalar>{x.data}) : use(StridedVectors<Scalar, 1>{x});
}

/// A contiguous x whose reads miss the caches. Prefetching keeps more of them in flight than the
/// processor would by itself.
template <class Scalar, class Ordinal>
struct PrefetchedVector {
  const Scalar* data;
  const Ordinal* columns;
  Index last_entry;

  Pack<Scalar, 1> operator()(Index col) const { return {{data[col]}}; }

  void prefetch_after(Index k) const {
    constexpr Index entries_ahead = 64;
    constexpr int second_level = 2;
    __builtin_prefetch(data + columns[min(k + entries_ahead, last_entry)], 0, second_level);
  }
};

/// As with_reader, for a kernel that reads A's entries in order.
template <int Count, class Scalar, class Ordinal, class Offset, class Use>
void with_csr_reader(const CsrPattern<Ordinal, Offset>& A, const CacheHints& hints,
                     const DenseArray<const Scalar>& x, const Use& use) {
  if (!hints.scatters || x.cols > 1 || x.row_stride != 1) return with_reader<Count>(x, use);
  use(PrefetchedVector<Scalar, Ordinal>{x.data, A.columns, A.offsets[A.rows] - 1});
}

/// Reports a column among entries [k, end) that is out of range, unless the matrix is validated.
template <class Scalar, class Ordinal>
bool has_sound_columns(const Ordinal* columns, Index k, Index end, const Operands<Scalar>& io) {
  if (io.checks.is_validated) return true;
  // The sign bit tells, which vectorises with no unsigned comparison.
  using Unsigned = std::make_unsigned_t<Ordinal>;
  const auto last = static_cast<Unsigned>(io.x.rows - 1);
  Unsigned signs = 0;
  for (; k < end; ++k) {
    signs |= static_cast<Unsigned>(columns[k]) | (last - static_cast<Unsigned>(columns[k]));
  }
  if (static_cast<Ordinal>(signs) >= 0) return true;
  report(io.checks.faults, FaultKind::bad_column);
  return false;
}

template <class Scalar>
void store_not_a_number(const Operands<Scalar>& io, Index row, Index end) {
  for (; row < end; ++row) {
    for (Index v = 0; v < io.y.cols; ++v) store(io, row, not_a_number<Scalar>(), v);
  }
}

/// Calls use(put), where put(row, sums) stores a row. For a plain product of as many vectors as a
/// Pack has, it is a few instructions that may be vectorised.
template <int Count, class Scalar, class Use>
void with_store(const Operands<Scalar>& io, const Use& use) {
  const bool is_plain = io.epilogue <= Epilogue::dot && io.beta == Scalar(0) && io.y.cols == Count;
  const Index unit_stride = Count == 1 ? io.y.row_stride : io.y.col_stride;
  Scalar* const y = io.y.data + io.first_row * io.y.row_stride;
  if (is_plain && unit_stride == 1) {
    const Index row_stride = io.y.row_stride;
    return use([=, alpha = io.alpha](Index row, const Pack<Scalar, Count>& sums) {
      Scalar* to = y + (Count == 1 ? row : row * row_stride);
      for (int v = 0; v < Count; ++v) to[v] = alpha * sums.of[v];
    });
  }
  if constexpr (Count > 1) {
    if (is_plain && io.y.row_stride == 1) {
      const Index col_stride = io.y.col_stride;
      return use([=, alpha = io.alpha](Index row, const Pack<Scalar, Count>& sums) {
        for (int v = 0; v < Count; ++v) y[row + v * col_stride] = alpha * sums.of[v];
      });
    }
  }
  // On a local copy, which stores to y cannot alias.
  use([io](Index row, const Pack<Scalar, Count>& sums) { store(io, row, sums); });
}

template <class Reader>
inline constexpr int vectors_of = std::extent_v<decltype(std::declval<Reader>()(0).of)>;

/// Entries [k, end) times x. Two accumulators halve the chain of dependent additions.
template <class Stored, class Ordinal, class Reader>
inline auto dot(const Ordinal* columns, const Stored* values, Index k, Index end, const Reader& x) {
  decltype(x(0)) even;
  decltype(x(0)) odd;
  const auto add = [&](auto& sum, Index entry) {
    x.prefetch_after(entry);
    sum.add_product(values[entry], x(columns[entry]));
  };
  prefetch_stream(columns + k);
  prefetch_stream(values + k);
  for (; k + 1 < end; k += 2) {
    add(even, k);
    add(odd, k + 1);
  }
  if (k < end) add(even, k);
  return even += odd;
}

template <class Stored, class Ordinal, HasHostDot Scalar>
inline Pack<Scalar, 1> dot(const Ordinal* columns, const Stored* values, Index k, Index end,
                           const ContiguousVector<Scalar>& x) {
  return {{host_dot(columns, values, k, end, x.data)}};
}

/// In the widest vectors that the build has, since a compiler's own choice shuffles them.
template <class Stored, class Ordinal, std::floating_point Scalar, int Count>
inline Pack<Scalar, Count> dot(const Ordinal* columns, const Stored* values, Index k, Index end,
                               const AdjacentVectors<Scalar, Count, Ordinal>& x) {
  using Vector = SimdVector<Scalar>;
  constexpr int lanes = simd_lanes<Scalar>;
  Vector sums[Count / lanes] = {};
  prefetch_stream(values + k);
  for (; k < end; ++k) {
    x.prefetch_after(k);
    const Scalar* row = x.data + columns[k] * x.row_stride;
    for (int i = 0; i < Count / lanes; ++i) {
      sums[i] += static_cast<Scalar>(values[k]) * load_vector(row + i * lanes);
    }
  }
  return std::bit_cast<Pack<Scalar, Count>>(sums);
}

template <class Stored, class Ordinal, HasHostDot Scalar, int Count>
inline Pack<Scalar, Count> dot(const Ordinal* columns, const Stored* values, Index k, Index end,
                               const ApartVectors<Scalar, Count>& x) {
  DoublePair sums[Count / 2] = {};
  prefetch_stream(values + k);
  for (; k < end; ++k) {
    const Scalar* row = x.data + columns[k];
    for (int i = 0; i < Count / 2; ++i) {
      sums[i] += static_cast<Scalar>(values[k]) *
                 DoublePair{row[2 * i * x.col_stride], row[(2 * i + 1) * x.col_stride]};
    }
  }
  return std::bit_cast<Pack<Scalar, Count>>(sums);
}

/// Calls take(row, first entry, end) on each row. A block of short rows of one length has a loop of
/// its own, in which the length is a constant: the branches of such rows outweigh their entries.
template <class Offset, class Take>
inline void for_rows_by_length(const Offset* offsets, Index row, Index end, const Take& take) {
  constexpr int block_rows = 16;
  constexpr int longest_short = 7;
  const auto take_even = [&]<int Length>(std::integral_constant<int, Length> /*length*/) {
    if (offsets[row + 1] - offsets[row] != Length) return false;
    Offset differences = 0;
    for (int i = 2; i <= block_rows; ++i)
      differences |= offsets[row + i] - offsets[row] - i * Length;
    if (differences != 0) return false;
    Index k = offsets[row];
    for (const Index stop = row + block_rows; row < stop; ++row, k += Length)
      take(row, k, k + Length);
    return true;
  };
  const auto take_any_even = [&]<int... Less>(std::integer_sequence<int, Less...> /*lengths*/) {
    const Index entries = offsets[row + block_rows] - offsets[row];
    return entries % block_rows == 0 && entries <= Index{block_rows} * longest_short &&
           (take_even(std::integral_constant<int, Less + 1>()) || ...);
  };
  while (row < end) {
    if (row + block_rows <= end && take_any_even(std::make_integer_sequence<int, longest_short>()))
      continue;
    for (const Index stop = min(row + block_rows, end); row < stop; ++row)
      take(row, offsets[row], offsets[row + 1]);
  }
}

/// Rows [first, end) of A, whose values are `values`. It is flattened, as in so large a unit the
/// compiler stops inlining, and a call for each row takes half as long again.
template <class Stored, class Scalar, class Ordinal, class Offset, class Reader>
[[gnu::flatten]] void multiply_csr_rows(const CsrPattern<Ordinal, Offset>& A, const Stored* values,
                                        Index first, Index end, const Reader& x,
                                        const Operands<Scalar>& io) {
  with_store<vectors_of<Reader>>(io,
                                 [=, offsets = A.offsets, columns = A.columns](const auto& put) {
                                   const auto multiply = [&](Index row, Index k, Index row_end) {
                                     put(row, dot(columns, values, k, row_end, x));
                                   };
                                   if constexpr (std::is_same_v<Reader, ContiguousVector<double>>) {
                                     for_rows_by_length(offsets, first, end, multiply);
                                   } else {
                                     for (Index row = first; row < end; ++row)
                                       multiply(row, offsets[row], offsets[row + 1]);
                                   }
                                 });
}

/// Shares the rows of the matrix's pattern among the threads, and calls multiply(first, end) on
/// blocks of up to `block_rows` whose columns are in range. Those are then still in cache from
/// their check.
template <class Exec, class Scalar, class Ordinal, class Offset, class Multiply>
void for_each_row_block(const Exec& exec, const char* label,
                        const StoredCsr<Ordinal, Offset>& matrix, Index block_rows,
                        const Operands<Scalar>& io, const Multiply& multiply) {
  const CsrPattern<Ordinal, Offset>& A = matrix.pattern;
  const Index row_work = Index{3} * matrix.block.size;  // in single entries
  const Index entry_work = matrix.block.values();
  const Offset* offsets = A.offsets;
  for_each_balanced(
      exec, label, offsets, A.rows, entry_work * A.entries + row_work * A.rows,
      [=](Index row) { return entry_work * (offsets[row] - offsets[0]) + row_work * row; },
      [=](Index first, Index end) {
        for (Index start = first; start < end; start += block_rows) {
          const Index stop = min(start + block_rows, end);
          if (has_sound_columns(A.columns, offsets[start], offsets[stop], io)) {
            multiply(start, stop);
          } else {
            store_not_a_number(io, start, stop);
          }
        }
      });
}

}  // namespace quintet::detail::spmv
