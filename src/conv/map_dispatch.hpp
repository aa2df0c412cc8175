// The steps of voxel sets and maps that have tuned kernels, on each backend.
#pragma once

#include <numeric>

#include "conv/generic/map.hpp"
#include "runtime/launch.hpp"

#ifdef KOKKOS_ENABLE_CUDA
#include "backends/cuda/conv/kernels.hpp"
#endif

namespace quintet::detail::conv {

template <class Exec>
struct TunedMapKernels;

#ifdef KOKKOS_ENABLE_CUDA
template <>
struct TunedMapKernels<Kokkos::Cuda> {
  explicit TunedMapKernels(Context<Kokkos::Cuda>& given) : context(given) {}

  std::vector<Bounds> quantise(const Quantiser& quantiser) const {
    return by_parts<Bounds>(generic::quantise_label, cuda_backend::quantise, quantiser,
                            quantiser.points.rows);
  }

  Index number_voxels(const Numbering& numbering) const {
    const auto counts = by_parts<int>(generic::numbering_label, cuda_backend::number_voxels,
                                      numbering, numbering.sorted.count);
    return std::reduce(counts.begin(), counts.end());
  }

  void search_forward(const Search& search) const {
    run_cuda(context.exec, generic::forward_label,
             [&](cudaStream_t stream) { return cuda_backend::search_forward(stream, search); });
  }

  void tile_entries(const MapEntries& entries, const SortedIndices& sorted,
                    const TiledEntries& tiled, Index* counts) const {
    run_cuda(context.exec, generic::tiling_label, [&](cudaStream_t stream) {
      return cuda_backend::tile_entries(stream, entries, sorted, tiled, counts);
    });
  }

  Context<Kokkos::Cuda>& context;

 private:
  /// The host combines what the blocks find, which spares them atomics and a cleared total.
  template <class Result, class Enqueue, class Job>
  std::vector<Result> by_parts(const char* label, Enqueue enqueue, const Job& job,
                               Index points) const {
    constexpr Index least_part = 1024;
    constexpr Index most_parts = 256;
    const Index parts = min(ceil_div(points, least_part), most_parts);
    auto* results = context.temporary<Result>(parts);
    run_cuda(context.exec, label,
             [&](cudaStream_t stream) { return enqueue(stream, job, results, parts); });
    return fetch(context.exec, results, parts);
  }
};
#endif

template <class Exec>
using MapKernels = BackendChoice<Exec, TunedMapKernels, generic::MapKernels>;

}  // namespace quintet::detail::conv
