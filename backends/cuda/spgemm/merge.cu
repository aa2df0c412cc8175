#include "backends/common/spgemm/merge.hpp"
#include "backends/cuda/spgemm/rows.cuh"

namespace quintet::detail::cuda_backend {
namespace {

/// reg_spgemm with coalesced stores. A store from each subwarp would write part of a sector for
/// each of the warp's rows. So the rows are gathered in shared memory, whole if they are short, and
/// the warp stores them in order.
template <int HeadCount>
struct BufferedMerge {
  template <class Scalar, class Ordinal, class Offset>
  __device__ __forceinline__ int operator()(const Subwarp& group,
                                            const spgemm::Job<Scalar, Ordinal, Offset>& job,
                                            const spgemm::Row<Scalar, Ordinal, Offset>& row,
                                            const spgemm::Scratch<Scalar, Ordinal>& scratch) const {
    auto heads = spgemm::heads_of<HeadCount, Subwarp>(job.factors, row, group.rank, group.size);
    if constexpr (spgemm::has_values<Scalar>) {
      // The warp's thread groups pool their memory. The capacity is odd, which keeps them in
      // different banks.
      const int capacity = static_cast<int>(job.shape.capacity);
      const int lane_bits = countr_zero(group.size);
      const int slots = (warp_lanes >> lane_bits) * capacity;
      const int mine = lane_id() >> lane_bits;
      auto* sums =
          reinterpret_cast<Scalar*>(scratch.table - mine * static_cast<int>(job.shape.table_bytes));
      // An odd number of floats would leave 64-bit columns unaligned.
      constexpr bool is_padded = sizeof(Scalar) < sizeof(Ordinal);
      auto* columns = reinterpret_cast<Ordinal*>(sums + slots + (is_padded ? slots % 2 : 0));
      const Index start = row.size == 0 ? 0 : row.values - job.values;
      const float per_slot = __frcp_rn(static_cast<float>(capacity));
      for (int done = 0; group.any(done < row.size); done += capacity) {
        const int count = min(row.size - done, capacity);
#pragma unroll 1
        for (int i = 0; group.any(i < count); ++i) {
          const Ordinal column = group.least(heads.least());
          const Scalar sum = group.sum(heads.take(column == heads.none ? -1 : column));
          if (group.rank != 0) continue;
          columns[mine * capacity + i] = column;
          sums[mine * capacity + i] = sum;
        }
        group.sync();
        for (int slot = lane_id(); slot - lane_id() < slots; slot += warp_lanes) {
          const int owner = static_cast<int>((static_cast<float>(slot) + 0.5F) * per_slot);
          const int i = slot - owner * capacity;
          const Index entry = from_lane(start + done, owner << lane_bits) + i;
          if (from_lane(count, owner << lane_bits) <= i || slot >= slots) continue;
          if (job.writes_columns) job.columns[entry] = columns[slot];
          job.values[entry] = sums[slot];
        }
        group.sync();
      }
      return row.size;
    } else {
      return spgemm::merge_into_row(group, heads, job, row);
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
    return launch_on_blocks<TwoLevelMerge, subwarp_lanes * chunks_for(subwarp_lanes)>(stream, job);
  }
  if (shape.algorithm == SpgemmAlgorithm::reg_merge)
    return launch_on_subwarps<StagedMerge>(stream, job);
  if (shape.threads > 1) return launch_on_subwarps<BufferedMerge<thread_items>>(stream, job);
  if (shape.heads == few_heads) return launch_on_subwarps<BufferedMerge<few_heads>, 1>(stream, job);

  return launch_on_subwarps<BufferedMerge<thread_items>, 1>(stream, job);
}

#define QUINTET_ACCUMULATOR accumulate_by_merge
QUINTET_INSTANTIATE_JOBS
#undef QUINTET_ACCUMULATOR

}  // namespace quintet::detail::cuda_backend
