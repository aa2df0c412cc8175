// The inner loop of the kernels in which threads own rows.
#pragma once

#include "backends/common/spmv/layouts.hpp"
#include "backends/common/spmv/vectors.hpp"
#include "backends/cuda/common/launch.cuh"
#include "backends/cuda/common/loads.cuh"

namespace quintet::detail::cuda_backend {

/// Adds `count` slots, at most `Unroll`, from `first` on. Memory latency is what limits a thread,
/// so it issues all its loads of the matrix, then all its loads of x, and only then uses any of
/// them.
template <int Unroll, class Loads, int Count, class Scalar, class ColumnAt>
__device__ __forceinline__ void add_slots(spmv::Pack<Scalar, Count>& sums,
                                          const ColumnAt& column_at, const Scalar* values,
                                          Index pitch, Index first, int count,
                                          const DenseArray<const Scalar>& x) {
  decltype(column_at(0)) columns[Unroll];
  Scalar entries[Unroll];
  QUINTET_UNROLL
  for (int u = 0; u < Unroll; ++u) {
    columns[u] = u < count ? column_at(first + u) : spmv::no_column;
    entries[u] = u < count ? Loads::once(values + (first + u) * pitch) : Scalar(0);
  }
  spmv::Pack<Scalar, Count> gathered[Unroll];
  QUINTET_UNROLL
  for (int u = 0; u < Unroll; ++u) {
    if (columns[u] != spmv::no_column) gathered[u] = spmv::gather<Count, Loads>(x, columns[u]);
  }
  // Padding adds 0 * 0.
  QUINTET_UNROLL
  for (int u = 0; u < Unroll; ++u) sums.add_product(entries[u], gathered[u]);
}

/// Sums values[slot * pitch] * x[column_at(slot)] over slot < width, skipping padding.
template <int Count, int Unroll, class Loads, class Scalar, class Size, class ColumnAt>
__device__ __forceinline__ spmv::Pack<Scalar, Count> row_sums(const ColumnAt& column_at,
                                                              const Scalar* values, Index pitch,
                                                              Size width,
                                                              const DenseArray<const Scalar>& x) {
  spmv::Pack<Scalar, Count> sums;
  Size first = 0;
#pragma unroll 1
  for (; width - first >= Unroll; first += Unroll) {
    add_slots<Unroll, Loads>(sums, column_at, values, pitch, first, Unroll, x);
  }
  if (first < width) {
    add_slots<Unroll - 1, Loads>(sums, column_at, values, pitch, first,
                                 static_cast<int>(width - first), x);
  }
  return sums;
}

}  // namespace quintet::detail::cuda_backend
