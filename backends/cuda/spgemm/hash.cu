#include "backends/common/spgemm/hash.hpp"
#include "backends/cuda/spgemm/rows.cuh"

namespace quintet::detail::cuda_backend {
namespace {

/// Each block keeps one table of the workspace, and takes rows in turn.
template <class Job>
__global__ void __launch_bounds__(most_block_threads) global_hash_kernel(const Job job) {
  const OverlapScope overlap;
  const WholeBlock group(shared_memory());
  for (Index position = blockIdx.x; position < job.rows; position += gridDim.x) {
    spgemm::accumulate<spgemm::HashAccumulator>(group, job, position,
                                                shared_memory() + exchange_bytes,
                                                job.tables + blockIdx.x * job.shape.table_bytes);
    group.sync();
  }
}

}  // namespace

template <class Scalar, class Ordinal, class Offset>
cudaError_t accumulate_by_hash(cudaStream_t stream,
                               const spgemm::Job<Scalar, Ordinal, Offset>& job) {
  const spgemm::Shape& shape = job.shape;
  if (shape.algorithm == SpgemmAlgorithm::reg_hash) {
    return launch_on_groups<spgemm::HashAccumulator>(stream, job);
  }
  // It waits for the launch before, which may be using the same tables.
  const std::size_t bytes = exchange_bytes + shape.traversal_bytes;
  return launch(global_hash_kernel<spgemm::Job<Scalar, Ordinal, Offset>>,
                {job.groups * shape.threads, shape.threads, bytes}, stream, job);
}

#define QUINTET_ACCUMULATOR accumulate_by_hash
QUINTET_INSTANTIATE_JOBS
#undef QUINTET_ACCUMULATOR

}  // namespace quintet::detail::cuda_backend
