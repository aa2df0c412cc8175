// Voxelisation: quantising the points before the sort, and compacting the voxels after it, by count
// and scan. A block takes one chunk of the points.
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>

#include "backends/cuda/common/launch.cuh"
#include "backends/cuda/conv/kernels.hpp"

namespace quintet::detail::cuda_backend {
namespace {

using namespace conv;

constexpr int quantise_threads = 512;
constexpr int numbering_threads = 1024;

__global__ void __launch_bounds__(quantise_threads)
    quantise_kernel(Quantiser quantiser, Bounds* bounds) {
  using Reduce = cub::BlockReduce<Bounds, quantise_threads>;
  __shared__ Reduce::TempStorage scratch;
  const Bounds own =
      quantiser.quantise(global_thread(), quantiser.points.rows, Index{gridDim.x} * blockDim.x);
  const Bounds all = Reduce(scratch).Reduce(own, [](Bounds a, const Bounds& b) {
    a.add(b);
    return a;
  });
  if (threadIdx.x == 0) bounds[blockIdx.x] = all;
}

/// Calls use(i, whether a voxel starts there) with all threads, for each round of the block's part.
template <class Use>
__device__ __forceinline__ void for_each_round(const SortedPoints& sorted, Index part_size,
                                               const Use& use) {
  const Index end = min(sorted.count, (blockIdx.x + 1) * part_size);
  for (Index first = blockIdx.x * part_size; first < end; first += numbering_threads) {
    const Index i = first + threadIdx.x;
    use(i, i < end && sorted.starts_voxel(i));
  }
}

__global__ void __launch_bounds__(numbering_threads)
    count_kernel(SortedPoints sorted, Index part_size, int* counts) {
  int count = 0;
  for_each_round(sorted, part_size,
                 [&](Index /*i*/, bool starts) { count += __syncthreads_count(starts); });
  if (threadIdx.x == 0) counts[blockIdx.x] = count;
}

__global__ void __launch_bounds__(numbering_threads)
    number_kernel(Numbering numbering, Index part_size, const int* counts) {
  using Scan = cub::BlockScan<int, numbering_threads, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ Scan::TempStorage scratch;
  int before = 0;
  int earlier = 0;
  for (unsigned part = threadIdx.x; part < blockIdx.x; part += numbering_threads)
    earlier += counts[part];
  Scan(scratch).ExclusiveSum(earlier, earlier, before);
  for_each_round(numbering.sorted, part_size, [&](Index i, bool starts) {
    int in_round = 0;
    __syncthreads();
    Scan(scratch).ExclusiveSum(starts ? 1 : 0, earlier, in_round);
    if (i < numbering.sorted.count) numbering.record(i, before + earlier, starts);
    before += in_round;
  });
}

}  // namespace

cudaError_t quantise(cudaStream_t stream, const Quantiser& quantiser, Bounds* bounds, Index parts) {
  return launch(quantise_kernel, {parts * quantise_threads, quantise_threads}, stream, quantiser,
                bounds);
}

cudaError_t number_voxels(cudaStream_t stream, const Numbering& numbering, int* counts,
                          Index parts) {
  const Index part_size = round_up(ceil_div(numbering.sorted.count, parts), numbering_threads);
  const Grid grid = {parts * numbering_threads, numbering_threads};
  if (const cudaError_t status =
          launch(count_kernel, grid, stream, numbering.sorted, part_size, counts))
    return status;
  return launch(number_kernel, grid, stream, numbering, part_size, counts);
}

}  // namespace quintet::detail::cuda_backend
