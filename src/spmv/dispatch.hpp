// From a layout to its kernel.
#pragma once

#include "runtime/launch.hpp"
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

template <class Exec>
struct GenericKernels {
  template <class Layout, class Scalar>
  static void multiply(const Exec& exec, const Layout& A, const Operands<Scalar>& io) {
    generic::multiply(exec, A, io);
  }
};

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
void dispatch(const Exec& exec, Backend backend, const Layout& A, const Operands<Scalar>& io) {
  with_backend<Exec, TunedKernels, GenericKernels>(
      backend, [&](auto kernels) { kernels.multiply(exec, A, io); });
}

}  // namespace quintet::detail::spmv
