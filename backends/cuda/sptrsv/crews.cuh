// A warp as the crew of the shared SpTRSV code, and how warps and blocks draw their tickets.
#pragma once

#include "backends/common/sptrsv/slice_layout.hpp"
#include "backends/cuda/common/launch.cuh"
#include "backends/cuda/common/warp.cuh"

namespace quintet::detail::cuda_backend {

static_assert(sptrsv::crew_lanes == warp_lanes);

struct WarpCrew {
  __device__ __forceinline__ int lane() const { return lane_id(); }
  __device__ __forceinline__ bool all(bool holds) const { return __all_sync(all_lanes, holds); }

  /// Lanes that left a wait one by one would go on apart, which takes longer.
  __device__ __forceinline__ bool keeps_waiting(bool waits) const {
    return __any_sync(all_lanes, waits);
  }

  template <class Scalar>
  __device__ __forceinline__ Scalar sum(const Scalar& value) const {
    return group_sum(value, warp_lanes);
  }
};

template <class T>
__device__ __forceinline__ Index draw_ticket(const sptrsv::Board<T>& board) {
  return static_cast<Index>(atomicAdd(reinterpret_cast<unsigned long long*>(board.last_ticket), 1) +
                            1);
}

/// For all the warp's lanes together.
template <class T>
__device__ __forceinline__ Index warp_ticket(const sptrsv::Board<T>& board) {
  return from_lane(lane_id() == 0 ? draw_ticket(board) : 0, 0);
}

/// For all the block's threads together, once in a launch. It stands in for blockIdx.x.
template <class T>
__device__ __forceinline__ Index block_ticket(const sptrsv::Board<T>& board) {
  __shared__ Index ticket;
  if (threadIdx.x == 0) ticket = draw_ticket(board);
  __syncthreads();
  return ticket;
}

/// Of a two-sided board, takes the side that the launch before blanked, and blanks the other. Every
/// launch draws `each` tickets, so any of them tells whose turn it is. Returns this launch's first.
template <class T>
__device__ __forceinline__ Index take_side(sptrsv::Board<T>& board, Index ticket, Index each) {
  if (board.sides == 1) return 0;
  const Index turn = ticket / each;
  const auto side_words = static_cast<unsigned>(board.places * board.parts);
  auto* other = board.words + (turn % 2 == 0 ? side_words : 0);
  board.words += turn % 2 == 0 ? 0 : side_words;
  for (auto i = static_cast<unsigned>(global_thread()); i < side_words;
       i += gridDim.x * blockDim.x) {
    other[i] = sptrsv::blank_word<sptrsv::WordOf<T>>;
  }
  return turn * each;
}

/// A kernel's first step, where each block draws one ticket. Returns that, counted from zero.
template <class T>
__device__ __forceinline__ Index start_block(sptrsv::Board<T>& board) {
  wait_for_earlier_launches();
  const Index ticket = block_ticket(board);
  return ticket - take_side(board, ticket, gridDim.x);
}

template <int Value>
using Width = std::integral_constant<int, Value>;

/// Calls `solve` with the narrowest batch that suits the slice, as even an empty slot takes time.
template <class Scalar, class Ordinal, class Solve>
__device__ __forceinline__ void with_batch_width(const sptrsv::Slice<Ordinal>& slice,
                                                 const Solve& solve) {
  constexpr int whole = sptrsv::batch_slots<Scalar>;
  if (slice.width <= whole / 4) return solve(Width<whole / 4>());
  if (slice.width <= whole / 2) return solve(Width<whole / 2>());
  solve(Width<whole>());
}

}  // namespace quintet::detail::cuda_backend
