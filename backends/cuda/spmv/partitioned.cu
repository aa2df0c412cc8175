// Row partitions in different formats, after Guo et al. (TeraGrid 2011), in one launch. A whole
// block takes the same branch.
#include "backends/cuda/spmv/csr_vector.cuh"
#include "backends/cuda/spmv/kernels.hpp"
#include "backends/cuda/spmv/merge_path.cuh"
#include "backends/cuda/spmv/start.cuh"
#include "cuda_types.hpp"

namespace quintet::detail::cuda_backend {
namespace {

template <class Loads, class Scalar, class Ordinal, class Offset>
__global__ void __launch_bounds__(spmv::max_block_threads,
                                  (tuning::sliced_blocks<1, Scalar, Ordinal>))
    partitioned_kernel(const spmv::PartitionedLayout<Scalar, Ordinal, Offset> A,
                       const spmv::Operands<Scalar> all_rows,
                       const __grid_constant__ SampleBlocks sample) {
  wait_for_earlier_launches();
  if (sample.take_this_block()) return;
  const auto& part = A.part_of(static_cast<int>(sample.other_block()));
  const Index block = sample.other_block() - part.first_block;
  const spmv::Operands<Scalar> io = spmv::from_row(all_rows, part.first_row);
  switch (part.format) {
    case spmv::PartFormat::csr_vector:
      return multiply_csr_row<1>(part.csr_vector, global_thread(block), io);
    case spmv::PartFormat::sliced_ell:
      spmv::multiply_row<1, Loads>(part.sliced_ell, global_thread(block), io);
      return;
    case spmv::PartFormat::merge_path:
      return part.merge_path.arrivals.runs != nullptr
                 ? multiply_tile<true, Loads>(part.merge_path, block, io)
                 : multiply_tile<false, Loads>(part.merge_path, block, io);
  }
}

}  // namespace

template <class Scalar, class Ordinal, class Offset>
cudaError_t multiply(cudaStream_t stream, const spmv::PartitionedLayout<Scalar, Ordinal, Offset>& A,
                     const spmv::Operands<Scalar>& io) {
  const auto kernel = A.shape.hints.streams
                          ? partitioned_kernel<StreamingLoads, Scalar, Ordinal, Offset>
                          : partitioned_kernel<PlainLoads, Scalar, Ordinal, Offset>;
  const int threads = A.shape.block_threads;
  return launch_product(kernel,
                        product_grid(Index{A.blocks()} * threads, threads, A.shape.hints.streams,
                                     merge_shared_bytes<Scalar>(threads)),
                        stream, A, io);
}

#define QUINTET_INSTANTIATE(Scalar, Ordinal, Offset)                                     \
  template cudaError_t multiply(cudaStream_t,                                            \
                                const spmv::PartitionedLayout<Scalar, Ordinal, Offset>&, \
                                const spmv::Operands<Scalar>&);
QUINTET_FOR_SCALAR_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::cuda_backend
