// The two tile kernels. In both a warp takes a strip, reads 32 of its tiles' headers at a time, and
// shares the entries of those that matter among its lanes.
#include "backends/cuda/common/launch.cuh"
#include "backends/cuda/common/ranges.cuh"
#include "backends/cuda/spmspv/kernels.hpp"
#include "cuda_types.hpp"

namespace quintet::detail::cuda_backend {
namespace {

using spmspv::Form;
using spmspv::Job;
using spmspv::Tiles;

constexpr int tile_threads = 128;
constexpr int widest_tile = 64;

/// Calls visit(line in the strip, index across it, entry, exists) on all lanes, for the entries of
/// the tiles whose cross `matters`.
template <class Scalar, class Ordinal, class Offset, class Matters, class Visit>
__device__ __forceinline__ void for_each_entry(const Tiles<Scalar, Ordinal, Offset>& tiles,
                                               Index strip, const Matters& matters,
                                               const Visit& visit) {
  const Index end = tiles.strip_starts[strip + 1];
  for (Index headers = tiles.strip_starts[strip]; headers < end; headers += warp_lanes) {
    const Index tile = min(headers + lane_id(), end - 1);
    const Ordinal cross = tiles.crosses[tile];
    const Offset first = tiles.tile_starts[tile];
    const auto length = static_cast<int>(tiles.tile_starts[tile + 1] - first);
    const bool is_live = headers + lane_id() < end && matters(cross);
    for_each_in_ranges(is_live ? length : 0, [&](int owner, int i, bool exists) {
      const Index entry = Index{from_lane(first, owner)} + (exists ? i : 0);
      const auto place = tiles.place(entry);
      visit(place.line, (from_lane(cross, owner) << tiles.shift) + place.cross, entry, exists);
    });
  }
}

template <class Scalar, class Ordinal, class Offset>
__global__ void __launch_bounds__(tile_threads)
    tile_rows_kernel(const Tiles<Scalar, Ordinal, Offset> tiles, const Job<Scalar, Ordinal> job,
                     const ProductStatus* status) {
  __shared__ Scalar strip_sums[tile_threads / warp_lanes][widest_tile];
  Scalar* sums = strip_sums[threadIdx.x / warp_lanes];
  const Index strip = global_thread() / warp_lanes;
  if (strip >= tiles.strips || status->is_disordered != 0) return;
  const spmspv::Ring& ring = job.sums.ring;
  const auto zero = ring.zero<Scalar>();
  for (int row = lane_id(); row < widest_tile; row += warp_lanes) sums[row] = zero;
  __syncwarp();

  std::uint64_t present = 0;
  for_each_entry(
      tiles, strip, [&](Ordinal cross) { return job.x.meets(cross, tiles.shift); },
      [&](int row, Ordinal column, Index entry, bool exists) {
        const Ordinal place = exists ? job.x.find(column) : -1;
        if (lanes_where(place >= 0) == 0) return;
        Scalar product = zero;
        if (place >= 0) {
          product = ring.multiply(tiles.values[entry], job.x.values[place]);
          present |= std::uint64_t{1} << row;
        }
        const unsigned ends = lanes_where(from_lane(row, lane_id() + 1) != row) | 1U << 31;
        const Scalar sum = segmented_scan(product, ends << 1, ring);
        if ((ends >> lane_id() & 1) != 0) ring.add_to(Atomics(), sums[row], sum);
        __syncwarp();
      });

  present = group_sum(present, warp_lanes, [](std::uint64_t a, std::uint64_t b) { return a | b; });
  for (int row = lane_id(); row < widest_tile; row += warp_lanes) {
    if ((present >> row & 1) != 0) job.sums.add(Atomics(), (strip << tiles.shift) + row, sums[row]);
  }
}

/// A warp looks at a few entries of x, and takes the strips that one of them is the first to meet.
template <class Scalar, class Ordinal, class Offset>
__global__ void __launch_bounds__(tile_threads)
    tile_columns_kernel(const Tiles<Scalar, Ordinal, Offset> tiles, const Job<Scalar, Ordinal> job,
                        const ProductStatus* status, int entries_a_warp) {
  if (status->is_disordered != 0) return;
  const auto& x = job.x;
  const Index own = global_thread() / warp_lanes * entries_a_warp + lane_id();
  const bool is_first = lane_id() < entries_a_warp && own < x.size && x.is_first(own, tiles.shift);
  const Ordinal own_strip = is_first ? x.indices[own] >> tiles.shift : 0;
  for (unsigned owners = lanes_where(is_first); owners != 0; owners &= owners - 1) {
    const Ordinal strip = from_lane(own_strip, countr_zero(owners));
    for_each_entry(
        tiles, strip, [](Ordinal /*cross*/) { return true; },
        [&](int column, Ordinal row, Index entry, bool exists) {
          const Ordinal place = exists ? x.find((strip << tiles.shift) + column) : -1;
          if (place < 0) return;
          job.sums.add(Atomics(), row,
                       job.sums.ring.multiply(tiles.values[entry], x.values[place]));
        });
  }
}

}  // namespace

template <class Scalar, class Ordinal, class Offset>
cudaError_t multiply_tiles(cudaStream_t stream, const Form<Scalar, Ordinal, Offset>& A,
                           const Job<Scalar, Ordinal>& job, ProductStatus* status) {
  const auto& tiles = A.tiles;
  if (A.is_by_rows) {
    return launch(tile_rows_kernel<Scalar, Ordinal, Offset>,
                  {tiles.strips * warp_lanes, tile_threads}, stream, tiles, job, status);
  }
  // About one strip a warp.
  const Index entries_a_warp = min(ceil_div(job.x.size, tiles.strips), Index{warp_lanes});
  return launch(tile_columns_kernel<Scalar, Ordinal, Offset>,
                {ceil_div(job.x.size, entries_a_warp) * warp_lanes, tile_threads}, stream, tiles,
                job, status, static_cast<int>(entries_a_warp));
}

#define QUINTET_INSTANTIATE(Scalar, Ordinal, Offset)                                      \
  template cudaError_t multiply_tiles(cudaStream_t, const Form<Scalar, Ordinal, Offset>&, \
                                      const Job<Scalar, Ordinal>&, ProductStatus*);
QUINTET_FOR_SCALAR_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::cuda_backend
