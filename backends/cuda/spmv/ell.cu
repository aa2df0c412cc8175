// ELL: a thread to a row.
#include "backends/common/spmv/row_sums.hpp"
#include "backends/cuda/spmv/kernels.hpp"
#include "backends/cuda/spmv/start.cuh"
#include "cuda_types.hpp"

namespace quintet::detail::cuda_backend {
namespace {

template <int Count, class Loads, class Scalar, class Ordinal>
__global__ void __launch_bounds__(spmv::max_block_threads)
    ell_kernel(const spmv::EllLayout<Scalar, Ordinal> A, const Operands<Scalar> io,
               const SampleBlocks sample) {
  wait_for_earlier_launches();
  if (sample.take_this_block()) return;
  spmv::multiply_row<Count, Loads>(A, global_thread(sample.product_block()), io);
}

}  // namespace

template <class Scalar, class Ordinal>
cudaError_t multiply(cudaStream_t stream, const spmv::EllLayout<Scalar, Ordinal>& A,
                     const Operands<Scalar>& io) {
  const bool streams = io.y.cols > 1 || A.shape.hints.streams;
  const auto kernel = !streams ? ell_kernel<1, PlainLoads, Scalar, Ordinal>
                      : io.y.cols == 1
                          ? ell_kernel<1, StreamingLoads, Scalar, Ordinal>
                          : ell_kernel<spmv::vectors_per_pass, StreamingLoads, Scalar, Ordinal>;
  return launch_product(kernel, product_grid(A.pattern.rows, A.shape.block_threads, streams),
                        stream, A, io);
}

#define QUINTET_INSTANTIATE(Scalar, Ordinal)                                           \
  template cudaError_t multiply(cudaStream_t, const spmv::EllLayout<Scalar, Ordinal>&, \
                                const Operands<Scalar>&);
QUINTET_FOR_SCALAR_ORDINAL(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::cuda_backend
