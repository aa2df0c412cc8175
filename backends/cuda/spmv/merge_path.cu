// Merge-path CSR, after Merrill and Garland: the kernel and its launch.
#include "backends/cuda/spmv/kernels.hpp"
#include "backends/cuda/spmv/merge_path.cuh"
#include "backends/cuda/spmv/start.cuh"
#include "cuda_types.hpp"

namespace quintet::detail::cuda_backend {
namespace {

template <bool Counts, class Loads, class Stored, class Scalar, class Ordinal, class Offset>
__global__ void __launch_bounds__(spmv::max_block_threads,
                                  tuning::csr_blocks<1, Scalar, Ordinal, Offset>)
    merge_path_kernel(const spmv::MergePathLayout<Stored, Scalar, Ordinal, Offset> A,
                      const Operands<Scalar> io, const SampleBlocks sample) {
  wait_for_earlier_launches();
  if (sample.take_this_block()) return;
  multiply_tile<Counts, Loads>(A, sample.product_block(), io);
}

template <class Loads, class Stored, class Scalar, class Ordinal, class Offset>
auto kernel_for(const spmv::MergePathLayout<Stored, Scalar, Ordinal, Offset>& A) {
  return A.arrivals.runs != nullptr
             ? merge_path_kernel<true, Loads, Stored, Scalar, Ordinal, Offset>
             : merge_path_kernel<false, Loads, Stored, Scalar, Ordinal, Offset>;
}

}  // namespace

template <class Stored, class Scalar, class Ordinal, class Offset>
cudaError_t multiply(cudaStream_t stream,
                     const spmv::MergePathLayout<Stored, Scalar, Ordinal, Offset>& A,
                     const Operands<Scalar>& io) {
  const int threads = A.shape.block_threads;
  const Grid grid = product_grid(A.carries.tiles * threads, threads, A.shape.hints.streams,
                                 merge_shared_bytes<Scalar>(threads));
  if (!A.shape.hints.streams) return launch_product(kernel_for<PlainLoads>(A), grid, stream, A, io);
  const auto kernel = kernel_for<StreamingLoads>(A);
  const cudaError_t status = favour_cache(kernel, grid, tuning::MergePath::streaming_threads);
  return status == cudaSuccess ? launch_product(kernel, grid, stream, A, io) : status;
}

#define QUINTET_INSTANTIATE(Scalar, Ordinal, Offset)                                           \
  template cudaError_t multiply(cudaStream_t,                                                  \
                                const spmv::MergePathLayout<Scalar, Scalar, Ordinal, Offset>&, \
                                const Operands<Scalar>&);
QUINTET_FOR_SCALAR_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::cuda_backend
