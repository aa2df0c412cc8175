// Merge-path CSR, after Merrill and Garland: the kernel and its launch.
#include "backends/cuda/spmv/kernels.hpp"
#include "backends/cuda/spmv/merge_path.cuh"
#include "backends/cuda/spmv/start.cuh"
#include "cuda_types.hpp"

namespace quintet::detail::cuda_backend {
namespace {

template <bool Counts, class Loads, class Scalar, class Ordinal, class Offset>
__global__ void __launch_bounds__(spmv::max_block_threads,
                                  tuning::csr_blocks<1, Scalar, Ordinal, Offset>)
    merge_path_kernel(const spmv::MergePathLayout<Scalar, Ordinal, Offset> A,
                      const spmv::Operands<Scalar> io,
                      const __grid_constant__ SampleBlocks sample) {
  wait_for_earlier_launches();
  if (sample.take_this_block()) return;
  multiply_tile<Counts, Loads>(A, sample.other_block(), io);
}

template <class Loads, class Scalar, class Ordinal, class Offset>
auto kernel_for(const spmv::MergePathLayout<Scalar, Ordinal, Offset>& A) {
  return A.arrivals.runs != nullptr ? merge_path_kernel<true, Loads, Scalar, Ordinal, Offset>
                                    : merge_path_kernel<false, Loads, Scalar, Ordinal, Offset>;
}

}  // namespace

template <class Scalar, class Ordinal, class Offset>
cudaError_t multiply(cudaStream_t stream, const spmv::MergePathLayout<Scalar, Ordinal, Offset>& A,
                     const spmv::Operands<Scalar>& io) {
  const int threads = A.shape.block_threads;
  const Grid grid = product_grid(A.carries.tiles * threads, threads, A.shape.hints.streams,
                                 merge_shared_bytes<Scalar>(threads));
  if (!A.shape.hints.streams) return launch_product(kernel_for<PlainLoads>(A), grid, stream, A, io);
  const auto kernel = kernel_for<StreamingLoads>(A);
  const int resident_threads =
      A.shape.hints.scatters ? tuning::MergePath::scattered_threads : tuning::MergePath::threads;
  const cudaError_t status = favour_cache(kernel, grid, resident_threads);
  return status == cudaSuccess ? launch_product(kernel, grid, stream, A, io) : status;
}

#define QUINTET_INSTANTIATE(Scalar, Ordinal, Offset)                                   \
  template cudaError_t multiply(cudaStream_t,                                          \
                                const spmv::MergePathLayout<Scalar, Ordinal, Offset>&, \
                                const spmv::Operands<Scalar>&);
QUINTET_FOR_SCALAR_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::cuda_backend
