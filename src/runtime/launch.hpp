// From a backend to a family's kernels. `Tuned` is specialised for each execution space that has
// tuned kernels, so the space decides at compile time which exist.
#pragma once

#include <cstring>
#include <memory>

#include "runtime/context.hpp"

#ifdef KOKKOS_ENABLE_CUDA
#include "backends/cuda/common/complex.hpp"
#endif

namespace quintet::detail {

/// Whether `Tuned` is specialised for the space. Shared steps such as sorting fall back on their
/// generic form, so a new back end can start with the kernels of one family.
template <class Exec, template <class> class Tuned>
concept TunedFor = requires {
  sizeof(Tuned<Exec>);
};

/// Returns use(kernels), with the backend's kernels made from `arguments`.
template <class Exec, template <class> class Tuned, template <class> class Generic, class Use,
          class... Arguments>
auto with_backend([[maybe_unused]] Backend backend, const Use& use, Arguments&... arguments) {
  if constexpr (TunedFor<Exec, Tuned>) {
    if (backend == Backend::tuned) return use(Tuned<Exec>{arguments...});
  }
  return use(Generic<Exec>{arguments...});
}

/// Keeps the kernels of the context's backend, where those hold memory of their own.
template <class Exec, template <class> class Tuned, template <class> class Generic>
class BackendChoice {
 public:
  template <class... Arguments>
  explicit BackendChoice(Context<Exec>& context, const Arguments&... arguments) {
    if constexpr (TunedFor<Exec, Tuned>) {
      if (context.backend == Backend::tuned) {
        tuned_.reset(new Tuned<Exec>{context, arguments...});
        return;
      }
    }
    generic_.reset(new Generic<Exec>{context, arguments...});
  }

  template <class Use>
  auto visit(const Use& use) const {
    if constexpr (TunedFor<Exec, Tuned>) {
      if (tuned_) return use(*tuned_);
    }
    return use(*generic_);
  }

 private:
  // One is set. CUDA 12.2 cannot compile a std::variant of them.
  std::shared_ptr<const Tuned<Exec>> tuned_;
  std::shared_ptr<const Generic<Exec>> generic_;
};

/// Shows a kernel that Kokkos did not launch as though it had.
class KernelScope {
 public:
  template <class Exec>
  KernelScope(const Exec& exec, const char* label) : open_(Kokkos::Tools::profileLibraryLoaded()) {
    if (open_) {
      Kokkos::Tools::beginParallelFor(label, Kokkos::Tools::Experimental::device_id(exec), &id_);
    }
  }
  KernelScope(const KernelScope&) = delete;
  KernelScope& operator=(const KernelScope&) = delete;
  ~KernelScope() {
    if (open_) Kokkos::Tools::endParallelFor(id_);
  }

 private:
  bool open_;
  std::uint64_t id_ = 0;
};

#ifdef KOKKOS_ENABLE_CUDA
// From Kokkos::Cuda and its types to the plain CUDA of backends/cuda.

inline void check_cuda(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  clear_device_error();
  if (status == cudaErrorMemoryAllocation) {
    throw OutOfMemoryError("CUDA ran out of memory in ", action);
  }
  throw DeviceError("CUDA failed in ", action, ": ", cudaGetErrorString(status));
}

/// Calls `enqueue(stream)` on the instance's device, as a labelled kernel.
template <class Enqueue>
void run_cuda(const Kokkos::Cuda& exec, const char* label, const Enqueue& enqueue) {
  const KernelScope scope(exec, label);
  check_cuda(cudaSetDevice(exec.cuda_device()), label);
  check_cuda(enqueue(exec.cuda_stream()), label);
}

template <class Real>
Real to_cuda_scalar(Real value) {
  return value;
}

template <class Real>
cuda_backend::Complex<Real> to_cuda_scalar(Kokkos::complex<Real> value) {
  return cuda_backend::Complex<Real>(value.real(), value.imag());
}

template <class Scalar>
using CudaScalar = decltype(to_cuda_scalar(Scalar{}));

/// For a struct that holds its scalars by pointer only, so that both forms are laid out alike.
template <class To, class From>
To retype_pointers(const From& from) {
  static_assert(sizeof(To) == sizeof(From) && std::is_trivially_copyable_v<To>);
  To to;
  std::memcpy(static_cast<void*>(&to), &from, sizeof(To));
  return to;
}

template <template <class...> class Layout, class Scalar, class... Indices>
auto to_cuda(const Layout<Scalar, Indices...>& layout) {
  return retype_pointers<Layout<CudaScalar<Scalar>, Indices...>>(layout);
}

template <class Scalar>
Operands<CudaScalar<Scalar>> to_cuda_operands(const Operands<Scalar>& io) {
  return {to_cuda_scalar(io.alpha), retype_pointers<DenseArray<const CudaScalar<Scalar>>>(io.x),
          to_cuda_scalar(io.beta), retype_pointers<DenseArray<CudaScalar<Scalar>>>(io.y),
          io.checks};
}
#endif

}  // namespace quintet::detail
