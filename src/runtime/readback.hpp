// How a tuned kernel hands the host a few numbers.
#pragma once

#include "runtime/context.hpp"

#ifdef KOKKOS_ENABLE_CUDA

namespace quintet::detail {

/// A plan's is in pinned memory, which spares each call a copy but is slow to allocate.
template <class T>
class Readback {
 public:
  explicit Readback(Context<Kokkos::Cuda>& context) {
    if (context.is_for_plan()) {
      pinned_ = allocate_view<Pinned>(context.exec, label, sizeof(T));
      slot_ = reinterpret_cast<T*>(pinned_.data());
    } else {
      slot_ = context.temporary<T>(1);
    }
  }

  T* slot() const { return slot_; }

  /// Waits for `exec`.
  T read(const Kokkos::Cuda& exec) const {
    if (pinned_.data() == nullptr) return fetch(exec, slot_, 1).front();
    fence(exec, label);
    return *slot_;
  }

  /// Calls post(), which enqueues kernels of which one stores something other than `blank`, and
  /// returns that as soon as it comes. The caller can then enqueue more while the others run.
  template <class Post>
  T receive(const Kokkos::Cuda& exec, T blank, const Post& post) const {
    // A look at the stream, which ends the wait if a kernel fails, takes as long as many of these.
    constexpr int looks_at_slot = 1 << 16;
    if (pinned_.data() != nullptr) *slot_ = blank;
    post();
    while (pinned_.data() != nullptr) {
      for (int look = 0; look < looks_at_slot; ++look) {
        if (const T seen = *static_cast<volatile T*>(slot_); seen != blank) return seen;
      }
      if (cudaStreamQuery(exec.cuda_stream()) != cudaErrorNotReady) break;
    }
    return read(exec);
  }

 private:
  using Pinned = Kokkos::View<char*, Kokkos::CudaHostPinnedSpace>;
  static constexpr const char* label = "quintet::core::readback";

  Pinned pinned_;
  T* slot_ = nullptr;
};

}  // namespace quintet::detail

#endif
