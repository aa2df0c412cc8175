#include "runtime/device.hpp"

#ifdef KOKKOS_ENABLE_HIP

namespace quintet::detail {

bool Device<Kokkos::HIP>::is_capturing(const Kokkos::HIP& exec) {
  hipStreamCaptureStatus status = hipStreamCaptureStatusNone;
  if (hipStreamIsCapturing(exec.hip_stream(), &status) != hipSuccess) {
    throw DeviceError("HIP failed in the query of a stream: ",
                      hipGetErrorString(hipGetLastError()));
  }
  return status != hipStreamCaptureStatusNone;
}

void* Device<Kokkos::HIP>::allocate_pinned(std::size_t bytes) {
  void* memory = nullptr;
  if (hipHostMalloc(&memory, bytes, hipHostMallocPortable | hipHostMallocCoherent) != hipSuccess) {
    throw OutOfMemoryError("cannot allocate pinned memory: ", hipGetErrorString(hipGetLastError()));
  }
  return memory;
}

DeviceProperties Device<Kokkos::HIP>::properties(const Kokkos::HIP& exec) {
  const hipDeviceProp_t& card = exec.hip_device_prop();
  // Cards of one name differ in their compute units, by how they are partitioned.
  return {.name = concat(card.name, ", ", card.multiProcessorCount, " compute units"),
          .is_gpu = true,
          .processors = card.multiProcessorCount,
          .cache_bytes = static_cast<double>(card.l2CacheSize)};
}

void Device<Kokkos::HIP>::require_reachable(const Kokkos::HIP& exec, const void* address,
                                            const char* what) {
  hipPointerAttribute_t where{};
  if (hipPointerGetAttributes(&where, address) != hipSuccess) {
    // Host memory that HIP does not know, which a GPU with unified memory can reach.
    static_cast<void>(hipGetLastError());
  } else if (where.type == hipMemoryTypeDevice) {
    require_same_device(what, where.device, id(exec));
  }
}

}  // namespace quintet::detail

#endif
