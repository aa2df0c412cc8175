// CSR-vector, after Bell and Garland: the kernel and its launch.
#include "backends/cuda/spmv/csr_vector.cuh"
#include "backends/cuda/spmv/kernels.hpp"
#include "backends/cuda/spmv/start.cuh"
#include "backends/cuda/spmv/tuning.hpp"
#include "cuda_types.hpp"

namespace quintet::detail::cuda_backend {
namespace {

template <int Count, bool HasBlocks, class Scalar, class Ordinal, class Offset>
__global__ void __launch_bounds__(spmv::max_block_threads,
                                  tuning::csr_blocks<Count, Scalar, Ordinal, Offset>)
    csr_vector_kernel(const spmv::CsrVectorLayout<Ordinal, Offset> A,
                      const spmv::Operands<Scalar> io,
                      const __grid_constant__ SampleBlocks sample) {
  wait_for_earlier_launches();
  if (sample.take_this_block()) return;
  multiply_csr_row<Count, HasBlocks>(A, global_thread(sample.other_block()), io);
}

template <bool HasBlocks, class Scalar, class Ordinal, class Offset>
auto kernel_for(Index vectors) {
  return vectors == 1
             ? csr_vector_kernel<1, HasBlocks, Scalar, Ordinal, Offset>
             : csr_vector_kernel<spmv::vectors_per_pass, HasBlocks, Scalar, Ordinal, Offset>;
}

}  // namespace

template <class Scalar, class Ordinal, class Offset>
cudaError_t multiply(cudaStream_t stream, const spmv::CsrVectorLayout<Ordinal, Offset>& A,
                     const spmv::Operands<Scalar>& io) {
  const auto kernel = A.matrix.has_blocks() ? kernel_for<true, Scalar, Ordinal, Offset>(io.y.cols)
                                            : kernel_for<false, Scalar, Ordinal, Offset>(io.y.cols);
  return launch_product(
      kernel, product_grid(A.matrix.rows() * A.lanes, A.shape.block_threads, false), stream, A, io);
}

#define QUINTET_INSTANTIATE(Scalar, Ordinal, Offset)                                         \
  template cudaError_t multiply(cudaStream_t, const spmv::CsrVectorLayout<Ordinal, Offset>&, \
                                const spmv::Operands<Scalar>&);
QUINTET_FOR_SCALAR_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::cuda_backend
