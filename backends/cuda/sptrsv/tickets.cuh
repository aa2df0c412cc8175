// A warp as the thread group of the shared SpTRSV code, and how warps and blocks draw tickets.
#pragma once

#include "backends/common/sptrsv/slice_lane.hpp"
#include "backends/cuda/common/launch.cuh"
#include "backends/cuda/common/loads.cuh"
#include "backends/cuda/common/warp.cuh"

namespace quintet::detail::cuda_backend {

static_assert(sptrsv::group_lanes == warp_lanes);

template <class T>
__device__ __forceinline__ T warp_max(T value) {
#if __CUDA_ARCH__ >= 800
  if constexpr (sizeof(T) == sizeof(int)) return __reduce_max_sync(all_lanes, value);
#endif
  return group_sum(value, warp_lanes, [](T a, T b) { return max(a, b); });
}

template <class Scalar>
__device__ __forceinline__ Scalar shuffle_xor(const Scalar& value, int distance) {
  if constexpr (sptrsv::Parts<Scalar>::count == 1) {
    return __shfl_xor_sync(all_lanes, value, distance);
  } else {
    return Scalar(shuffle_xor(value.re, distance), shuffle_xor(value.im, distance));
  }
}

struct SolverWarp {
  __device__ __forceinline__ int lane() const { return lane_id(); }
  __device__ __forceinline__ bool all(bool holds) const { return __all_sync(all_lanes, holds); }

  /// A vote, since lanes that left a wait one by one would stay diverged, which takes longer.
  __device__ __forceinline__ bool keeps_waiting(bool waits) const {
    return __any_sync(all_lanes, waits);
  }

  template <class... Arguments>
  __device__ __forceinline__ void pause(const Arguments&... /*arguments*/) const {}

  template <class Scalar>
  __device__ __forceinline__ Scalar sum(Scalar value, int lanes) const {
    const auto add_from = [&](int distance) {
      const Scalar other = shuffle_xor(value, distance);
      if (distance < lanes) value += other;
    };
    add_from(1);
    if (lanes > 2) {
      add_from(2);
      if (lanes > 4) {
        add_from(4);
        if (lanes > 8) {
          add_from(8);
          add_from(16);
        }
      }
    }
    return value;
  }

  template <class Scalar>
  __device__ __forceinline__ Scalar from_lane(const Scalar& value, int source) const {
    return cuda_backend::from_lane(value, source);
  }
};

/// For a band, most of whose warps wait. Polling all their flags would hold up those that solve.
struct PausingWarp : SolverWarp {
  /// Until the latest of the pending flags is published.
  template <class Vectors, class Ordinal, int Width>
  __device__ __forceinline__ void pause(const Vectors& vectors, const Ordinal (&positions)[Width],
                                        const typename Vectors::Seen (&seen)[Width]) const {
    Ordinal latest = -1;
#pragma unroll
    for (int k = 0; k < Width; ++k) latest = max(latest, seen[k].is_pending() ? positions[k] : -1);
    latest = warp_max(latest);
    while (keeps_waiting(vectors.poll(latest).is_pending())) continue;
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

/// For all the block's threads together, with a barrier before any further call.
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

/// What a kernel on slices is compiled for. Blocks and several vectors take more registers.
template <class VectorsType, bool HasBlocks>
struct SliceSolver {
  using Vectors = VectorsType;
  static constexpr int resident_warps = sptrsv::resident_warps(Vectors::count > 1, HasBlocks);

  /// One vector with no blocks takes the narrowest batch that suits the slice, as even an empty
  /// slot takes time.
  template <class Scalar, class Ordinal, class Ring>
  static __device__ __forceinline__ void solve(const sptrsv::SliceArrays<Scalar, Ordinal>& A,
                                               const sptrsv::Slice<Ordinal>& slice,
                                               const Vectors& vectors, const Ring& ring,
                                               Ordinal gate) {
    constexpr int whole = sptrsv::batch_slots<Scalar>;
    using sptrsv::solve_slice;
    constexpr bool pauses = !HasBlocks && !std::is_same_v<Ring, sptrsv::NoRing>;
    const std::conditional_t<pauses, PausingWarp, SolverWarp> warp = {};
    if constexpr (!HasBlocks) {
      if (slice.width > whole / 2) {
        solve_slice<whole / 2 + 1, whole, false, StreamingLoads>(A, slice, vectors, warp, ring,
                                                                 gate);
      } else if (slice.width > whole / 4) {
        solve_slice<whole / 4 + 1, whole / 2, false, StreamingLoads>(A, slice, vectors, warp, ring,
                                                                     gate);
      } else {
        solve_slice<0, whole / 4, false, StreamingLoads>(A, slice, vectors, warp, ring, gate);
      }
    } else {
      solve_slice<0, whole, true, StreamingLoads>(A, slice, vectors, warp, ring, gate);
    }
  }
};

/// Returns launch_for(solver), with the leanest SliceSolver that can do the solve.
template <class Scalar, class Ordinal, class Launch>
cudaError_t with_slice_solver(const sptrsv::SliceArrays<Scalar, Ordinal>& A,
                              const sptrsv::Exchange<Scalar>& exchange, const Launch& launch_for) {
  using sptrsv::OneVector, sptrsv::SeveralVectors;
  if (exchange.has_several()) return launch_for(SliceSolver<SeveralVectors<Scalar>, true>());
  if (A.has_blocks) return launch_for(SliceSolver<OneVector<Scalar>, true>());
  return launch_for(SliceSolver<OneVector<Scalar>, false>());
}

}  // namespace quintet::detail::cuda_backend
