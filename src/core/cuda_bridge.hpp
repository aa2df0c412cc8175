// From Kokkos::Cuda and its types to the plain CUDA of backends/cuda.
#pragma once

#include <Kokkos_Core.hpp>

#ifdef KOKKOS_ENABLE_CUDA

#include <cstring>
#include <quintet/error.hpp>

#include "backends/cuda/common/complex.hpp"
#include "core/profiling.hpp"

namespace quintet::detail {

inline void check_cuda(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  static_cast<void>(cudaGetLastError());  // so that it is not blamed on a later call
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

template <class Scalar>
auto to_cuda_system(const System<Scalar>& io) {
  return retype_pointers<System<CudaScalar<Scalar>>>(io);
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

}  // namespace quintet::detail

#endif
