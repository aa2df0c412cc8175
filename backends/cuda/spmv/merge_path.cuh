// Merge-path CSR, after Merrill and Garland: a block to a tile of equal rows plus entries.
//
// The block streams its entries with no regard to rows, leaving the products in shared memory. Only
// the summing follows the rows, and uneven rows cost little there.
#pragma once

#include <cstdint>
#include <cuda/atomic>

#include "backends/common/spmv/gpu_loops.hpp"
#include "backends/common/spmv/merge_layout.hpp"
#include "backends/cuda/common/loads.cuh"
#include "backends/cuda/common/warp.cuh"
#include "backends/cuda/spmv/tuning.hpp"

namespace quintet::detail::cuda_backend {

/// A tile's products, and where its segments start.
template <class Scalar>
constexpr std::size_t merge_shared_bytes(int block_threads) {
  const auto items = static_cast<std::size_t>(spmv::merge_tile_items(block_threads));
  return items * sizeof(Scalar) + (items + 2) * sizeof(std::int16_t);
}

/// The widest groups of lanes that still let the block take all its segments in one round.
__device__ __forceinline__ int lane_bits_for(int threads, int segments) {
  const int segment_bits = warp_lanes - __clz(segments - 1);
  const int lanes = min(max(threads >> segment_bits, 1), warp_lanes);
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

/// As range_sum, but the whole warp sums each range that is too long for its group. The result is
/// in a group's first lane.
template <class Scalar>
__device__ __forceinline__ Scalar segment_sum(const Scalar* products, int begin, int end,
                                              int lanes) {
  const bool is_long = lanes < warp_lanes && end - begin > lanes * tuning::MergePath::group_steps;
  Scalar sum = range_sum(products, begin, is_long ? begin : end, lanes);
  const bool leads_group = (lane_id() & (lanes - 1)) == 0;
  for (unsigned waiting = __ballot_sync(all_lanes, is_long && leads_group); waiting != 0;
       waiting &= waiting - 1) {
    const int owner = countr_zero(waiting);
    const Scalar total =
        range_sum(products, from_lane(begin, owner), from_lane(end, owner), warp_lanes);
    if (lane_id() == owner) sum = total;
  }
  return sum;
}

/// Counts a tile that has stored its partial sum. True for the last of its run: see Arrivals.
__device__ __forceinline__ bool arrives_last(unsigned& count, const spmv::TileRun& run) {
  const cuda::atomic_ref<unsigned, cuda::thread_scope_device> arrived(count);
  if (arrived.fetch_add(1, cuda::memory_order_release) != run.others()) return false;
  cuda::atomic_thread_fence(cuda::memory_order_acquire, cuda::thread_scope_device);
  arrived.store(0, cuda::memory_order_relaxed);
  return true;
}

/// Lanes whose `run` is cut store their partial sums, and the warp adds up each completed row.
template <class Scalar, class Ordinal, class Offset>
__device__ __forceinline__ void finish_cut_rows(
    const spmv::MergePathLayout<Scalar, Ordinal, Offset>& A, Index tile, const spmv::TileRun& run,
    Index row, const Scalar& partial, const spmv::Operands<Scalar>& io) {
  if (run.is_cut()) A.partial(run, tile) = partial;
  const bool is_last = run.is_cut() && arrives_last(A.arrivals.counts[run.last], run);
  for (unsigned waiting = __ballot_sync(all_lanes, is_last); waiting != 0; waiting &= waiting - 1) {
    __syncwarp();  // orders the other lanes' loads after the owner's acquire
    const int owner = countr_zero(waiting);
    const spmv::TileRun owned = {from_lane(run.first, owner), from_lane(run.last, owner)};
    Scalar sum(0);
    for (int t = owned.first + lane_id(); t <= owned.last; t += warp_lanes)
      sum += A.partial(owned, t);
    sum = group_sum(sum, warp_lanes);
    if (lane_id() == owner) spmv::store(io, row, sum);
  }
}

/// Needs merge_shared_bytes. With `Counts`, A has arrivals.
template <bool Counts, class Loads, class Scalar, class Ordinal, class Offset>
__device__ __forceinline__ void multiply_tile(
    const spmv::MergePathLayout<Scalar, Ordinal, Offset>& A, Index index,
    const spmv::Operands<Scalar>& io) {
  extern __shared__ double shared_memory[];
  const int thread = static_cast<int>(threadIdx.x);
  const int threads = static_cast<int>(blockDim.x);
  auto* products = reinterpret_cast<Scalar*>(shared_memory);
  auto* starts = reinterpret_cast<std::int16_t*>(products + spmv::merge_tile_items(threads));
  const auto tile = A.tile(index, io.checks);
  if (tile.entries < 0) return A.refuse_tile(index, thread, threads, io);
  const int segments = tile.rows + 1;

  // Requested ahead of the products, so that the latencies overlap.
  const int first_start = A.segment_start(tile, thread);
  const spmv::TileRun first_run = Counts ? A.arrivals.runs[index] : spmv::TileRun{};
  const spmv::TileRun carry_run = Counts ? A.arrivals.runs[index + 1] : spmv::TileRun{};
  Scalar loaded[spmv::entries_in_flight];
  spmv::load_products<Loads>(loaded, A.matrix.pattern.columns, A.matrix.values, tile.first_entry,
                             thread, threads, tile.entries, io);
  starts[thread] = static_cast<std::int16_t>(first_start);
#pragma unroll 1
  for (int segment = thread + threads; segment <= segments; segment += threads) {
    starts[segment] = static_cast<std::int16_t>(A.segment_start(tile, segment));
  }
  QUINTET_UNROLL
  for (int u = 0; u < spmv::entries_in_flight; ++u) products[thread + u * threads] = loaded[u];
  __syncthreads();

  const int lane_bits = lane_bits_for(threads, segments);
  const int lanes = 1 << lane_bits;
  // The trip count is uniform across a warp, as its shuffles need.
  for (int first = (thread - lane_id()) >> lane_bits; first < segments;
       first += threads >> lane_bits) {
    const int segment = first + (lane_id() >> lane_bits);
    const bool exists = segment < segments;
    const int begin = exists ? starts[segment] : 0;
    const int end = exists ? starts[segment + 1] : 0;
    const bool is_sound = A.is_segment(begin, end);
    Scalar sum = segment_sum(products, is_sound ? begin : end, end, lanes);
    if (!is_sound) {
      sum = spmv::refuse_offsets<Scalar>(A.matrix.pattern, tile.first_row + segment, io.checks);
    }
    const bool holds_sum = exists && (thread & (lanes - 1)) == 0;
    const bool is_carry = segment == tile.rows;
    spmv::TileRun run{};
    if (holds_sum && (is_carry || segment == 0)) run = is_carry ? carry_run : first_run;
    if (holds_sum && !is_carry && !run.is_cut()) spmv::store(io, tile.first_row + segment, sum);
    if constexpr (Counts) {
      finish_cut_rows(A, index, run, tile.first_row + segment, sum, io);
    } else if (holds_sum && is_carry) {
      A.carries.sums[index] = sum;
    }
  }
}

}  // namespace quintet::detail::cuda_backend
