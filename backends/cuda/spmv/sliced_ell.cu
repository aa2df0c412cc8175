// Sliced ELL: a warp to a slice, so the choice of column code never diverges.
#include "backends/common/spmv/row_sums.hpp"
#include "backends/cuda/common/warp.cuh"
#include "backends/cuda/spmv/kernels.hpp"
#include "backends/cuda/spmv/start.cuh"
#include "backends/cuda/spmv/tuning.hpp"
#include "cuda_types.hpp"

namespace quintet::detail::cuda_backend {
namespace {

static_assert(spmv::slice_rows == warp_lanes);

template <int Count, class Loads, class Scalar, class Ordinal>
__global__ void __launch_bounds__(spmv::max_block_threads,
                                  (tuning::sliced_blocks<Count, Scalar, Ordinal>))
    sliced_kernel(const spmv::SlicedLayout<Scalar, Ordinal> A, const Operands<Scalar> io,
                  const SampleBlocks sample) {
  wait_for_earlier_launches();
  if (sample.take_this_block()) return;
  spmv::multiply_row<Count, Loads>(A, global_thread(sample.product_block()), io);
}

}  // namespace

template <class Scalar, class Ordinal>
cudaError_t multiply(cudaStream_t stream, const spmv::SlicedLayout<Scalar, Ordinal>& A,
                     const Operands<Scalar>& io) {
  const bool streams = io.y.cols > 1 || A.shape.hints.streams;
  const auto kernel = !streams ? sliced_kernel<1, PlainLoads, Scalar, Ordinal>
                      : io.y.cols == 1
                          ? sliced_kernel<1, StreamingLoads, Scalar, Ordinal>
                          : sliced_kernel<spmv::vectors_per_pass, StreamingLoads, Scalar, Ordinal>;
  return launch_product(kernel, product_grid(A.pattern.rows, A.shape.block_threads, streams),
                        stream, A, io);
}

#define QUINTET_INSTANTIATE(Scalar, Ordinal)                                              \
  template cudaError_t multiply(cudaStream_t, const spmv::SlicedLayout<Scalar, Ordinal>&, \
                                const Operands<Scalar>&);
QUINTET_FOR_SCALAR_ORDINAL(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::cuda_backend
