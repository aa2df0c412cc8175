// The tuned kernels of the accumulators, which give each row of a job to a subwarp or a block. The
// first blocks of a numeric launch also compare the operands' patterns with the plan's.
#include "backends/common/spgemm/bitmap.hpp"
#include "backends/common/spgemm/hash.hpp"
#include "backends/common/spgemm/merge.hpp"
#include "backends/common/spgemm/sort.hpp"
#include "backends/cuda/common/checksums.cuh"
#include "backends/cuda/common/launch.cuh"
#include "backends/cuda/spgemm/kernels.hpp"
#include "backends/cuda/spgemm/thread_groups.cuh"
#include "cuda_types.hpp"

namespace quintet::detail::cuda_backend {
namespace {

template <class Job>
Start start_of(const Job& job) {
  return job.may_overlap ? Start::beside : Start::in_turn;
}

constexpr int most_subwarp_block_threads = 128;
constexpr int most_block_threads = 1024;

__device__ __forceinline__ std::byte* shared_memory() {
  extern __shared__ __align__(16) std::byte memory[];
  return memory;
}

/// The symbolic phase has no patterns to compare.
struct NoPatternBlocks {
  static NoPatternBlocks take(ChecksumJobs* /*pending*/, Grid& /*grid*/) { return {}; }
  __device__ __forceinline__ bool take_this_block() const { return false; }
  __device__ __forceinline__ Index other_block() const { return blockIdx.x; }
};

template <class Job>
using ChecksOf =
    std::conditional_t<spgemm::has_values<std::remove_pointer_t<decltype(Job::values)>>,
                       PatternBlocks, NoPatternBlocks>;

/// With a `FixedLanes` the compiler unrolls the shuffles, or for one lane drops them.
template <class Accumulator, int FixedLanes, class Job>
__global__ void __launch_bounds__(most_subwarp_block_threads)
    subwarp_kernel(const Job job, const __grid_constant__ ChecksOf<Job> checks) {
  const OverlapScope overlap;
  if (checks.take_this_block()) return;
  const Subwarp group(FixedLanes > 0 ? FixedLanes : job.shape.threads);
  const int lane_bits = countr_zero(group.size);
  const int group_bytes = job.shape.traversal_bytes + static_cast<int>(job.shape.table_bytes);
  std::byte* b_rows = shared_memory() + (threadIdx.x >> lane_bits) * group_bytes;
  spgemm::accumulate<Accumulator>(group, job, global_thread(checks.other_block()) >> lane_bits,
                                  b_rows, b_rows + job.shape.traversal_bytes);
}

template <class Accumulator, int MostThreads, class Job>
__global__ void __launch_bounds__(MostThreads)
    block_kernel(const Job job, const __grid_constant__ ChecksOf<Job> checks) {
  const OverlapScope overlap;
  if (checks.take_this_block()) return;
  std::byte* b_rows = shared_memory() + exchange_bytes;
  spgemm::accumulate<Accumulator>(WholeBlock(shared_memory()), job, checks.other_block(), b_rows,
                                  b_rows + job.shape.traversal_bytes);
}

template <class Accumulator, int FixedLanes = 0, class Job>
cudaError_t launch_on_subwarps(cudaStream_t stream, const Job& job) {
  const spgemm::Shape& shape = job.shape;
  const Index bytes =
      shape.block_threads / shape.threads * (shape.traversal_bytes + shape.table_bytes);
  Grid grid = {job.rows * shape.threads, shape.block_threads, static_cast<std::size_t>(bytes),
               start_of(job)};
  if (FixedLanes == 1 && bytes > 0) {
    // Each thread rereads the cache lines of its rows of B, and more threads would evict them.
    constexpr int resident_threads = 768;
    if (const auto status =
            favour_cache(subwarp_kernel<Accumulator, FixedLanes, Job>, grid, resident_threads))
      return status;
  }
  const auto checks = ChecksOf<Job>::take(job.pending_checks, grid);
  return launch(subwarp_kernel<Accumulator, FixedLanes, Job>, grid, stream, job, checks);
}

template <class Accumulator, int MostThreads = most_block_threads, class Job>
cudaError_t launch_on_blocks(cudaStream_t stream, const Job& job) {
  const spgemm::Shape& shape = job.shape;
  const Index bytes = exchange_bytes + shape.traversal_bytes + shape.table_bytes;
  Grid grid = {job.rows * shape.threads, shape.threads, static_cast<std::size_t>(bytes),
               start_of(job)};
  const auto checks = ChecksOf<Job>::take(job.pending_checks, grid);
  return launch(block_kernel<Accumulator, MostThreads, Job>, grid, stream, job, checks);
}

template <class Accumulator, class Job>
cudaError_t launch_on_groups(cudaStream_t stream, const Job& job) {
  if (job.shape.threads > warp_lanes) return launch_on_blocks<Accumulator>(stream, job);
  return launch_on_subwarps<Accumulator>(stream, job);
}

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

/// Each block keeps one table of the workspace, and takes rows in turn.
template <class Job>
__global__ void __launch_bounds__(most_block_threads) global_hash_kernel(const Job job) {
  const OverlapScope overlap;
  const WholeBlock group(shared_memory());
  for (Index position = blockIdx.x; position < job.rows; position += gridDim.x) {
    spgemm::accumulate<spgemm::HashAccumulator>(group, job, position,
                                                shared_memory() + exchange_bytes,
                                                job.tables + blockIdx.x * job.shape.table_bytes);
    group.sync();
  }
}

template <class Job>
__global__ void __launch_bounds__(most_block_threads) split_bitmap_kernel(const Job job) {
  const OverlapScope overlap;
  spgemm::run_stage(WholeBlock(shared_memory()), job, blockIdx.x, shared_memory() + exchange_bytes);
}

// The launch of each algorithm.

template <SpgemmAlgorithm Algorithm>
struct Tag {};

template <class Job>
cudaError_t launch_as(Tag<SpgemmAlgorithm::reg_spgemm> /*tag*/, cudaStream_t stream,
                      const Job& job) {
  using spgemm::few_heads;
  using spgemm::thread_items;
  if (job.shape.threads > 1) return launch_on_subwarps<BufferedMerge<thread_items>>(stream, job);
  if (job.shape.heads == few_heads) {
    return launch_on_subwarps<BufferedMerge<few_heads>, 1>(stream, job);
  }
  return launch_on_subwarps<BufferedMerge<thread_items>, 1>(stream, job);
}

template <class Job>
cudaError_t launch_as(Tag<SpgemmAlgorithm::smem_spgemm> /*tag*/, cudaStream_t stream,
                      const Job& job) {
  constexpr int threads = spgemm::subwarp_lanes * spgemm::chunks_for(spgemm::subwarp_lanes);
  return launch_on_blocks<spgemm::TwoLevelMerge, threads>(stream, job);
}

template <class Job>
cudaError_t launch_as(Tag<SpgemmAlgorithm::reg_merge> /*tag*/, cudaStream_t stream,
                      const Job& job) {
  return launch_on_subwarps<spgemm::StagedMerge>(stream, job);
}

template <class Scalar, class Ordinal, class Offset>
cudaError_t launch_as(Tag<SpgemmAlgorithm::reg_sort> /*tag*/, cudaStream_t stream,
                      const spgemm::Job<Scalar, Ordinal, Offset>& job) {
  // The symbolic phase's keys are bare columns.
  using Wide =
      std::conditional_t<spgemm::has_values<Scalar>, std::uint64_t, std::make_unsigned_t<Ordinal>>;
  if (job.shape.has_wide_keys) return launch_on_groups<spgemm::SortAccumulator<Wide>>(stream, job);
  return launch_on_groups<spgemm::SortAccumulator<std::uint32_t>>(stream, job);
}

template <class Job>
cudaError_t launch_as(Tag<SpgemmAlgorithm::reg_hash> /*tag*/, cudaStream_t stream, const Job& job) {
  return launch_on_groups<spgemm::HashAccumulator>(stream, job);
}

template <class Job>
cudaError_t launch_as(Tag<SpgemmAlgorithm::bitmap> /*tag*/, cudaStream_t stream, const Job& job) {
  const spgemm::Shape& shape = job.shape;
  if (shape.parts == 1) return launch_on_groups<spgemm::BitmapAccumulator>(stream, job);
  // No overlap: the launch before is the previous stage or may be using the same tables.
  const std::size_t bytes = exchange_bytes + shape.traversal_bytes;
  const Grid grid = {tasks_of(job) * shape.threads, shape.threads, bytes};
  return launch(split_bitmap_kernel<Job>, grid, stream, job);
}

template <class Job>
cudaError_t launch_as(Tag<SpgemmAlgorithm::global_hash> /*tag*/, cudaStream_t stream,
                      const Job& job) {
  const spgemm::Shape& shape = job.shape;
  // No overlap: the launch before may be using the same tables.
  const std::size_t bytes = exchange_bytes + shape.traversal_bytes;
  const Grid grid = {job.groups * shape.threads, shape.threads, bytes};
  return launch(global_hash_kernel<Job>, grid, stream, job);
}

}  // namespace

template <SpgemmAlgorithm Algorithm, class Scalar, class Ordinal, class Offset>
cudaError_t launch_accumulator(cudaStream_t stream,
                               const spgemm::Job<Scalar, Ordinal, Offset>& job) {
  return launch_as(Tag<Algorithm>{}, stream, job);
}

#define QUINTET_INSTANTIATE_ONE(algorithm, ...)                        \
  template cudaError_t launch_accumulator<SpgemmAlgorithm::algorithm>( \
      cudaStream_t, const spgemm::Job<__VA_ARGS__>&);
#define QUINTET_INSTANTIATE(...)                    \
  QUINTET_INSTANTIATE_ONE(reg_spgemm, __VA_ARGS__)  \
  QUINTET_INSTANTIATE_ONE(smem_spgemm, __VA_ARGS__) \
  QUINTET_INSTANTIATE_ONE(reg_merge, __VA_ARGS__)   \
  QUINTET_INSTANTIATE_ONE(reg_sort, __VA_ARGS__)    \
  QUINTET_INSTANTIATE_ONE(reg_hash, __VA_ARGS__)    \
  QUINTET_INSTANTIATE_ONE(bitmap, __VA_ARGS__)      \
  QUINTET_INSTANTIATE_ONE(global_hash, __VA_ARGS__)
#define QUINTET_INSTANTIATE_SYMBOLIC(Ordinal, Offset) \
  QUINTET_INSTANTIATE(spgemm::NoValue, Ordinal, Offset)
QUINTET_FOR_ORDINAL_OFFSET(QUINTET_INSTANTIATE_SYMBOLIC)
QUINTET_FOR_SCALAR_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::cuda_backend
