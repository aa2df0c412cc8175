// CSR-vector, after Bell and Garland: a subwarp of 1 to 32 lanes strides along each row, then sums
// by shuffles.
#pragma once

#include "backends/common/spmv/gpu_loops.hpp"
#include "backends/cuda/common/warp.cuh"

namespace quintet::detail::cuda_backend {

template <int Count, class Scalar, class Ordinal, class Offset>
__device__ __forceinline__ void multiply_csr_row(const spmv::CsrVectorLayout<Ordinal, Offset>& A,
                                                 Index thread, const spmv::Operands<Scalar>& io) {
  const auto& pattern = A.matrix.pattern;
  const int lanes = A.lanes;
  const int lane_bits = countr_zero(lanes);
  const Index row = thread >> lane_bits;
  const int lane = lane_id() & (lanes - 1);

  // Threads past the last row stay for the shuffles.
  spmv::Pack<Scalar, Count> sums;
  if (row < pattern.rows) sums = spmv::csr_lane_sums<Count>(A.matrix, row, lane, lane_bits, io);
  QUINTET_UNROLL
  for (int v = 0; v < Count; ++v) sums.of[v] = group_sum(sums.of[v], lanes);
  if (row < pattern.rows && lane == 0) spmv::store(io, row, sums);
}

}  // namespace quintet::detail::cuda_backend
