// The loads of the kernels in which threads own entries.
#pragma once

#include "backends/common/spmv/layouts.hpp"
#include "backends/common/spmv/vectors.hpp"
#include "backends/cuda/common/launch.cuh"
#include "backends/cuda/common/loads.cuh"

namespace quintet::detail::cuda_backend {

/// products[u] = values[i] * x[columns[i]] for i = first + u * Stride, or zero from `count` on.
/// All the columns are requested before any of x, so that the gathers overlap.
template <int Stride, int Unroll, class Scalar, class Ordinal>
__device__ __forceinline__ void load_products(Scalar (&products)[Unroll], const Ordinal* columns,
                                              const Scalar* values, int first, int count,
                                              const DenseArray<const Scalar>& x) {
  Ordinal loaded[Unroll];
  QUINTET_UNROLL
  for (int u = 0; u < Unroll; ++u) {
    const int i = first + u * Stride;
    loaded[u] = i < count ? StreamingLoads::once(columns + i) : spmv::no_column;
    products[u] = i < count ? StreamingLoads::once(values + i) : Scalar(0);
  }
  spmv::Pack<Scalar, 1> gathered[Unroll];
  QUINTET_UNROLL
  for (int u = 0; u < Unroll; ++u) {
    if (loaded[u] != spmv::no_column) gathered[u] = spmv::gather<1, StreamingLoads>(x, loaded[u]);
  }
  QUINTET_UNROLL
  for (int u = 0; u < Unroll; ++u) products[u] = products[u] * gathered[u].of[0];
}

}  // namespace quintet::detail::cuda_backend
