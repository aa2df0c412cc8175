// The product straight from block CSR on a CPU, where a thread takes whole rows of blocks.
#pragma once

#include <algorithm>
#include <utility>

#include "spmv/host_loops.hpp"

namespace quintet::detail::spmv {

/// A block at a time, with its rows' sums in registers.
template <int Size, class Stored, class Scalar, class Ordinal, class Offset>
void multiply_small_blocks(const CsrPattern<Ordinal, Offset>& A, const Stored* values, Index first,
                           Index end, const ContiguousVector<Scalar>& x,
                           const Operands<Scalar>& io) {
  for (Index row = first; row < end; ++row) {
    Scalar sums[Size] = {};
    for (Index k = A.offsets[row]; k < A.offsets[row + 1]; ++k) {
      const Stored* block = values + k * Size * Size;
      const Scalar* own_x = x.data + Index{A.columns[k]} * Size;
      for (int i = 0; i < Size * Size; i += line_values) prefetch_stream(block + i);
      for (int i = 0; i < Size; ++i) {
        Scalar sum = converted<Scalar>(block[i * Size]) * own_x[0];
        for (int j = 1; j < Size; ++j) sum += converted<Scalar>(block[i * Size + j]) * own_x[j];
        sums[i] += sum;
      }
    }
    for (int i = 0; i < Size; ++i) store(io, row * Size + i, sums[i]);
  }
}

template <class Reader>
concept SeveralVectors = vectors_of<Reader>
!= 1;

/// The same for several vectors, whose rows are each loaded once for a block.
template <int Size, class Stored, class Scalar, class Ordinal, class Offset, SeveralVectors Reader>
void multiply_small_blocks(const CsrPattern<Ordinal, Offset>& A, const Stored* values, Index first,
                           Index end, const Reader& x, const Operands<Scalar>& io) {
  constexpr int count = vectors_of<Reader>;
  constexpr int lanes = std::min(count, simd_lanes<Scalar>);
  using Vector = SimdVector<Scalar, lanes>;
  for (Index row = first; row < end; ++row) {
    Vector sums[Size][count / lanes] = {};
    for (Index k = A.offsets[row]; k < A.offsets[row + 1]; ++k) {
      const Stored* block = values + k * Size * Size;
      for (int i = 0; i < Size * Size; i += line_values) prefetch_stream(block + i);
      for (int j = 0; j < Size; ++j) {
        const Pack<Scalar, count> own_x = x(Index{A.columns[k]} * Size + j);
        for (int v = 0; v < count / lanes; ++v) {
          const Vector loaded = load_vector<Scalar, lanes>(own_x.of + v * lanes);
          for (int i = 0; i < Size; ++i)
            sums[i][v] += static_cast<Scalar>(block[i * Size + j]) * loaded;
        }
      }
    }
    for (int i = 0; i < Size; ++i)
      store(io, row * Size + i, std::bit_cast<Pack<Scalar, count>>(sums[i]));
  }
}

/// Rows [first, end) of A's blocks, whose values are `values`.
template <class Stored, class Scalar, class Ordinal, class Offset, class Reader>
void multiply_block_rows(const StoredCsr<Ordinal, Offset>& A, const Stored* values, Index first,
                         Index end, const Reader& x, const Operands<Scalar>& io) {
  const int size = A.block.size;
  if constexpr (std::floating_point<Scalar> &&
                (SeveralVectors<Reader> || std::is_same_v<Reader, ContiguousVector<Scalar>>)) {
    const auto take_any = [&]<int... Size>(std::integer_sequence<int, Size...> /*sizes*/) {
      return ((size == Size &&
               (multiply_small_blocks<Size>(A.pattern, values, first, end, x, io), true)) ||
              ...);
    };
    if (take_any(std::integer_sequence<int, 2, 3, 4, 5, 6>())) return;
  }
  for (Index row = first; row < end; ++row) {
    for (int i = 0; i < size; ++i) {
      decltype(x(0)) sums;
      for (Index k = A.pattern.offsets[row]; k < A.pattern.offsets[row + 1]; ++k) {
        const Stored* part = values + (k * size + i) * size;
        const Index col = Index{A.pattern.columns[k]} * size;
        prefetch_stream(part);
        decltype(x(0)) of_block;  // which keeps the chain of additions short
        for (int j = 0; j < size; ++j) of_block.add_product(part[j], x(col + j));
        sums += of_block;
      }
      store(io, row * size + i, sums);
    }
  }
}

/// Rows [first, end) of A's pattern, whether those are of blocks or of single entries.
template <class Scalar, class Ordinal, class Offset, class Reader>
void multiply_stored_rows(const StoredCsr<Ordinal, Offset>& A, Index first, Index end,
                          const Reader& x, const Operands<Scalar>& io) {
  with_values<Scalar>(A.values, [&](const auto* values) {
    if (A.has_blocks()) return multiply_block_rows(A, values, first, end, x, io);
    multiply_csr_rows(A.pattern, values, first, end, x, io);
  });
}

}  // namespace quintet::detail::spmv
