#include "backends/common/spgemm/merge.hpp"
#include "backends/cuda/spgemm/rows.cuh"

namespace quintet::detail::cuda_backend {
namespace {

using spgemm::buffered_entries;

/// reg_spgemm. A store from each crew would touch as many sectors as the warp has rows, so a few
/// entries of each row are gathered in shared memory, and neighbouring lanes then store them.
template <int HeadCount>
struct BufferedMerge {
  template <class Scalar, class Ordinal, class Offset>
  __device__ __forceinline__ int operator()(const Lanes& crew,
                                            const spgemm::Job<Scalar, Ordinal, Offset>& job,
                                            const spgemm::Row<Scalar, Ordinal, Offset>& row,
                                            const spgemm::Scratch<Scalar, Ordinal>& scratch) const {
    auto heads = spgemm::heads_of<HeadCount, Lanes>(job.factors, row, crew.rank, crew.size);
    if constexpr (spgemm::has_values<Scalar>) {
      // The warp's crews pool their memory. An odd stride keeps them in different banks.
      constexpr int stride = buffered_entries + 1;
      const int crews = warp_lanes / crew.size;
      const int mine = lane_id() / crew.size;
      auto* sums =
          reinterpret_cast<Scalar*>(scratch.table - mine * static_cast<int>(job.shape.table_bytes));
      auto* columns = reinterpret_cast<Ordinal*>(sums + crews * stride);
      const Index start = row.size == 0 ? 0 : row.values - job.values;
      for (int done = 0; crew.any(done < row.size); done += buffered_entries) {
#pragma unroll 1
        for (int i = 0; i < buffered_entries && crew.any(done + i < row.size); ++i) {
          const Ordinal column = crew.least(heads.least());
          const Scalar sum = crew.sum(heads.take(column == heads.none ? -1 : column));
          if (crew.rank != 0) continue;
          columns[mine * stride + i] = column;
          sums[mine * stride + i] = sum;
        }
        crew.sync();
        const int i = lane_id() % buffered_entries;
        for (int first = 0; first < crews; first += warp_lanes / buffered_entries) {
          const int owner = first + lane_id() / buffered_entries;
          const Index entry = from_lane(start, owner * crew.size) + done + i;
          if (from_lane(row.size, owner * crew.size) <= done + i || owner >= crews) continue;
          if (job.writes_columns) job.columns[entry] = columns[owner * stride + i];
          job.values[entry] = sums[owner * stride + i];
        }
        crew.sync();
      }
      return row.size;
    } else {
      return spgemm::merge_into_row(crew, heads, job, row);
    }
  }
};

}  // namespace

template <class Scalar, class Ordinal, class Offset>
cudaError_t accumulate_by_merge(cudaStream_t stream,
                                const spgemm::Job<Scalar, Ordinal, Offset>& job) {
  using namespace spgemm;
  const Shape& shape = job.shape;
  if (shape.algorithm == SpgemmAlgorithm::smem_spgemm) {
    return launch_on_blocks<TwoLevelMerge, squad_lanes * shares_for(squad_lanes)>(stream, job);
  }
  if (shape.algorithm == SpgemmAlgorithm::reg_merge)
    return launch_on_lanes<StagedMerge>(stream, job);
  if (shape.threads > 1) return launch_on_lanes<BufferedMerge<thread_items>>(stream, job);
  if (shape.heads == few_heads) return launch_on_lanes<BufferedMerge<few_heads>, 1>(stream, job);
  if (shape.heads == 5) return launch_on_lanes<BufferedMerge<5>, 1>(stream, job);
  return launch_on_lanes<BufferedMerge<thread_items>, 1>(stream, job);
}

#define QUINTET_ACCUMULATOR accumulate_by_merge
QUINTET_INSTANTIATE_JOBS

}  // namespace quintet::detail::cuda_backend
