// A split barrier for each step of a band, so that warps of later steps can load their slices while
// they wait, and sleep in hardware instead of taking issue slots from the warp that is solving.
//
// Arriving releases and waiting acquires, at block scope. A warp arrives for a step only after it
// has waited for the one before, so the end of a step orders all earlier steps' stores and loads
// before the next step's. The warps of a block take slices in turn, which keeps them within
// band_warps steps of one another: a barrier's phase is over before any warp needs its next.
#pragma once

#include <cuda/barrier>

#include "backends/common/sptrsv/slice_layout.hpp"

namespace quintet::detail::cuda_backend {

class StepBarriers {
  using Barrier = cuda::barrier<cuda::thread_scope_block>;
  /// A step number's last bits pick a barrier, and the next is the parity of its phase.
  static constexpr int count = 1 << (sptrsv::step_number_bits - 1);
  static_assert(count > 2 * sptrsv::band_warps);

 public:
  /// By the whole block, which then synchronises.
  __device__ __forceinline__ void initialise() {
    if (threadIdx.x < count) init(barrier(threadIdx.x), sptrsv::band_warps * sptrsv::group_lanes);
  }

  /// Step -1 falls on a fresh barrier's phase before its first, which counts as complete.
  __device__ __forceinline__ void wait_for(unsigned step) {
    const unsigned parity = step / count % 2;
#if __CUDA_ARCH__ >= 900
    // Without the clock and the back-off of wait_parity.
    const auto address = static_cast<unsigned>(
        __cvta_generic_to_shared(cuda::device::barrier_native_handle(*barrier(step))));
    for (unsigned is_over = 0; is_over == 0;) {
      asm volatile(
          "{ .reg .pred over;\n"
          "  mbarrier.try_wait.parity.shared::cta.b64 over, [%1], %2;\n"
          "  selp.b32 %0, 1, 0, over; }"
          : "=r"(is_over)
          : "r"(address), "r"(parity)
          : "memory");
    }
#else
    barrier(step)->wait_parity(parity != 0);
#endif
  }

  /// By every lane, which releases its own accesses. That is faster than electing one after a
  /// __syncwarp, and it is a form that racecheck follows.
  __device__ __forceinline__ void arrive(unsigned step, unsigned arrivals) {
    static_cast<void>(barrier(step)->arrive(arrivals));
  }

 private:
  __device__ __forceinline__ Barrier* barrier(unsigned step) {
    return reinterpret_cast<Barrier*>(memory_) + step % count;
  }

  // Shared memory cannot hold an object with a constructor.
  alignas(Barrier) std::byte memory_[count * sizeof(Barrier)];
};

}  // namespace quintet::detail::cuda_backend
