// Kokkos's life in a program that knows nothing of it.
#pragma once

#include <cstdlib>
#include <mutex>

#include "types.hpp"

namespace quintet::c {

/// On the current GPU, where Kokkos would choose one by the MPI rank.
inline void initialize_kokkos() {
  int gpu = 0;
#if defined(KOKKOS_ENABLE_CUDA)
  const cudaError_t error = cudaGetDevice(&gpu);
  if (error != cudaSuccess) throw DeviceError("Kokkos needs a GPU: ", cudaGetErrorString(error));
#elif defined(KOKKOS_ENABLE_HIP)
  const hipError_t error = hipGetDevice(&gpu);
  if (error != hipSuccess) throw DeviceError("Kokkos needs a GPU: ", hipGetErrorString(error));
#endif
#if KOKKOS_VERSION >= 40000
  if (Kokkos::is_finalized()) throw StateError("Kokkos has ended, and cannot start again");
  Kokkos::InitializationSettings settings;
  if (has_device) settings.set_device_id(gpu);
  Kokkos::initialize(settings);
#else
  Kokkos::initialize(Kokkos::InitArguments(-1, -1, has_device ? gpu : -1));
#endif
}

inline void start_kokkos() {
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  if (Kokkos::is_initialized()) return;
  initialize_kokkos();
  std::atexit([] {
    if (Kokkos::is_initialized()) Kokkos::finalize();
  });
}

inline DeviceExec on_stream([[maybe_unused]] void* stream) {
#if defined(KOKKOS_ENABLE_CUDA)
  return DeviceExec(static_cast<cudaStream_t>(stream));
#elif defined(KOKKOS_ENABLE_HIP)
  return DeviceExec(static_cast<hipStream_t>(stream));
#else
  throw UnsupportedError("QUINTET_DEVICE needs a Quintet that is built on a Kokkos for GPUs");
#endif
}

}  // namespace quintet::c
