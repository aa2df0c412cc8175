#include "backends/cuda/common/sort.hpp"

#include <cub/device/device_radix_sort.cuh>

namespace quintet::detail::cuda_backend {

cudaError_t sort_keys(cudaStream_t stream, void* scratch, std::size_t& scratch_bytes,
                      std::uint64_t*& keys, std::uint64_t*& spare, Index count, int first_bit,
                      int last_bit) {
  cub::DoubleBuffer<std::uint64_t> buffers(keys, spare);
  const cudaError_t status = cub::DeviceRadixSort::SortKeys(scratch, scratch_bytes, buffers, count,
                                                            first_bit, last_bit, stream);
  keys = buffers.Current();
  spare = buffers.Alternate();
  return status;
}

}  // namespace quintet::detail::cuda_backend
