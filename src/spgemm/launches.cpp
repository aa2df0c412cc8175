// From a launch to its kernel.
#include "spgemm/launches.hpp"

#include "instances.hpp"
#include "runtime/launch.hpp"
#include "spgemm/generic/rows.hpp"

#ifdef KOKKOS_ENABLE_CUDA
#include "backends/cuda/spgemm/kernels.hpp"
#endif

namespace quintet::detail::spgemm {
namespace {

template <class Exec>
struct GenericAccumulators {
  template <class Job>
  static void run_job(const Exec& exec, const char* label, const Job& job) {
    generic::run_job(exec, label, job);
  }
};

template <class Exec>
struct TunedAccumulators;

#ifdef KOKKOS_ENABLE_CUDA
template <>
struct TunedAccumulators<Kokkos::Cuda> {
  template <class Job>
  static void run_job(const Kokkos::Cuda& exec, const char* label, const Job& job) {
    run_cuda(exec, label, [&](cudaStream_t stream) {
      switch (job.shape.algorithm) {
        case SpgemmAlgorithm::reg_sort:
          return cuda_backend::accumulate_by_sort(stream, to_cuda(job));
        case SpgemmAlgorithm::bitmap:
          return cuda_backend::accumulate_by_bitmap(stream, to_cuda(job));
        case SpgemmAlgorithm::reg_hash:
        case SpgemmAlgorithm::global_hash:
          return cuda_backend::accumulate_by_hash(stream, to_cuda(job));
        default:
          return cuda_backend::accumulate_by_merge(stream, to_cuda(job));
      }
    });
  }
};
#endif

}  // namespace

template <class Exec, class Scalar, class Ordinal, class Offset>
void run_launches(const Exec& exec, Backend backend, const Launches& launches,
                  const Job<Scalar, Ordinal, Offset>& job) {
  const char* label = !has_values<Scalar>  ? "quintet::spgemm::symbolic"
                      : job.writes_columns ? "quintet::spgemm::numeric"
                                           : "quintet::spgemm::numeric_reuse";
  Job<Scalar, Ordinal, Offset> part = job;
  for (const Launch& launch : launches) {
    part.shape = launch.shape;
    part.order = job.order == nullptr ? nullptr : job.order + launch.first_position;
    part.rows = launch.stats.rows;
    part.groups = launch.groups;
    for (int stage = 0;
         stage < launch.stages(has_values<Scalar> ? Phase::numeric : Phase::symbolic); ++stage) {
      part.stage = static_cast<Stage>(stage);
      with_backend<Exec, TunedAccumulators, GenericAccumulators>(
          backend, [&](auto kernels) { kernels.run_job(exec, label, part); });
    }
    part.may_overlap = true;
  }
}

#define QUINTET_INSTANTIATE(Exec, Scalar, Ordinal, Offset)          \
  template void run_launches(const Exec&, Backend, const Launches&, \
                             const Job<Scalar, Ordinal, Offset>&);
#define QUINTET_INSTANTIATE_COUNT(Exec, Ordinal, Offset) \
  QUINTET_INSTANTIATE(Exec, NoValue, Ordinal, Offset)
QUINTET_FOR_SPACE_ORDINAL_OFFSET(QUINTET_INSTANTIATE_COUNT)
QUINTET_FOR_SPACE_SCALAR_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::spgemm
