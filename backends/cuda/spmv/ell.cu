// ELL, after Bell and Garland, and sliced ELL (SELL-C-sigma): a thread to a row. A warp is one
// slice, so the choice of column code never diverges.
#include "backends/common/spmv/gpu_loops.hpp"
#include "backends/cuda/common/warp.cuh"
#include "backends/cuda/spmv/kernels.hpp"
#include "backends/cuda/spmv/start.cuh"
#include "backends/cuda/spmv/tuning.hpp"
#include "cuda_types.hpp"

namespace quintet::detail::cuda_backend {
namespace {

template <int Count, class Loads, class Stored, class Scalar, class Ordinal>
__global__ void __launch_bounds__(spmv::max_block_threads)
    ell_kernel(const spmv::EllLayout<Stored, Ordinal> A, const Operands<Scalar> io,
               const SampleBlocks sample) {
  wait_for_earlier_launches();
  if (sample.take_this_block()) return;
  spmv::multiply_row<Count, Loads>(A, global_thread(sample.product_block()), io);
}

static_assert(spmv::slice_rows == warp_lanes);

template <int Count, class Loads, class Stored, class Scalar, class Ordinal>
__global__ void __launch_bounds__(spmv::max_block_threads,
                                  (tuning::sliced_blocks<Count, Scalar, Ordinal>))
    sliced_kernel(const spmv::SlicedLayout<Stored, Ordinal> A, const Operands<Scalar> io,
                  const SampleBlocks sample) {
  wait_for_earlier_launches();
  if (sample.take_this_block()) return;
  spmv::multiply_row<Count, Loads>(A, global_thread(sample.product_block()), io);
}

}  // namespace

template <class Stored, class Scalar, class Ordinal>
cudaError_t multiply(cudaStream_t stream, const spmv::EllLayout<Stored, Ordinal>& A,
                     const Operands<Scalar>& io) {
  const bool streams = io.y.cols > 1 || A.shape.hints.streams;
  const auto kernel =
      !streams ? ell_kernel<1, PlainLoads, Stored, Scalar, Ordinal>
      : io.y.cols == 1
          ? ell_kernel<1, StreamingLoads, Stored, Scalar, Ordinal>
          : ell_kernel<spmv::vectors_per_pass, StreamingLoads, Stored, Scalar, Ordinal>;
  return launch_product(kernel, product_grid(A.pattern.rows, A.shape.block_threads, streams),
                        stream, A, io);
}

template <class Stored, class Scalar, class Ordinal>
cudaError_t multiply(cudaStream_t stream, const spmv::SlicedLayout<Stored, Ordinal>& A,
                     const Operands<Scalar>& io) {
  const bool streams = io.y.cols > 1 || A.shape.hints.streams;
  const auto kernel =
      !streams ? sliced_kernel<1, PlainLoads, Stored, Scalar, Ordinal>
      : io.y.cols == 1
          ? sliced_kernel<1, StreamingLoads, Stored, Scalar, Ordinal>
          : sliced_kernel<spmv::vectors_per_pass, StreamingLoads, Stored, Scalar, Ordinal>;
  return launch_product(kernel, product_grid(A.pattern.rows, A.shape.block_threads, streams),
                        stream, A, io);
}

#define QUINTET_INSTANTIATE(Scalar, Ordinal)                                              \
  template cudaError_t multiply(cudaStream_t, const spmv::EllLayout<Scalar, Ordinal>&,    \
                                const Operands<Scalar>&);                                 \
  template cudaError_t multiply(cudaStream_t, const spmv::SlicedLayout<Scalar, Ordinal>&, \
                                const Operands<Scalar>&);
QUINTET_FOR_SCALAR_ORDINAL(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::cuda_backend
