// A pull, and the tiling of x that it needs, in a launch each.
#include "backends/cuda/common/launch.cuh"
#include "backends/cuda/spmspv/pull.cuh"
#include "cuda_types.hpp"

namespace quintet::detail::cuda_backend {
namespace {

constexpr int pull_threads = 128;
/// The loads that a lane has in flight.
constexpr int pull_depth = 8;

template <bool IsFull, bool IsPlain, class Scalar, class Ordinal, class Offset>
__global__ void __launch_bounds__(pull_threads)
    pull_kernel(const MatrixLayout<Scalar, Ordinal, Offset> A, const Job<Scalar, Ordinal> job,
                const ProductStatus* status, bool is_direct) {
  __shared__ PullBatch<Scalar, pull_depth> batches[pull_threads / warp_lanes];
  const Index number = global_thread() / warp_lanes;
  if (number >= A.pull_count() || (!IsFull && job.x.current().size == 0)) return;
  const bool is_unsorted = status->is_unsorted != 0;
  const bool writes_y = IsFull && is_direct;
  if (writes_y && global_thread() == 0) *job.y_size = is_unsorted ? unsorted : job.y.length;
  pull_word<IsFull, IsPlain>(A, job, number, batches[threadIdx.x / warp_lanes], is_unsorted,
                             writes_y);
}

template <class Scalar, class Ordinal>
__global__ void tile_vector_kernel(const spmspv::TiledVector<Scalar, Ordinal> given,
                                   ProductStatus* status) {
  const auto x = given.current();
  const Index first = global_thread(Index{blockIdx.x} * pull_depth);
  bool is_in_order = true;
#pragma unroll
  for (int i = 0; i < pull_depth; ++i) {
    const Index position = first + Index{i} * pull_threads;
    if (x.is_full()) {
      is_in_order &= position >= x.size || x.indices[position] == position;
    } else if (position < x.size) {
      is_in_order = is_in_order && x.is_in_order(position);
      if (is_in_order) x.tile(position);
    }
  }
  if (!is_in_order) status->is_unsorted = 1;
}

}  // namespace

template <class Scalar, class Ordinal>
cudaError_t tile_vector(cudaStream_t stream, const Job<Scalar, Ordinal>& job,
                        ProductStatus* status) {
  const auto& x = job.x;
  if (!x.is_full()) {
    const auto count = static_cast<std::size_t>(spmspv::vector_tiles_for(x.length));
    if (const cudaError_t error = cudaMemsetAsync(x.tiles, 0, count * sizeof(*x.tiles), stream)) {
      return error;
    }
  }
  const Index blocks = ceil_div(x.size, Index{pull_depth} * pull_threads);
  return launch(tile_vector_kernel<Scalar, Ordinal>, {blocks * pull_threads, pull_threads}, stream,
                x, status);
}

template <class Scalar, class Ordinal, class Offset>
cudaError_t pull(cudaStream_t stream, const MatrixLayout<Scalar, Ordinal, Offset>& A,
                 const Job<Scalar, Ordinal>& job, ProductStatus* status, bool is_direct) {
  const bool is_plain = job.sums.semiring.is_plain() && A.csr.values != nullptr;
  const auto of_full_x = is_plain ? pull_kernel<true, true, Scalar, Ordinal, Offset>
                                  : pull_kernel<true, false, Scalar, Ordinal, Offset>;
  const auto of_any_x = is_plain ? pull_kernel<false, true, Scalar, Ordinal, Offset>
                                 : pull_kernel<false, false, Scalar, Ordinal, Offset>;
  return launch(job.x.is_full() ? of_full_x : of_any_x, {A.pull_count() * warp_lanes, pull_threads},
                stream, A, job, status, is_direct);
}

#define QUINTET_INSTANTIATE_VECTOR(Scalar, Ordinal) \
  template cudaError_t tile_vector(cudaStream_t, const Job<Scalar, Ordinal>&, ProductStatus*);
QUINTET_FOR_SCALAR_ORDINAL(QUINTET_INSTANTIATE_VECTOR)

#define QUINTET_INSTANTIATE(Scalar, Ordinal, Offset)                                    \
  template cudaError_t pull(cudaStream_t, const MatrixLayout<Scalar, Ordinal, Offset>&, \
                            const Job<Scalar, Ordinal>&, ProductStatus*, bool);
QUINTET_FOR_SCALAR_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::cuda_backend
