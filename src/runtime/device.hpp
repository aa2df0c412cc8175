// What differs between execution spaces, outside the kernels.
#pragma once

#include <unistd.h>

#include <Kokkos_Core.hpp>
#include <quintet/detail/sparse_arrays.hpp>
#include <quintet/detail/transfer.hpp>
#include <quintet/error.hpp>
#include <quintet/model.hpp>
#include <quintet/options.hpp>
#include <vector>

#include "backends/common/host_device.hpp"
#include "runtime/device_properties.hpp"

namespace quintet::detail {

template <class Exec>
inline constexpr bool is_host = std::is_same_v<typename Exec::memory_space, Kokkos::HostSpace>;

/// Waits for this instance alone. Kokkos 3 takes no label.
template <class Exec>
void fence(const Exec& exec, [[maybe_unused]] const char* label) {
#if KOKKOS_VERSION >= 40000
  exec.fence(label);
#else
  exec.fence();
#endif
}

#ifdef KOKKOS_ENABLE_CUDA
inline constexpr std::size_t most_staged_bytes = 1 << 14;

/// Through pinned memory, which halves the wait of a copy to the host's own.
void fetch_staged(const Kokkos::Cuda& exec, const void* from, void* to, std::size_t bytes);
#endif

/// Brings a few elements to the host. Waits for `exec`.
template <class Exec, class T>
std::vector<T> fetch(const Exec& exec, const T* data, Index count) {
#ifdef KOKKOS_ENABLE_CUDA
  if constexpr (!is_host<Exec>) {
    if (const std::size_t bytes = count * sizeof(T); bytes <= most_staged_bytes) {
      std::vector<T> elements(count);
      fetch_staged(exec, data, elements.data(), bytes);
      return elements;
    }
  }
#endif
  using Span = DeviceSpan<const T, typename Exec::memory_space>;
  return download(exec, Span(data, static_cast<std::size_t>(count)));
}

/// The same for one, which a host reads where it lies.
template <class Exec, class T>
T element_at(const Exec& exec, const T* address) {
  if constexpr (is_host<Exec>) return *address;
  return fetch(exec, address, 1).front();
}

inline Index host_memory_bytes() { return Index{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE); }

/// What has kernels of its own. `matrix` stands for operations such as the transpose.
enum class Family { matrix, spmv, sptrsv, spgemm, spmspv, bfs, conv };

/// A CPU's. Each GPU space has its own.
template <class Exec>
struct Device {
  static_assert(is_host<Exec>);

  /// Whether the family's `TunedKernels` are specialised for this space.
  static constexpr bool has_tuned_kernels(Family /*family*/) { return false; }

  static int id(const Exec& /*exec*/) { return 0; }

  /// Instances with the same one do their work in order.
  static const void* stream(const Exec& /*exec*/) { return nullptr; }

  /// Whether work on `exec` goes into a graph, to be run later.
  static bool is_capturing(const Exec& /*exec*/) { return false; }

  /// All that its arrays could take, the host's memory included.
  static Index total_memory_bytes(const Exec& /*exec*/) { return host_memory_bytes(); }

  /// Host memory that kernels on any device can write. It is never freed.
  static void* allocate_pinned(std::size_t bytes) { return new std::byte[bytes]; }

  static DeviceProperties properties(const Exec& exec) {
    return host_properties(Exec::name(), exec.concurrency());
  }

  /// Throws unless kernels on `exec` can use `address`. Here the View's type has settled that.
  static void require_reachable(const Exec& /*exec*/, const void* /*address*/,
                                const char* /*what*/) {}
};

#ifdef KOKKOS_ENABLE_CUDA
template <>
struct Device<Kokkos::Cuda> {
  static constexpr bool has_tuned_kernels(Family /*family*/) { return true; }

