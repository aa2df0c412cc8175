#include "backends/cuda/common/sort.hpp"

#include <cub/device/device_radix_sort.cuh>
#include <utility>

#include "backends/cuda/common/launch.cuh"
#include "backends/cuda/common/processors.hpp"
#include "backends/cuda/common/small_sort.cuh"

namespace quintet::detail::cuda_backend {

cudaError_t sort_keys(cudaStream_t stream, void* scratch, std::size_t& scratch_bytes,
                      std::uint64_t*& keys, std::uint64_t*& spare, Index count, int first_bit,
                      int last_bit) {
  int processors = 0;
  if (const cudaError_t status = stream_processors(stream, processors)) return status;
  // CUB has one launch of its own for as few keys as a block holds.
  if (const Index blocks = ceil_div(count, small_sort::block_keys);
      blocks > 1 && blocks <= processors) {
    scratch_bytes = static_cast<std::size_t>(blocks) * small_sort::digits * sizeof(int);
    if (scratch == nullptr) return cudaSuccess;
    const small_sort::Job job = {keys,      spare,    static_cast<int>(count),
                                 first_bit, last_bit, static_cast<int*>(scratch)};
    if (ceil_div(last_bit - first_bit, small_sort::digit_bits) % 2 == 1) std::swap(keys, spare);
    return launch(small_sort::sort_kernel,
                  {.threads = blocks * small_sort::block_threads,
                   .block_threads = small_sort::block_threads,
                   .start = Start::together},
                  stream, job);
  }
  cub::DoubleBuffer<std::uint64_t> buffers(keys, spare);
  const cudaError_t status = cub::DeviceRadixSort::SortKeys(scratch, scratch_bytes, buffers, count,
                                                            first_bit, last_bit, stream);
  keys = buffers.Current();
  spare = buffers.Alternate();
  return status;
}

}  // namespace quintet::detail::cuda_backend
