// A search on each backend, with the memory that it needs beside the marks.
#pragma once

#include "bfs/generic/steps.hpp"
#include "runtime/launch.hpp"
#include "runtime/readback.hpp"

#ifdef KOKKOS_ENABLE_CUDA
#include "backends/cuda/bfs/kernels.hpp"
#endif

namespace quintet::detail::bfs {

inline constexpr const char* scratch_label = "quintet::bfs::scratch";

template <class Exec>
class GenericKernels {
 public:
  GenericKernels(Context<Exec>& context, Index vertices) {
    std::tie(counters_, starts_) = context.template persistent_together<generic::Counters, Index>(
        scratch_label, 1, vertices + 1);
  }

  /// Waits for `exec`.
  template <class Ordinal, class Offset>
  Progress search(const Exec& exec, const Search<Ordinal, Offset>& job) const {
    return generic::search(exec, job, counters_, starts_);
  }

 private:
  generic::Counters* counters_ = nullptr;
  Index* starts_ = nullptr;
};

template <class Exec>
class TunedKernels;

#ifdef KOKKOS_ENABLE_CUDA
template <>
class TunedKernels<Kokkos::Cuda> {
 public:
  TunedKernels(Context<Kokkos::Cuda>& context, Index /*vertices*/)
      : result_(context),
        counters_(context.persistent<cuda_backend::SearchCounters>(scratch_label, 1)) {}

  template <class Ordinal, class Offset>
  Progress search(const Kokkos::Cuda& exec, const Search<Ordinal, Offset>& job) const {
    run_cuda(exec, "quintet::bfs::search", [&](cudaStream_t stream) {
      return cuda_backend::search(stream, job, counters_, result_.slot());
    });
    return result_.read(exec);
  }

 private:
  Readback<Progress> result_;
  cuda_backend::SearchCounters* counters_;
};
#endif

}  // namespace quintet::detail::bfs
