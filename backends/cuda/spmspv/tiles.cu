// The row-wise and column-wise kernels of TileSpMSpV (ICPP 2022). In both a warp takes a row block,
// reads 32 of its tiles' headers at a time, and shares the entries of those that x meets among its
// lanes.
#include "backends/cuda/common/launch.cuh"
#include "backends/cuda/common/ranges.cuh"
#include "backends/cuda/spmspv/kernels.hpp"
#include "cuda_types.hpp"

namespace quintet::detail::cuda_backend {
namespace {

using spmspv::Job;
using spmspv::MatrixLayout;
using spmspv::Tiles;

constexpr int tile_threads = 128;
constexpr int widest_tile = 64;

/// Calls visit(row within the block, column, entry, exists) on all lanes, for the entries of the
/// tiles for which matters(column block) holds.
template <class Scalar, class Ordinal, class Offset, class Matters, class Visit>
__device__ __forceinline__ void for_each_entry(const Tiles<Scalar, Ordinal, Offset>& tiles,
                                               Index row_block, const Matters& matters,
                                               const Visit& visit) {
  const Index end = tiles.row_block_starts[row_block + 1];
  for (Index headers = tiles.row_block_starts[row_block]; headers < end; headers += warp_lanes) {
    const Index tile = min(headers + lane_id(), end - 1);
    const Ordinal col_block = tiles.col_blocks[tile];
    const Offset first = tiles.tile_starts[tile];
    const auto length = static_cast<int>(tiles.tile_starts[tile + 1] - first);
    const bool is_live = headers + lane_id() < end && matters(col_block);
    for_each_in_ranges(is_live ? length : 0, [&](int owner, int i, bool exists) {
      const Index entry = Index{from_lane(first, owner)} + (exists ? i : 0);
      const auto at = tiles.coordinates_of(entry);
      visit(at.row, (from_lane(col_block, owner) << tiles.shift) + at.col, entry, exists);
    });
  }
}

template <class Scalar, class Ordinal, class Offset>
__global__ void __launch_bounds__(tile_threads)
    tile_rows_kernel(const Tiles<Scalar, Ordinal, Offset> tiles, const Job<Scalar, Ordinal> job,
                     const ProductStatus* status) {
  __shared__ Scalar row_block_sums[tile_threads / warp_lanes][widest_tile];
  Scalar* sums = row_block_sums[threadIdx.x / warp_lanes];
  const Index row_block = global_thread() / warp_lanes;
  if (row_block >= tiles.row_blocks || status->is_unsorted != 0 || job.x.current().size == 0)
    return;
  const SemiringOps& semiring = job.sums.semiring;
  const auto zero = semiring.zero<Scalar>();
  for (int row = lane_id(); row < widest_tile; row += warp_lanes) sums[row] = zero;
  __syncwarp();

  std::uint64_t present = 0;
  for_each_entry(
      tiles, row_block, [&](Ordinal col_block) { return job.x.meets(col_block, tiles.shift); },
      [&](int row, Ordinal column, Index entry, bool exists) {
        const Ordinal position = exists ? job.x.find(column) : -1;
        if (lanes_where(position >= 0) == 0) return;
        Scalar product = zero;
        if (position >= 0) {
          product = semiring.multiply(value_or_one(tiles.values, entry), job.x.values[position]);
          present |= std::uint64_t{1} << row;
        }
        const unsigned ends = lanes_where(from_lane(row, lane_id() + 1) != row) | 1U << 31;
        const Scalar sum = segmented_scan(product, ends << 1, semiring);
        if ((ends >> lane_id() & 1) != 0) semiring.add_to(Atomics(), sums[row], sum);
        __syncwarp();
      });

  present = group_sum(present, warp_lanes, [](std::uint64_t a, std::uint64_t b) { return a | b; });
  for (int row = lane_id(); row < widest_tile; row += warp_lanes) {
    if ((present >> row & 1) != 0)
      job.sums.add(Atomics(), (row_block << tiles.shift) + row, sums[row]);
  }
}

/// A warp looks at a few entries of x, and takes the row blocks that one of them is the first to
/// meet.
template <class Scalar, class Ordinal, class Offset>
__global__ void __launch_bounds__(tile_threads)
    tile_columns_kernel(const Tiles<Scalar, Ordinal, Offset> tiles, const Job<Scalar, Ordinal> job,
                        const ProductStatus* status, int entries_a_warp) {
  if (status->is_unsorted != 0) return;
  const auto x = job.x.current();
  const Index own = global_thread() / warp_lanes * entries_a_warp + lane_id();
  const bool is_first = lane_id() < entries_a_warp && own < x.size && x.is_first(own, tiles.shift);
  const Ordinal own_row_block = is_first ? x.indices[own] >> tiles.shift : 0;
  for (unsigned owners = lanes_where(is_first); owners != 0; owners &= owners - 1) {
    const Ordinal row_block = from_lane(own_row_block, countr_zero(owners));
    for_each_entry(
        tiles, row_block, [](Ordinal /*col_block*/) { return true; },
        [&](int column, Ordinal row, Index entry, bool exists) {
          const Ordinal position = exists ? x.find((row_block << tiles.shift) + column) : -1;
          if (position < 0) return;
          job.sums.add(
              Atomics(), row,
              job.sums.semiring.multiply(value_or_one(tiles.values, entry), x.values[position]));
        });
  }
}

}  // namespace

template <class Scalar, class Ordinal, class Offset>
cudaError_t multiply_tiles(cudaStream_t stream, const MatrixLayout<Scalar, Ordinal, Offset>& A,
                           const Job<Scalar, Ordinal>& job, ProductStatus* status) {
  const auto& tiles = A.tiles;
  if (A.is_by_rows) {
    return launch(tile_rows_kernel<Scalar, Ordinal, Offset>,
                  {tiles.row_blocks * warp_lanes, tile_threads}, stream, tiles, job, status);
  }
  // About one row block a warp.
  const Index entries_a_warp = min(ceil_div(job.x.size, tiles.row_blocks), Index{warp_lanes});
  return launch(tile_columns_kernel<Scalar, Ordinal, Offset>,
                {ceil_div(job.x.size, entries_a_warp) * warp_lanes, tile_threads}, stream, tiles,
                job, status, static_cast<int>(entries_a_warp));
}

#define QUINTET_INSTANTIATE(Scalar, Ordinal, Offset)                                              \
  template cudaError_t multiply_tiles(cudaStream_t, const MatrixLayout<Scalar, Ordinal, Offset>&, \
                                      const Job<Scalar, Ordinal>&, ProductStatus*);
QUINTET_FOR_SCALAR_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::cuda_backend
