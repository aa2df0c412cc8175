// ILU(0): blocks draw the tasks of elimination.hpp in order, a few at a time, since the one counter
// gives out only a ticket every 1.5 ns. Where rows are short, a warp runs several at once, on
// subwarps. One may wait for another, which independent thread scheduling allows.
#include "backends/cuda/sptrsv/kernels.hpp"
#include "backends/cuda/sptrsv/tickets.cuh"
#include "cuda_types.hpp"

namespace quintet::detail::cuda_backend {
namespace {

constexpr int factor_block_threads = 128;

template <int Lanes>
struct Subwarp {
  unsigned mask = all_lanes >> (warp_lanes - Lanes) << (lane_id() / Lanes * Lanes);

  __device__ __forceinline__ int lane() const { return lane_id() % Lanes; }
  __device__ __forceinline__ bool keeps_waiting(bool waits) const {
    return __any_sync(mask, waits);
  }

  template <class Scalar>
  __device__ __forceinline__ Scalar from_lane(const Scalar& value, int source) const {
    if constexpr (std::is_arithmetic_v<Scalar>) {
      return __shfl_sync(mask, value, source, Lanes);
    } else {
      return Scalar(from_lane(value.re, source), from_lane(value.im, source));
    }
  }
};

template <int Lanes, bool IsRecorded, class Scalar, class Ordinal, class Offset>
__global__ void __launch_bounds__(factor_block_threads)
    factor_kernel(const sptrsv::Elimination<Scalar, Ordinal, Offset> job) {
  for (;; __syncthreads()) {
    const Index first = block_ticket(job.factors) * (factor_block_threads / Lanes);
    if (first >= job.task_count) return;
    const Index task = first + threadIdx.x / Lanes;
    if (task < job.task_count)
      sptrsv::eliminate<Lanes, IsRecorded, CachedLoads>(job, Subwarp<Lanes>(), task);
  }
}

}  // namespace

template <class Scalar, class Ordinal, class Offset>
cudaError_t factor(cudaStream_t stream, const sptrsv::Elimination<Scalar, Ordinal, Offset>& job) {
  const Grid grid = {job.resident_tasks * job.lanes, factor_block_threads};
  // Short tasks always have their look-ups recorded.
  auto kernel = factor_kernel<sptrsv::short_task_lanes, true, Scalar, Ordinal, Offset>;
  if (job.lanes == warp_lanes) {
    kernel = job.look_ups != nullptr ? factor_kernel<warp_lanes, true, Scalar, Ordinal, Offset>
                                     : factor_kernel<warp_lanes, false, Scalar, Ordinal, Offset>;
  }
  return launch(kernel, grid, stream, job);
}

#define QUINTET_INSTANTIATE(Scalar, Ordinal, Offset) \
  template cudaError_t factor(cudaStream_t, const sptrsv::Elimination<Scalar, Ordinal, Offset>&);
QUINTET_FOR_SCALAR_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::cuda_backend
