// COO, after Bell and Garland: a warp to a tile of entries, which it reduces 32 at a time with a
// segmented scan. A second kernel, which merge path uses too, adds the tiles' carry-outs to y.
#include "backends/common/spmv/gpu_loops.hpp"
#include "backends/cuda/common/launch.cuh"
#include "backends/cuda/common/loads.cuh"
#include "backends/cuda/common/warp.cuh"
#include "backends/cuda/spmv/kernels.hpp"
#include "backends/cuda/spmv/tuning.hpp"
#include "cuda_types.hpp"

namespace quintet::detail::cuda_backend {
namespace {

/// Adds to y the rows that end among the warp's 32 products, and returns the sum of the one that
/// does not. `open` is that sum from the round before.
template <class Scalar, class Ordinal>
__device__ __forceinline__ Scalar reduce_round(Scalar product, Ordinal row, bool ends_row,
                                               Scalar open, const spmv::Operands<Scalar>& io) {
  if (lane_id() == 0) product += open;
  const Scalar sum = segmented_scan(product, __ballot_sync(all_lanes, ends_row) << 1);
  if (ends_row) spmv::accumulate(io, row, sum);
  return from_lane(ends_row ? Scalar(0) : sum, warp_lanes - 1);
}

template <class Scalar, class Ordinal>
__global__ void __launch_bounds__(tuning::Coo::threads)
    coo_kernel(const spmv::CooLayout<Scalar, Ordinal> A, const spmv::Operands<Scalar> io) {
  constexpr int tile_entries = spmv::CooLayout<Scalar, Ordinal>::tile_entries;
  const Index tile = global_thread() / warp_lanes;
  if (tile >= A.carries.tiles) return;
  const Index start = tile * tile_entries;
  const int count = static_cast<int>(min(A.entries - start, Index{tile_entries}));
  const Ordinal row_after = A.carries.tile_rows[tile + 1];
  const auto row_at = [&](int i) {
    return i < count ? StreamingLoads::reused(A.rows + start + i) : row_after;
  };

  Scalar open(0);
  for (int first = 0; first < count; first += spmv::entries_in_flight * warp_lanes) {
    Ordinal rows[spmv::entries_in_flight];
    bool ends_row[spmv::entries_in_flight];
    QUINTET_UNROLL
    for (int u = 0; u < spmv::entries_in_flight; ++u) {
      const int i = first + u * warp_lanes + lane_id();
      rows[u] = row_at(i);
      ends_row[u] = rows[u] != row_at(i + 1);
    }
    Scalar products[spmv::entries_in_flight];
    spmv::load_products<StreamingLoads>(products, A.columns, A.values, start, first + lane_id(),
                                        warp_lanes, count, io);
    QUINTET_UNROLL
    for (int u = 0; u < spmv::entries_in_flight; ++u) {
      open = reduce_round(products[u], rows[u], ends_row[u], open, io);
    }
  }
  if (lane_id() == 0) A.carries.sums[tile] = open;
}

/// A row can span thousands of tiles, so each gets a warp.
template <class Scalar, class Ordinal>
__global__ void __launch_bounds__(tuning::Carries::threads)
    carries_kernel(const spmv::Carries<Scalar, Ordinal> carries, const spmv::Operands<Scalar> io) {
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
cudaError_t multiply(cudaStream_t stream, const spmv::CooLayout<Scalar, Ordinal>& A,
                     const spmv::Operands<Scalar>& io) {
  return launch(coo_kernel<Scalar, Ordinal>, {A.carries.tiles * warp_lanes, tuning::Coo::threads},
                stream, A, io);
}

template <class Scalar, class Ordinal>
cudaError_t multiply(cudaStream_t stream, const spmv::Carries<Scalar, Ordinal>& carries,
                     const spmv::Operands<Scalar>& io) {
  return launch(carries_kernel<Scalar, Ordinal>,
                {carries.tiles * warp_lanes, tuning::Carries::threads, 0, Start::early}, stream,
                carries, io);
}

#define QUINTET_INSTANTIATE(Scalar, Ordinal)                                           \
  template cudaError_t multiply(cudaStream_t, const spmv::CooLayout<Scalar, Ordinal>&, \
                                const spmv::Operands<Scalar>&);                        \
  template cudaError_t multiply(cudaStream_t, const spmv::Carries<Scalar, Ordinal>&,   \
                                const spmv::Operands<Scalar>&);
QUINTET_FOR_SCALAR_ORDINAL(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::cuda_backend
