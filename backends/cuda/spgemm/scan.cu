#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <cub/device/device_scan.cuh>

#include "backends/cuda/spgemm/kernels.hpp"

namespace quintet::detail::cuda_backend {
namespace {

/// The input of the scan: the first offset, and then the sizes.
template <class Offset>
struct Increment {
  const int* sizes;
  Offset first;

  QUINTET_FUNCTION Offset operator()(Index i) const { return i == 0 ? first : sizes[i - 1]; }
};

}  // namespace

cudaError_t scan_sizes(cudaStream_t stream, void* scratch, const int* sizes, Index rows,
                       Index first, AnyOffsets offsets) {
  auto scratch_bytes = static_cast<std::size_t>(scan_bytes(rows));
  const auto scan = [&]<class Offset>(Offset* out) {
    const auto increments = thrust::make_transform_iterator(
        thrust::counting_iterator<Index>(0), Increment<Offset>{sizes, static_cast<Offset>(first)});
    return cub::DeviceScan::InclusiveSum(scratch, scratch_bytes, increments, out, rows + 1, stream);
  };
  if (offsets.is_wide) return scan(static_cast<std::int64_t*>(offsets.data));
  return scan(static_cast<std::int32_t*>(offsets.data));
}

}  // namespace quintet::detail::cuda_backend
