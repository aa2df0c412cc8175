// Sliced ELL: a warp to a slice, so the choice of column code never diverges.
#include "backends/cuda/common/warp.cuh"
#include "backends/cuda/spmv/kernels.hpp"
#include "backends/cuda/spmv/row_sums.cuh"
#include "backends/cuda/spmv/tuning.hpp"
#include "cuda_types.hpp"

namespace quintet::detail::cuda_backend {
namespace {

using Tuning = tuning::Sliced;
static_assert(spmv::slice_rows == warp_lanes);

template <int Count, class Scalar, class Ordinal>
__global__ void __launch_bounds__(Tuning::threads)
    sliced_kernel(const spmv::SlicedLayout<Scalar, Ordinal> A, const Operands<Scalar> io) {
  const Index position = global_thread();
  if (position >= A.pattern.rows) return;
  const spmv::SlicedRow at = A.pattern.locate(position);
  spmv::Pack<Scalar, Count> sums;
  spmv::with_columns<Ordinal, StreamingLoads>(at, [&](const auto& column_at) {
    sums = row_sums<Count, Tuning::unroll, StreamingLoads>(column_at, A.values + at.first_value(),
                                                           spmv::slice_rows, at.slice.width, io.x);
  });
  spmv::store(io, at.row, sums);
}

}  // namespace

template <class Scalar, class Ordinal>
cudaError_t multiply(cudaStream_t stream, const spmv::SlicedLayout<Scalar, Ordinal>& A,
                     const Operands<Scalar>& io) {
  const auto kernel = io.y.cols == 1 ? sliced_kernel<1, Scalar, Ordinal>
                                     : sliced_kernel<spmv::vectors_per_pass, Scalar, Ordinal>;
  return launch<Tuning::threads>(kernel, A.pattern.rows, stream, A, io);
}

#define QUINTET_INSTANTIATE(Scalar, Ordinal)                                              \
  template cudaError_t multiply(cudaStream_t, const spmv::SlicedLayout<Scalar, Ordinal>&, \
                                const Operands<Scalar>&);
QUINTET_FOR_SCALAR_ORDINAL(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::cuda_backend
