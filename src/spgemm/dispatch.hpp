// The passes around the accumulators, by backend. Those that return a histogram wait for it.
#pragma once

#include "runtime/launch.hpp"
#include "spgemm/generic/passes.hpp"

#ifdef KOKKOS_ENABLE_CUDA
#include "backends/cuda/spgemm/kernels.hpp"
#endif

namespace quintet::detail::spgemm {

template <class Exec>
struct TunedPasses;

#ifdef KOKKOS_ENABLE_CUDA
template <>
struct TunedPasses<Kokkos::Cuda> {
  using Counters = cuda_backend::SpgemmCounters;

  const Kokkos::Cuda& exec;
  std::byte* memory;  // of own_bytes

  static Index own_bytes(Index rows) { return sizeof(Counters) + cuda_backend::scan_bytes(rows); }

  Machine machine() const {
    const auto shared_bytes = static_cast<Index>(exec.cuda_device_prop().sharedMemPerBlockOptin);
    return {Backend::tuned, true, exec.concurrency(), shared_bytes - cuda_backend::exchange_bytes,
            shared_bytes};
  }

  template <class Ordinal, class Offset>
  RowHistogram analyse_rows(const AnalysisJob<Ordinal, Offset>& job, Ordinal* queue) const {
    run_cuda(exec, analysis_label, [&](cudaStream_t stream) {
      return cuda_backend::analyse_rows(stream, job, processors(), counters(), queue);
    });
    return fetch(exec, &counters()->histogram, 1).front();
  }

  template <class Ordinal>
  void order_rows(const std::uint8_t* bins, Index rows, const BinStarts& starts,
                  Ordinal* order) const {
    run_cuda(exec, order_label, [&](cudaStream_t stream) {
      return cuda_backend::order_rows(stream, bins, rows, starts, counters(), order);
    });
  }

  SizeHistogram histogram_sizes(const std::uint8_t* bins, const int* sizes, Index rows) const {
    run_cuda(exec, histogram_label, [&](cudaStream_t stream) {
      return cuda_backend::histogram_sizes(stream, bins, sizes, rows, processors(), counters());
    });
    return fetch(exec, &counters()->sizes, 1).front();
  }

  void scan_sizes(const int* sizes, Index rows, Index first, const AnyOffsets& offsets) const {
    run_cuda(exec, scan_label, [&](cudaStream_t stream) {
      return cuda_backend::scan_sizes(stream, counters() + 1, sizes, rows, first, offsets);
    });
  }

 private:
  Counters* counters() const { return reinterpret_cast<Counters*>(memory); }
  int processors() const { return exec.cuda_device_prop().multiProcessorCount; }
};
#endif

/// Returns use(the backend's passes).
template <class Exec, class Use>
auto with_passes(const Exec& exec, Backend backend, std::byte* memory, const Use& use) {
  return with_backend<Exec, TunedPasses, generic::Passes>(backend, use, exec, memory);
}

}  // namespace quintet::detail::spgemm
