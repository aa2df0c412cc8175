#include "backends/common/spgemm/sort.hpp"
#include "backends/cuda/spgemm/rows.cuh"

namespace quintet::detail::cuda_backend {

template <class Scalar, class Ordinal, class Offset>
cudaError_t accumulate_by_sort(cudaStream_t stream,
                               const spgemm::Job<Scalar, Ordinal, Offset>& job) {
  // The symbolic phase's keys are bare columns.
  using Wide =
      std::conditional_t<spgemm::has_values<Scalar>, std::uint64_t, std::make_unsigned_t<Ordinal>>;
  if (job.shape.has_wide_keys) return launch_on_groups<spgemm::SortAccumulator<Wide>>(stream, job);
  return launch_on_groups<spgemm::SortAccumulator<std::uint32_t>>(stream, job);
}

#define QUINTET_ACCUMULATOR accumulate_by_sort
QUINTET_INSTANTIATE_JOBS
#undef QUINTET_ACCUMULATOR

}  // namespace quintet::detail::cuda_backend
