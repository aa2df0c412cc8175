// Merge-path CSR: a block to a tile of equal rows plus entries.
//
// The block streams its entries with no regard to rows, leaving the products in shared memory. Only
// the summing follows the rows, and uneven rows cost little there.
#include <cstdint>

#include "backends/cuda/common/warp.cuh"
#include "backends/cuda/spmv/kernels.hpp"
#include "backends/cuda/spmv/products.cuh"
#include "backends/cuda/spmv/tuning.hpp"
#include "cuda_types.hpp"

namespace quintet::detail::cuda_backend {
namespace {

using Tuning = tuning::MergePath;
constexpr int entries_per_thread = spmv::merge_tile_items / Tuning::threads;
static_assert(spmv::merge_tile_items % Tuning::threads == 0);

/// The widest groups of lanes that still let the block take all its segments in one round.
__device__ __forceinline__ int lane_bits_for(int segments) {
  const int lanes = smaller(larger(Tuning::threads / segments, 1), warp_lanes);
  return warp_lanes - 1 - __clz(lanes);
}

/// The sum of products[begin, end), taken by an aligned group of `lanes`.
template <class Scalar>
__device__ __forceinline__ Scalar range_sum(const Scalar* products, int begin, int end, int lanes) {
  Scalar sum(0);
#pragma unroll 2
  for (int i = begin + (lane_id() & (lanes - 1)); i < end; i += lanes) sum += products[i];
  return group_sum(sum, lanes);
}

/// As range_sum, but the whole warp takes each range that would keep its group long. The result is
/// in a group's first lane.
template <class Scalar>
__device__ __forceinline__ Scalar segment_sum(const Scalar* products, int begin, int end,
                                              int lanes) {
  const bool is_long = lanes < warp_lanes && end - begin > lanes * Tuning::group_steps;
  Scalar sum = range_sum(products, begin, is_long ? begin : end, lanes);
  const bool leads_group = (lane_id() & (lanes - 1)) == 0;
  for (unsigned waiting = __ballot_sync(all_lanes, is_long && leads_group); waiting != 0;
       waiting &= waiting - 1) {
    const int owner = __ffs(static_cast<int>(waiting)) - 1;
    const Scalar total =
        range_sum(products, from_lane(begin, owner), from_lane(end, owner), warp_lanes);
    if (lane_id() == owner) sum = total;
  }
  return sum;
}

template <class Scalar, class Ordinal, class Offset>
__global__ void __launch_bounds__(Tuning::threads)
    merge_path_kernel(const spmv::MergePathLayout<Scalar, Ordinal, Offset> A,
                      const Operands<Scalar> io) {
  __shared__ Scalar products[spmv::merge_tile_items];
  __shared__ std::int16_t starts[spmv::merge_tile_items + 2];

  const int thread = static_cast<int>(threadIdx.x);
  const auto tile = A.tile(blockIdx.x);
  const int segments = tile.rows + 1;

  // Requested ahead of the products, so that the two latencies overlap.
  const int first_start = A.segment_start(tile, thread);
  Scalar loaded[entries_per_thread];
  load_products<Tuning::threads>(loaded, A.matrix.pattern.columns + tile.first_entry,
                                 A.matrix.values + tile.first_entry, thread, tile.entries, io.x);
  starts[thread] = static_cast<std::int16_t>(first_start);
  for (int segment = thread + Tuning::threads; segment <= segments; segment += Tuning::threads) {
    starts[segment] = static_cast<std::int16_t>(A.segment_start(tile, segment));
  }
  QUINTET_UNROLL
  for (int u = 0; u < entries_per_thread; ++u) products[thread + u * Tuning::threads] = loaded[u];
  __syncthreads();

  const int lane_bits = lane_bits_for(segments);
  const int lanes = 1 << lane_bits;
  // A warp leaves the loop as one, for the sake of its shuffles.
  for (int first = (thread - lane_id()) >> lane_bits; first < segments;
       first += Tuning::threads >> lane_bits) {
    const int segment = first + (lane_id() >> lane_bits);
    const bool exists = segment < segments;
    const Scalar sum = segment_sum(products, exists ? starts[segment] : 0,
                                   exists ? starts[segment + 1] : 0, lanes);
    if (!exists || (thread & (lanes - 1)) != 0) continue;
    if (segment < tile.rows) {
      spmv::store(io, tile.first_row + segment, sum);
    } else {
      A.carries.sums[blockIdx.x] = sum;
    }
  }
}

}  // namespace

template <class Scalar, class Ordinal, class Offset>
cudaError_t multiply(cudaStream_t stream, const spmv::MergePathLayout<Scalar, Ordinal, Offset>& A,
                     const Operands<Scalar>& io) {
  return launch<Tuning::threads>(merge_path_kernel<Scalar, Ordinal, Offset>,
                                 A.carries.tiles * Tuning::threads, stream, A, io);
}

#define QUINTET_INSTANTIATE(Scalar, Ordinal, Offset)                                   \
  template cudaError_t multiply(cudaStream_t,                                          \
                                const spmv::MergePathLayout<Scalar, Ordinal, Offset>&, \
                                const Operands<Scalar>&);
QUINTET_FOR_SCALAR_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::cuda_backend
