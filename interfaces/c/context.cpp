// Contexts, and Kokkos's life in a program that knows nothing of it.
#include <cstdlib>
#include <mutex>

#include "call.hpp"

namespace quintet::c {
namespace {

/// On the current GPU, where Kokkos would choose one by the MPI rank.
void initialize_kokkos() {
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

void start_kokkos() {
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  if (Kokkos::is_initialized()) return;
  initialize_kokkos();
  std::atexit([] {
    if (Kokkos::is_initialized()) Kokkos::finalize();
  });
}

DeviceExec on_stream([[maybe_unused]] void* stream) {
#if defined(KOKKOS_ENABLE_CUDA)
  return DeviceExec(static_cast<cudaStream_t>(stream));
#elif defined(KOKKOS_ENABLE_HIP)
  return DeviceExec(static_cast<hipStream_t>(stream));
#else
  throw UnsupportedError("QUINTET_DEVICE needs a Quintet that is built on a Kokkos for GPUs");
#endif
}

}  // namespace
}  // namespace quintet::c

using namespace quintet::c;

quintet_status quintet_context_create(quintet_context* context, quintet_place place, void* stream) {
  return guarded(__func__, [&](Call& /*call*/) {
    clear_handle(context);
    enumerator<int>(place, 2, "place");
    if (place == QUINTET_HOST && stream != nullptr) {
      throw quintet::ArgumentError("a context on the host takes no stream");
    }
    start_kokkos();
    auto made = std::make_unique<ContextHandle>();
    made->place = place;
    if (place == QUINTET_DEVICE) made->device = on_stream(stream);
    hand_over(std::move(made), context);
  });
}

quintet_status quintet_context_wait(quintet_context context) {
  return guarded(__func__, [&](Call& call) {
    const ContextHandle& found = call.enter(context);
    found.place == QUINTET_HOST ? found.host.fence() : found.device.fence();
  });
}

quintet_status quintet_context_destroy(quintet_context context) {
  return destroy<ContextHandle>(__func__, context);
}
