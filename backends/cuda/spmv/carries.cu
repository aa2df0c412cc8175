// Finishes the rows that span tiles. A row can span thousands, so each gets a warp.
#include "backends/common/spmv/vectors.hpp"
#include "backends/cuda/common/launch.cuh"
#include "backends/cuda/common/warp.cuh"
#include "backends/cuda/spmv/kernels.hpp"
#include "backends/cuda/spmv/tuning.hpp"
#include "cuda_types.hpp"

namespace quintet::detail::cuda_backend {
namespace {

template <class Scalar, class Ordinal>
__global__ void __launch_bounds__(tuning::Carries::threads)
    carries_kernel(const spmv::Carries<Scalar, Ordinal> carries, const Operands<Scalar> io) {
  wait_for_earlier_launches();
  const Index first = global_thread() / warp_lanes;
  if (first >= carries.tiles || !carries.starts_run(first)) return;
  const Ordinal row = carries.tile_rows[first + 1];
  Scalar sum(0);
  for (Index tile = first + lane_id(); tile < carries.tiles && carries.tile_rows[tile + 1] == row;
       tile += warp_lanes) {
    sum += carries.sums[tile];
  }
  sum = group_sum(sum, warp_lanes);
  if (lane_id() == 0 && !(sum == Scalar(0))) spmv::accumulate(io, row, sum);
}

}  // namespace

template <class Scalar, class Ordinal>
cudaError_t multiply(cudaStream_t stream, const spmv::Carries<Scalar, Ordinal>& carries,
                     const Operands<Scalar>& io) {
  return launch(carries_kernel<Scalar, Ordinal>,
                {carries.tiles * warp_lanes, tuning::Carries::threads, 0, Start::early}, stream,
                carries, io);
}

#define QUINTET_INSTANTIATE(Scalar, Ordinal)                                         \
  template cudaError_t multiply(cudaStream_t, const spmv::Carries<Scalar, Ordinal>&, \
                                const Operands<Scalar>&);
QUINTET_FOR_SCALAR_ORDINAL(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::cuda_backend
