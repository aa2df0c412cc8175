// A warp as the thread group of the shared SpTRSV code, and how warps and blocks draw tickets.
#pragma once

#include "backends/common/sptrsv/slice_layout.hpp"
#include "backends/cuda/common/launch.cuh"
#include "backends/cuda/common/warp.cuh"

namespace quintet::detail::cuda_backend {

static_assert(sptrsv::group_lanes == warp_lanes);

struct SolverWarp {
  __device__ __forceinline__ int lane() const { return lane_id(); }
  __device__ __forceinline__ bool all(bool holds) const { return __all_sync(all_lanes, holds); }

  /// A vote, since lanes that left a wait one by one would stay diverged, which takes longer.
  __device__ __forceinline__ bool keeps_waiting(bool waits) const {
    return __any_sync(all_lanes, waits);
  }

  template <class Scalar>
  __device__ __forceinline__ Scalar sum(const Scalar& value) const {
    return group_sum(value, warp_lanes);
  }
};

template <class T>
__device__ __forceinline__ Index draw_ticket(const sptrsv::ReadyFlags<T>& flags) {
  return static_cast<Index>(atomicAdd(reinterpret_cast<unsigned long long*>(flags.last_ticket), 1) +
                            1);
}

/// For all the warp's lanes together.
template <class T>
__device__ __forceinline__ Index warp_ticket(const sptrsv::ReadyFlags<T>& flags) {
  return from_lane(lane_id() == 0 ? draw_ticket(flags) : 0, 0);
}

/// For all the block's threads together, once in a launch. It stands in for blockIdx.x.
template <class T>
__device__ __forceinline__ Index block_ticket(const sptrsv::ReadyFlags<T>& flags) {
  __shared__ Index ticket;
  if (threadIdx.x == 0) ticket = draw_ticket(flags);
  __syncthreads();
  return ticket;
}

/// With two buffers of flags, takes the one that the launch before reset, and resets the other.
/// Every launch draws `each` tickets, so any ticket tells which is which. Returns this launch's
/// first ticket.
template <class T>
__device__ __forceinline__ Index swap_buffers(sptrsv::ReadyFlags<T>& flags, Index ticket,
                                              Index each) {
  if (flags.buffers == 1) return 0;
  const Index turn = ticket / each;
  const auto buffer_words = static_cast<unsigned>(flags.size * flags.parts);
  auto* other = flags.words + (turn % 2 == 0 ? buffer_words : 0);
  flags.words += turn % 2 == 0 ? 0 : buffer_words;
  for (auto i = static_cast<unsigned>(global_thread()); i < buffer_words;
       i += gridDim.x * blockDim.x) {
    other[i] = sptrsv::sentinel<sptrsv::WordOf<T>>;
  }
  return turn * each;
}

/// A kernel's first step, where each block draws one ticket. Returns that, counted from zero.
template <class T>
__device__ __forceinline__ Index start_block(sptrsv::ReadyFlags<T>& flags) {
  wait_for_earlier_launches();
  const Index ticket = block_ticket(flags);
  return ticket - swap_buffers(flags, ticket, gridDim.x);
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
