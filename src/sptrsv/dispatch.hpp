// From a layout to its kernel.
#pragma once

#include "runtime/launch.hpp"
#include "sptrsv/generic/levels.hpp"
#include "sptrsv/generic/teams.hpp"
#include "sptrsv/generic/threads.hpp"
#include "sptrsv/model/choice.hpp"

#ifdef KOKKOS_ENABLE_CUDA
#include "backends/cuda/sptrsv/kernels.hpp"
#endif

namespace quintet::detail::sptrsv {

inline constexpr const char* reset_label = "quintet::sptrsv::reset_flags";

template <class Exec>
struct GenericKernels : std::conditional_t<is_host<Exec>, generic::ByThreads, generic::ByTeams> {
  template <class T>
  static void reset(const Exec& exec, const ReadyFlags<T>& flags) {
    using Word = WordOf<T>;
    fill(exec, reset_label, flags.bytes() / Index{sizeof(Word)},
         reinterpret_cast<Word*>(flags.last_ticket), sentinel<Word>);
  }

  template <class Ordinal, class Offset>
  static void publish_levels(const Exec& exec, const Triangular<Ordinal, Offset>& triangle,
                             const ReadyFlags<Ordinal>& levels) {
    generic::publish_levels(exec, triangle, levels);
  }
};

template <class Exec>
struct TunedKernels;

#ifdef KOKKOS_ENABLE_CUDA
template <>
struct TunedKernels<Kokkos::Cuda> {
  template <class T>
  static void reset(const Kokkos::Cuda& exec, const ReadyFlags<T>& flags) {
    run_cuda(exec, reset_label, [&](cudaStream_t stream) {
      const auto bytes = static_cast<std::size_t>(flags.bytes());
      return cudaMemsetAsync(flags.last_ticket, sentinel<std::uint8_t>, bytes, stream);
    });
  }

  template <class Ordinal, class Offset>
  static void publish_levels(const Kokkos::Cuda& exec, const Triangular<Ordinal, Offset>& triangle,
                             const ReadyFlags<Ordinal>& levels) {
    run_cuda(exec, generic::levels_label, [&](cudaStream_t stream) {
      return cuda_backend::publish_levels(stream, triangle, levels);
    });
  }

  template <class Layout, class Scalar>
  static void solve(const Kokkos::Cuda& exec, const Layout& A, const System<Scalar>& io) {
    run_cuda(exec, A.label, [&](cudaStream_t stream) {
      return cuda_backend::solve(stream, to_cuda(A), to_cuda_system(io));
    });
  }
};
#endif

/// Calls `use` with the backend's kernels.
template <class Exec, class Use>
void with_kernels(Backend backend, const Use& use) {
  with_backend<Exec, TunedKernels, GenericKernels>(backend, use);
}

/// For solves by reset_and_solve. `memory` has the flags's bytes_for(rows, buffers).
template <class Scalar, class Exec>
ReadyFlags<Scalar> open_flags(Context<Exec>& context, std::byte* memory, Index rows, int buffers) {
  const auto flags = ReadyFlags<Scalar>::in(memory, rows, buffers);
  if (buffers == 2)
    with_kernels<Exec>(context.backend, [&](auto kernels) { kernels.reset(context.exec, flags); });
  return flags;
}

/// For a kernel whose threads wait for one another on `flags`.
template <class Exec, class Layout, class Scalar>
void reset_and_solve(const Exec& exec, Backend backend, const ReadyFlags<Scalar>& flags,
                     const Layout& A, const System<Scalar>& io) {
  with_kernels<Exec>(backend, [&](auto kernels) {
    if (flags.buffers == 1) kernels.reset(exec, flags);
    kernels.solve(exec, A, io);
  });
}

}  // namespace quintet::detail::sptrsv
