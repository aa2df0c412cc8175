#pragma once

#include <Kokkos_Core.hpp>

#include "support/threads.hpp"

namespace quintet::test {

/// An instance that is not the default one, where the space has streams.
template <class Exec>
struct OwnInstance {
  Exec exec;
};

#ifdef KOKKOS_ENABLE_CUDA
template <>
struct OwnInstance<Kokkos::Cuda> {
  /// Not ordered against the default stream, so work that strays there is not hidden.
  struct Stream {
    cudaStream_t handle = nullptr;
    Stream() { cudaStreamCreateWithFlags(&handle, cudaStreamNonBlocking); }
    ~Stream() { cudaStreamDestroy(handle); }
  };

  Stream stream;
  Kokkos::Cuda exec{stream.handle};
};
#endif

#ifdef KOKKOS_ENABLE_HIP
template <>
struct OwnInstance<Kokkos::HIP> {
  struct Stream {
    hipStream_t handle = nullptr;
    Stream() { static_cast<void>(hipStreamCreateWithFlags(&handle, hipStreamNonBlocking)); }
    ~Stream() { static_cast<void>(hipStreamDestroy(handle)); }
  };

  Stream stream;
  Kokkos::HIP exec{stream.handle};
};
#endif

/// The default instance, or in a worker of on_threads one of that thread's own.
template <class Exec>
Exec thread_instance() {
  if (!is_worker) return Exec();
  thread_local const OwnInstance<Exec> own;
  return own.exec;
}

}  // namespace quintet::test
