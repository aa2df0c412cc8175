// ELL, after Bell and Garland, and sliced ELL (SELL-C-sigma): a thread to a row. A warp is one
// slice, so the choice of code never diverges.
#include "backends/common/spmv/gpu_loops.hpp"
#include "backends/cuda/common/warp.cuh"
#include "backends/cuda/spmv/kernels.hpp"
#include "backends/cuda/spmv/start.cuh"
#include "backends/cuda/spmv/tuning.hpp"
#include "cuda_types.hpp"

namespace quintet::detail::cuda_backend {
namespace {

static_assert(spmv::slice_rows == warp_lanes);

/// One vector must be contiguous.
template <int Count, class Loads, class Scalar, class Layout>
__global__ void __launch_bounds__(spmv::max_block_threads,
                                  (tuning::sliced_blocks<Count, Scalar, typename Layout::Column>))
    padded_kernel(const Layout A, const spmv::Operands<Scalar> given,
                  const __grid_constant__ SampleBlocks sample) {
  wait_for_earlier_launches();
  if (sample.take_this_block()) return;
  spmv::Operands<Scalar> io = given;
  if constexpr (Count == 1) io.x.row_stride = 1;
  const Scalar term = spmv::multiply_row<Count, Loads>(A, global_thread(sample.other_block()), io);
  if (Count > 2 || io.dot_terms == nullptr) return;
  const Scalar sum = group_sum(term, warp_lanes);
  const Index row = global_thread(sample.other_block());
  if (lane_id() == 0 && row < A.pattern.rows) io.dot_terms[row / warp_lanes] = sum;
}

template <class Scalar, class Layout>
cudaError_t multiply_padded(cudaStream_t stream, const Layout& A,
                            const spmv::Operands<Scalar>& io) {
  const bool is_contiguous = io.y.cols == 1 && io.x.row_stride == 1;
  const bool streams = !is_contiguous || A.shape.hints.streams;
  const auto kernel = !streams        ? padded_kernel<1, PlainLoads, Scalar, Layout>
                      : is_contiguous ? padded_kernel<1, StreamingLoads, Scalar, Layout>
                      : io.y.cols <= 2
                          ? padded_kernel<2, StreamingLoads, Scalar, Layout>
                          : padded_kernel<spmv::vectors_per_pass, StreamingLoads, Scalar, Layout>;
  return launch_product(kernel, product_grid(A.pattern.rows, A.shape.block_threads, streams),
                        stream, A, io);
}

}  // namespace

template <class Scalar, class Ordinal>
cudaError_t multiply(cudaStream_t stream, const spmv::EllLayout<Ordinal>& A,
                     const spmv::Operands<Scalar>& io) {
  return multiply_padded(stream, A, io);
}

template <class Scalar, class Ordinal>
cudaError_t multiply(cudaStream_t stream, const spmv::SlicedLayout<Ordinal>& A,
                     const spmv::Operands<Scalar>& io) {
  return multiply_padded(stream, A, io);
}

#define QUINTET_INSTANTIATE(Scalar, Ordinal)                                      \
  template cudaError_t multiply(cudaStream_t, const spmv::EllLayout<Ordinal>&,    \
                                const spmv::Operands<Scalar>&);                   \
  template cudaError_t multiply(cudaStream_t, const spmv::SlicedLayout<Ordinal>&, \
                                const spmv::Operands<Scalar>&);
QUINTET_FOR_SCALAR_ORDINAL(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::cuda_backend
