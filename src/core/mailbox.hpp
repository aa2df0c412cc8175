// How a tuned kernel hands the host a few numbers.
#pragma once

#include "core/context.hpp"

#ifdef KOKKOS_ENABLE_CUDA

namespace quintet::detail {

/// A plan's is in pinned memory, which spares each call a copy but is slow to allocate.
template <class T>
class Mailbox {
 public:
  explicit Mailbox(Context<Kokkos::Cuda>& context) {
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
    wait_for(exec, label);
    return *slot_;
  }

 private:
  using Pinned = Kokkos::View<char*, Kokkos::CudaHostPinnedSpace>;
  static constexpr const char* label = "quintet::core::mailbox";

  Pinned pinned_;
  T* slot_ = nullptr;
};

}  // namespace quintet::detail

#endif
