// Asynchronous copies to shared memory, by cp.async and TMA. Shared addresses have 32 bits.
#pragma once

#include "backends/common/conv/fused_shape.hpp"

namespace quintet::detail::cuda_backend {

__device__ __forceinline__ unsigned shared_address(const void* pointer) {
  return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}

/// Unless the vector `exists`, it writes zeros and reads nothing.
__device__ __forceinline__ void copy_vector(unsigned to, const void* from, bool exists = true) {
  asm volatile(
      "{ .reg .pred skip; setp.eq.u32 skip, %2, 0;"
      "  cp.async.cg.shared.global [%0], [%1], 16, skip; }" ::"r"(to),
      "l"(from), "r"(static_cast<unsigned>(exists))
      : "memory");
}

__device__ __forceinline__ void end_copy_group() {
  asm volatile("cp.async.commit_group;" ::: "memory");
}

template <int still_running>
__device__ __forceinline__ void wait_for_copy_groups() {
  asm volatile("cp.async.wait_group %0;" ::"n"(still_running) : "memory");
}

/// Copies `bytes` of weights to a stage of the pipeline. All threads of a block make each call, and
/// must synchronise after the constructor and after each wait.
template <int bytes>
class WeightCopies {
 public:
#if defined(__CUDA_ARCH_FEAT_SM90_ALL)
  static constexpr bool joins_copy_groups = false;

  // One thread starts a TMA copy, which signals the stage's mbarrier.
  __device__ __forceinline__ explicit WeightCopies(unsigned barriers) : barriers_(barriers) {
    if (threadIdx.x >= conv::fused_stages) return;
    asm volatile("mbarrier.init.shared.b64 [%0], 1;" ::"r"(barrier(threadIdx.x)) : "memory");
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  }

  __device__ __forceinline__ void start(int stage, unsigned to, const char* from) const {
    if (threadIdx.x != 0) return;
    asm volatile(
        "mbarrier.arrive.expect_tx.shared.b64 _, [%0], %3;"
        "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%1], [%2], %3, [%0];" ::
            "r"(barrier(stage)),
        "r"(to), "l"(from), "n"(bytes)
        : "memory");
  }

  /// `lap` is how many times the stage has been used before.
  __device__ __forceinline__ void wait(int stage, int lap) const {
    asm volatile(
        "{ .reg .pred done; again: mbarrier.try_wait.parity.shared.b64 done, [%0], %1;"
        "  @!done bra again; }" ::"r"(barrier(stage)),
        "r"(lap & 1)
        : "memory");
  }

 private:
  __device__ __forceinline__ unsigned barrier(unsigned stage) const {
    return barriers_ + 8 * stage;
  }

  unsigned barriers_;
#else
  static constexpr bool joins_copy_groups = true;

  __device__ __forceinline__ explicit WeightCopies(unsigned /*barriers*/) {}

  __device__ __forceinline__ void start(int /*stage*/, unsigned to, const char* from) const {
    for (unsigned at = threadIdx.x * conv::vector_bytes; at < bytes;
         at += blockDim.x * conv::vector_bytes) {
      copy_vector(to + at, from + at);
    }
  }

  __device__ __forceinline__ void wait(int /*stage*/, int /*lap*/) const {}
#endif
};

}  // namespace quintet::detail::cuda_backend
