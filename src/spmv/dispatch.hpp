// From a layout to its kernel. The execution space decides at compile time which kernels exist.
#pragma once

#include "core/cuda_bridge.hpp"
#include "core/device.hpp"
#include "spmv/generic/carries.hpp"
#include "spmv/generic/coo.hpp"
#include "spmv/generic/csr_vector.hpp"
#include "spmv/generic/merge_path.hpp"
#include "spmv/generic/padded.hpp"
#include "spmv/generic/partitioned.hpp"

#ifdef KOKKOS_ENABLE_CUDA
#include "backends/cuda/spmv/kernels.hpp"
#endif

namespace quintet::detail::spmv {

/// Specialised for each execution space that has tuned kernels.
template <class Exec>
struct TunedKernels;

#ifdef KOKKOS_ENABLE_CUDA
template <>
struct TunedKernels<Kokkos::Cuda> {
  template <class Layout, class Scalar>
  static void multiply(const Kokkos::Cuda& exec, const Layout& A, const Operands<Scalar>& io) {
    run_cuda(exec, Layout::label, [&](cudaStream_t stream) {
      return cuda_backend::multiply(stream, to_cuda(A), to_cuda_operands(io));
    });
  }
};
#endif

template <class Exec, class Layout, class Scalar>
void dispatch(const Exec& exec, [[maybe_unused]] Backend backend, const Layout& A,
              const Operands<Scalar>& io) {
  if constexpr (Device<Exec>::has_tuned_kernels) {
    if (backend == Backend::tuned) return TunedKernels<Exec>::multiply(exec, A, io);
  }
  generic::multiply(exec, A, io);
}

}  // namespace quintet::detail::spmv
