#include "backends/common/spgemm/split_bitmap.hpp"
#include "backends/cuda/spgemm/rows.cuh"

namespace quintet::detail::cuda_backend {
namespace {

template <class Job>
__global__ void __launch_bounds__(most_block_threads) split_bitmap_kernel(const Job job) {
  const OverlapScope overlap;
  spgemm::run_stage(WholeBlock(shared_memory()), job, blockIdx.x, shared_memory() + exchange_bytes);
}

}  // namespace

template <class Scalar, class Ordinal, class Offset>
cudaError_t accumulate_by_bitmap(cudaStream_t stream,
                                 const spgemm::Job<Scalar, Ordinal, Offset>& job) {
  const spgemm::Shape& shape = job.shape;
  if (shape.parts == 1) return launch_on_groups<spgemm::BitmapAccumulator>(stream, job);
  // It waits for the launch before, which is the last stage or may be using the same tables.
  const std::size_t bytes = exchange_bytes + shape.traversal_bytes;
  return launch(split_bitmap_kernel<spgemm::Job<Scalar, Ordinal, Offset>>,
                {tasks_of(job) * shape.threads, shape.threads, bytes}, stream, job);
}

#define QUINTET_ACCUMULATOR accumulate_by_bitmap
QUINTET_INSTANTIATE_JOBS
#undef QUINTET_ACCUMULATOR

}  // namespace quintet::detail::cuda_backend