  static int id(const Kokkos::Cuda& exec) { return exec.cuda_device(); }
  static const void* stream(const Kokkos::Cuda& exec) { return exec.cuda_stream(); }
  static bool is_capturing(const Kokkos::Cuda& exec);
  static Index total_memory_bytes(const Kokkos::Cuda& exec) {
    return host_memory_bytes() + static_cast<Index>(exec.cuda_device_prop().totalGlobalMem);
  }
  static void* allocate_pinned(std::size_t bytes);
  static DeviceProperties properties(const Kokkos::Cuda& exec);
  static void require_reachable(const Kokkos::Cuda& exec, const void* address, const char* what);
};
#endif

#ifdef KOKKOS_ENABLE_HIP
template <>
struct Device<Kokkos::HIP> {
  static constexpr bool has_tuned_kernels(Family /*family*/) { return false; }

  static int id(const Kokkos::HIP& exec) { return exec.hip_device(); }
  static const void* stream(const Kokkos::HIP& exec) { return exec.hip_stream(); }
  static bool is_capturing(const Kokkos::HIP& exec);
  static Index total_memory_bytes(const Kokkos::HIP& exec) {
    return host_memory_bytes() + static_cast<Index>(exec.hip_device_prop().totalGlobalMem);
  }
  static void* allocate_pinned(std::size_t bytes);
  static DeviceProperties properties(const Kokkos::HIP& exec);
  static void require_reachable(const Kokkos::HIP& exec, const void* address, const char* what);
};
#endif

inline void require_same_device(const char* what, int memory_device, int instance_device) {
  if (memory_device != instance_device) {
    throw DeviceError("the memory of ", what, " is on device ", memory_device,
                      ", but the instance is on device ", instance_device);
  }
}

template <class Exec>
std::vector<Backend> backends_of(Family family) {
  if (Device<Exec>::has_tuned_kernels(family)) return {Backend::tuned, Backend::generic};
  return {Backend::generic};
}

/// The backend that will run: tuned or generic.
template <class Exec>
Backend resolve_backend(Family family, Backend requested) {
  to_string(requested);  // refuses a value that is no Backend
  const bool has_tuned = Device<Exec>::has_tuned_kernels(family);
  if (requested == Backend::automatic) return has_tuned ? Backend::tuned : Backend::generic;
  if (requested == Backend::tuned && !has_tuned) {
    throw ArgumentError("there are no tuned kernels for ", Exec::name(),
                        ": use the automatic or the generic backend");
  }
  return requested;
}

template <class Exec>
const DeviceProfile& profile_for(const Exec& exec, const std::optional<DeviceProfile>& given) {
  return given ? *given : device_profile(exec);
}

template <class Exec>
void require_device(const Exec& exec, int plan_device) {
  if (Device<Exec>::id(exec) != plan_device) {
    throw DeviceError("the plan is on device ", plan_device, ", but the instance is on device ",
                      Device<Exec>::id(exec));
  }
}

template <class Exec, class Ordinal, class Offset>
void require_on_device(const Exec& exec, const CsrPattern<Ordinal, Offset>& A) {
  if (A.rows > 0) Device<Exec>::require_reachable(exec, A.offsets, "the matrix's row offsets");
  if (A.entries > 0) Device<Exec>::require_reachable(exec, A.columns, "the matrix's columns");
}

template <class Exec, class Scalar, class Ordinal, class Offset>
void require_on_device(const Exec& exec, const CsrArrays<Scalar, Ordinal, Offset>& A) {
  require_on_device(exec, A.pattern);
  if (A.pattern.entries > 0 && A.values != nullptr)
    Device<Exec>::require_reachable(exec, A.values, "the matrix's values");
}

template <class Exec, class Ordinal, class Offset>
void require_on_device(const Exec& exec, const GraphArrays<Ordinal, Offset>& A) {
  require_on_device(exec, A.pattern);
}

template <class Exec, class Scalar>
void require_on_device(const Exec& exec, const DenseArray<Scalar>& x, const char* name) {
  if (x.rows > 0 && x.cols > 0) Device<Exec>::require_reachable(exec, x.data, name);
}

}  // namespace quintet::detail
