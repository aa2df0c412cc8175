// CSR-vector: a group of 1 to 32 lanes strides along each row, then sums by shuffles.
#include "backends/cuda/common/warp.cuh"
#include "backends/cuda/spmv/kernels.hpp"
#include "backends/cuda/spmv/row_sums.cuh"
#include "backends/cuda/spmv/tuning.hpp"
#include "cuda_types.hpp"

namespace quintet::detail::cuda_backend {
namespace {

using Tuning = tuning::CsrVector;

template <int Count, class Scalar, class Ordinal, class Offset>
__global__ void __launch_bounds__(Tuning::threads)
    csr_vector_kernel(const spmv::CsrVectorLayout<Scalar, Ordinal, Offset> A,
                      const Operands<Scalar> io) {
  const auto& pattern = A.matrix.pattern;
  const int lane_bits = __ffs(A.lanes) - 1;
  const Index row = global_thread() >> lane_bits;
  const int lane = lane_id() & (A.lanes - 1);

  // Threads past the last row stay for the shuffles.
  spmv::Pack<Scalar, Count> sums;
  if (row < pattern.rows) {
    const Index first = Index{pattern.offsets[row]} + lane;
    const auto steps =
        static_cast<Offset>((pattern.offsets[row + 1] - first + A.lanes - 1) >> lane_bits);
    const Ordinal* columns = pattern.columns + first;
    const auto column_at = [&](Index step) { return CachedLoads::once(columns + step * A.lanes); };
    sums = row_sums<Count, Tuning::unroll, CachedLoads>(column_at, A.matrix.values + first, A.lanes,
                                                        steps, io.x);
  }
  QUINTET_UNROLL
  for (int v = 0; v < Count; ++v) sums.of[v] = group_sum(sums.of[v], A.lanes);
  if (row < pattern.rows && lane == 0) spmv::store(io, row, sums);
}

}  // namespace

template <class Scalar, class Ordinal, class Offset>
cudaError_t multiply(cudaStream_t stream, const spmv::CsrVectorLayout<Scalar, Ordinal, Offset>& A,
                     const Operands<Scalar>& io) {
  const auto kernel = io.y.cols == 1
                          ? csr_vector_kernel<1, Scalar, Ordinal, Offset>
                          : csr_vector_kernel<spmv::vectors_per_pass, Scalar, Ordinal, Offset>;
  return launch<Tuning::threads>(kernel, A.matrix.pattern.rows * A.lanes, stream, A, io);
}

#define QUINTET_INSTANTIATE(Scalar, Ordinal, Offset)                                   \
  template cudaError_t multiply(cudaStream_t,                                          \
                                const spmv::CsrVectorLayout<Scalar, Ordinal, Offset>&, \
                                const Operands<Scalar>&);
QUINTET_FOR_SCALAR_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::cuda_backend
