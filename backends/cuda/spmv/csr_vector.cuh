// CSR-vector, after Bell and Garland: a subwarp of 1 to 32 lanes strides along each row, then sums
// by shuffles.
#pragma once

#include "backends/common/spmv/gpu_loops.hpp"
#include "backends/cuda/common/warp.cuh"

namespace quintet::detail::cuda_backend {

template <int Count, bool HasBlocks = false, class Scalar, class Ordinal, class Offset>
__device__ __forceinline__ void multiply_csr_row(const spmv::CsrVectorLayout<Ordinal, Offset>& A,
                                                 Index thread, const spmv::Operands<Scalar>& io) {
  const Index rows = HasBlocks ? A.matrix.rows() : A.matrix.pattern.rows;
  const int lanes = A.lanes;
  const int lane_bits = countr_zero(lanes);
  const Index row = thread >> lane_bits;
  const int lane = lane_id() & (lanes - 1);

  // Threads past the last row stay for the shuffles.
  spmv::Pack<Scalar, Count> sums;
  if (row < rows) sums = spmv::lane_sums<Count, HasBlocks>(A.matrix, row, lane, lane_bits, io);
  QUINTET_UNROLL
  for (int v = 0; v < Count; ++v) sums.of[v] = group_sum(sums.of[v], lanes);
  if (row < rows && lane == 0) spmv::store(io, row, sums);
}

}  // namespace quintet::detail::cuda_backend
