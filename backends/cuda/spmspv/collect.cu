// Stream compaction of the accumulator into a sorted y, with a warp for each chunk of rows: one
// launch counts and scans, and the next moves.
#include "backends/cuda/common/launch.cuh"
#include "backends/cuda/spmspv/push.cuh"
#include "cuda_types.hpp"

namespace quintet::detail::cuda_backend {
namespace {

using spmspv::chunk_rows;
using spmspv::chunk_words;

constexpr int count_threads = group_chunks * warp_lanes;
constexpr int move_threads = 256;
constexpr int depth = 8;
static_assert(chunk_words == warp_lanes && group_chunks == warp_lanes);

/// Turns the groups' counts into their starts, and returns the total. For one warp.
__device__ __forceinline__ Index scan_groups(Index* counts, Index groups) {
  constexpr int share = 12;  // loads in flight, since every small product waits for this
  Index total = 0;
  for (Index round = 0; round < groups; round += Index{share} * warp_lanes) {
    const Index first = round + Index{share} * lane_id();
    int own[share];
    int sum = 0;
#pragma unroll
    for (int i = 0; i < share; ++i)
      own[i] = first + i < groups ? static_cast<int>(__ldcg(counts + first + i)) : 0;
#pragma unroll
    for (const int count : own) sum += count;
    const int after = segmented_scan(sum, 0);
    Index start = total + after - sum;
#pragma unroll
    for (int i = 0; i < share; ++i) {
      if (first + i < groups) counts[first + i] = start;
      start += own[i];
    }
    total += from_lane(after, warp_lanes - 1);
  }
  return total;
}

/// A block counts a group of chunks, and the last block to finish adds up the groups.
template <class Scalar, class Ordinal>
__global__ void __launch_bounds__(count_threads)
    count_kernel(const Job<Scalar, Ordinal> job, ProductStatus* status, const ChunkStarts starts) {
  const std::uint32_t* bits = job.sums.bits;
  const std::uint8_t* flags = job.sums.flags;
  const Index chunks = job.sums.chunks;
  __shared__ int counts[group_chunks];
  // From the end, where a push's latest sums are still in the cache. The move then starts in it
  // too.
  const unsigned group = gridDim.x - 1 - blockIdx.x;
  const Index chunk = global_thread(group) / warp_lanes;
  int count = 0;
  if (chunk < chunks && (flags == nullptr || flags[chunk] != 0)) {
    const std::uint32_t word = job.sums.defers_bits
                                   ? find_bits(job, chunk * chunk_words, chunk_words)
                                   : bits[chunk * chunk_words + lane_id()];
    count = group_sum(__popc(word), warp_lanes);
  }
  if (lane_id() == 0) counts[threadIdx.x / warp_lanes] = count;
  __syncthreads();
  if (threadIdx.x >= warp_lanes) return;

  const int end = segmented_scan(counts[lane_id()], 0);
  if (chunk + lane_id() < chunks) starts.in_group[chunk + lane_id()] = end - counts[lane_id()];
  bool is_last = false;
  if (lane_id() == warp_lanes - 1) {
    starts.of_group[group] = end;
    __threadfence();
    is_last = atomicAdd(&status->counted_blocks, 1) == gridDim.x - 1;
  }
  if (lanes_where(is_last) == 0) return;
  __threadfence();
  const Index total = scan_groups(starts.of_group, gridDim.x);
  if (lane_id() != 0) return;
  *job.y_size = starts.of_group[gridDim.x] = job.outcome(total, status->is_unsorted != 0);
  *status = {};
}

template <class Scalar, class Ordinal>
__global__ void __launch_bounds__(move_threads)
    move_kernel(const spmspv::Accumulator<Scalar> sums, const SparseArray<Scalar, Ordinal> y,
                const ChunkStarts starts) {
  __shared__ std::uint16_t listed_rows[move_threads / warp_lanes][chunk_rows];
  std::uint16_t* rows = listed_rows[threadIdx.x / warp_lanes];
  const Index chunk = global_thread() / warp_lanes;
  if (chunk >= sums.chunks || (sums.flags != nullptr && sums.flags[chunk] == 0)) return;
  const Index size = starts.of_group[ceil_div(sums.chunks, group_chunks)];
  const Index start = starts.of_group[chunk / group_chunks] + starts.in_group[chunk];
  std::uint32_t& own_word = sums.bits[chunk * chunk_words + lane_id()];
  const std::uint32_t own_bits = own_word;

  // The rows are listed first, so that the lanes then move neighbours in y.
  int count = 0;
  for (unsigned words = lanes_where(own_bits != 0); words != 0; words &= words - 1) {
    const int word = countr_zero(words);
    const std::uint32_t bits = from_lane(own_bits, word);
    if ((bits >> lane_id() & 1) != 0) {
      rows[count + __popc(bits & lanes_below())] =
          static_cast<std::uint16_t>(word * word_bits + lane_id());
    }
    count += __popc(bits);
  }
  __syncwarp();
  if (own_bits != 0) own_word = 0;
  if (sums.flags != nullptr && lane_id() == 0) sums.flags[chunk] = 0;

  const bool writes = size >= 0;
  Scalar* chunk_sums = sums.values + chunk * chunk_rows;
  for (int first = lane_id(); first < count; first += depth * warp_lanes) {
    Scalar taken[depth] = {};
#pragma unroll
    for (int i = 0; i < depth; ++i) {
      const int position = first + i * warp_lanes;
      if (position < count) taken[i] = chunk_sums[rows[position]];
    }
#pragma unroll
    for (int i = 0; i < depth; ++i) {
      const int position = first + i * warp_lanes;
      if (position >= count) break;
      chunk_sums[rows[position]] = sums.semiring.template zero<Scalar>();
      if (!writes) continue;
      const Index row = chunk * chunk_rows + rows[position];
      y.indices[start + position] = static_cast<Ordinal>(row);
      y.values[start + position] = sums.finish(row, taken[i]);
    }
  }
}

}  // namespace

template <class Scalar, class Ordinal>
cudaError_t collect(cudaStream_t stream, const Job<Scalar, Ordinal>& job, ProductStatus* status,
                    const ChunkStarts& starts) {
  const auto& sums = job.sums;
  const Index threads = sums.chunks * warp_lanes;
  if (const cudaError_t error = launch(count_kernel<Scalar, Ordinal>, {threads, count_threads},
                                       stream, job, status, starts)) {
    return error;
  }
  return launch(move_kernel<Scalar, Ordinal>, {threads, move_threads}, stream, sums, job.y, starts);
}

#define QUINTET_INSTANTIATE(Scalar, Ordinal)                                              \
  template cudaError_t collect(cudaStream_t, const Job<Scalar, Ordinal>&, ProductStatus*, \
                               const ChunkStarts&);
QUINTET_FOR_SCALAR_ORDINAL(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::cuda_backend
