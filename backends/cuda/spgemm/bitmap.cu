#include "backends/common/spgemm/bitmap.hpp"
#include "backends/cuda/spgemm/rows.cuh"

namespace quintet::detail::cuda_backend {

template <class Scalar, class Ordinal, class Offset>
cudaError_t accumulate_by_bitmap(cudaStream_t stream,
                                 const spgemm::Job<Scalar, Ordinal, Offset>& job) {
  return launch_on_crews<spgemm::BitmapAccumulator>(stream, job);
}

#define QUINTET_ACCUMULATOR accumulate_by_bitmap
QUINTET_INSTANTIATE_JOBS

}  // namespace quintet::detail::cuda_backend
