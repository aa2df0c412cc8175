#include <array>
#include <map>
#include <mutex>

#include "runtime/device.hpp"
#include "runtime/launch.hpp"
#include "runtime/pinned_pool.hpp"

#ifdef KOKKOS_ENABLE_CUDA
#include "backends/cuda/common/copy.hpp"

namespace quintet::detail {
namespace {

DeviceProperties query_properties(const Kokkos::Cuda& exec) {
  const cudaDeviceProp& card = exec.cuda_device_prop();
  int memory_khz = 0;
  check_cuda(cudaDeviceGetAttribute(&memory_khz, cudaDevAttrMemoryClockRate, exec.cuda_device()),
             "the query of the memory clock");
  const double transfers_per_second = 2e3 * memory_khz;  // double data rate
  return {.name = card.name,
          .is_gpu = true,
          .processors = card.multiProcessorCount,
          .peak_bytes_per_second = transfers_per_second * card.memoryBusWidth / 8,
          .cache_bytes = static_cast<double>(card.l2CacheSize)};
}

}  // namespace

void fetch_staged(const Kokkos::Cuda& exec, const void* from, void* to, std::size_t bytes) {
  constexpr const char* label = "quintet::core::fetch";
  const auto page = PinnedPool<std::array<std::byte, most_staged_bytes>, 1>::borrow();
  run_cuda(exec, label, [&](cudaStream_t stream) {
    return cuda_backend::copy_bytes(stream, from, page.get(), bytes);
  });
  fence(exec, label);
  std::copy_n(page->data(), bytes, static_cast<std::byte*>(to));
}

bool Device<Kokkos::Cuda>::is_capturing(const Kokkos::Cuda& exec) {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  check_cuda(cudaStreamIsCapturing(exec.cuda_stream(), &status), "the query of a stream");
  return status != cudaStreamCaptureStatusNone;
}

void* Device<Kokkos::Cuda>::allocate_pinned(std::size_t bytes) {
  // A capture would otherwise refuse the allocation, though no graph depends on its order.
  cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
  constexpr const char* action = "the allocation of pinned memory";
  check_cuda(cudaThreadExchangeStreamCaptureMode(&mode), action);
  void* memory = nullptr;
  const cudaError_t status =
      cudaHostAlloc(&memory, bytes, cudaHostAllocPortable | cudaHostAllocMapped);
  check_cuda(cudaThreadExchangeStreamCaptureMode(&mode), action);
  check_cuda(status, action);
  return memory;
}

DeviceProperties Device<Kokkos::Cuda>::properties(const Kokkos::Cuda& exec) {
  // The clock query is too slow to repeat in every one-shot call.
  static std::mutex mutex;
  static std::map<int, DeviceProperties> known;
  const std::lock_guard lock(mutex);
  const int device = exec.cuda_device();
  if (!known.contains(device)) known.emplace(device, query_properties(exec));
  return known.at(device);
}

void Device<Kokkos::Cuda>::require_reachable(const Kokkos::Cuda& exec, const void* address,
                                             const char* what) {
  cudaPointerAttributes where{};
  check_cuda(cudaPointerGetAttributes(&where, address), "the look-up of an operand's device");
  if (where.type == cudaMemoryTypeDevice) require_same_device(what, where.device, id(exec));
  if (where.type == cudaMemoryTypeUnregistered &&
      !Kokkos::SpaceAccessibility<Kokkos::Cuda, Kokkos::HostSpace>::accessible) {
    throw DeviceError("the memory of ", what, " is on the host, but the instance is on device ",
                      exec.cuda_device());
  }
}

}  // namespace quintet::detail

#endif
