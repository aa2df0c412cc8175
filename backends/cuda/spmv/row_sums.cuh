// The inner loop of the kernels in which threads own rows.
#pragma once

#include "backends/common/spmv/layouts.hpp"
#include "backends/common/spmv/vectors.hpp"
#include "backends/cuda/common/launch.cuh"
#include "backends/cuda/common/loads.cuh"

namespace quintet::detail::cuda_backend {

/// Sums values[slot * pitch] * x[column_at(slot)] over slot < width, skipping padding.
///
/// Memory latency is what limits a thread, so each round issues all its loads of the matrix, then
/// all its loads of x, and only then uses any of them.
template <int Count, int Unroll, class Scalar, class Size, class ColumnAt>
__device__ __forceinline__ spmv::Pack<Scalar, Count> row_sums(const ColumnAt& column_at,
                                                              const Scalar* values, Index pitch,
                                                              Size width,
                                                              const DenseArray<const Scalar>& x) {
  using Pack = spmv::Pack<Scalar, Count>;
  using Ordinal = decltype(column_at(0));
  Pack sums;
#pragma unroll 1
  for (Size left = width; left > 0; left -= Unroll, values += Unroll * pitch) {
    Ordinal columns[Unroll];
    Scalar entries[Unroll];
    QUINTET_UNROLL
    for (int u = 0; u < Unroll; ++u) {
      columns[u] = u < left ? column_at(Index{width - left} + u) : spmv::no_column;
      entries[u] = u < left ? HintedLoads::once(values + u * pitch) : Scalar(0);
    }
    Pack gathered[Unroll];
    QUINTET_UNROLL
    for (int u = 0; u < Unroll; ++u) {
      if (columns[u] != spmv::no_column) {
        gathered[u] = spmv::gather<Count, HintedLoads>(x, columns[u]);
      }
    }
    // Padding adds 0 * 0.
    QUINTET_UNROLL
    for (int u = 0; u < Unroll; ++u) sums.add_product(entries[u], gathered[u]);
  }
  return sums;
}

}  // namespace quintet::detail::cuda_backend
