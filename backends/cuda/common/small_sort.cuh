// A radix sort of a few hundred thousand keys in one launch, lowest digit first. CUB's tiles are so
// large that such an input leaves most of the device idle, and it launches twice for each digit.
#pragma once

#include <cooperative_groups.h>

#include <cstdint>

#include "backends/cuda/common/warp.cuh"

namespace quintet::detail::cuda_backend::small_sort {

inline constexpr int digit_bits = 8;
inline constexpr int digits = 1 << digit_bits;
inline constexpr int block_threads = 1024;
inline constexpr int warps = block_threads / warp_lanes;
inline constexpr int thread_keys = 2;
inline constexpr int block_keys = block_threads * thread_keys;
/// A digit has this many threads, each for a part of the warps and of the blocks.
inline constexpr int parts = block_threads / digits;
inline constexpr int part_warps = warps / parts;

struct Job {
  std::uint64_t* keys;
  std::uint64_t* spare;  // the two swap roles after each digit
  int count;
  int first_bit;
  int last_bit;
  int* block_counts;  // of each digit
};

struct Shared {
  int warp_counts[warps][digits];  // and then where each warp's keys go
  int part_counts[parts][digits];
  int in_earlier_blocks[digits];
  int in_all_blocks[digits];
  int warp_totals[digits / warp_lanes];
};

/// Counts the lanes' keys in their warp's `counts`. Returns how many of the digit came before.
__device__ __forceinline__ int count_key(int digit, bool exists, int* counts) {
  unsigned peers = lanes_where(exists);
#pragma unroll
  for (int bit = 0; bit < digit_bits; ++bit) {
    const bool is_set = (digit >> bit & 1) != 0;
    const unsigned set = lanes_where(is_set);
    peers &= is_set ? set : ~set;
  }
  const int before = counts[digit];
  __syncwarp();
  if (exists && (peers & lanes_below()) == 0) counts[digit] = before + __popc(peers);
  __syncwarp();
  return before + __popc(peers & lanes_below());
}

/// Turns the warps' counts into positions in the output. It has one grid barrier.
__device__ __forceinline__ void find_places(const Job& job, Shared& shared) {
  const unsigned digit = threadIdx.x % digits;
  const unsigned part = threadIdx.x / digits;
  int own = 0;
#pragma unroll
  for (int i = 0; i < part_warps; ++i) own += shared.warp_counts[part * part_warps + i][digit];
  shared.part_counts[part][digit] = own;
  if (part == 0) shared.in_earlier_blocks[digit] = shared.in_all_blocks[digit] = 0;
  __syncthreads();
  int position = 0;
  for (unsigned other = 0; other < part; ++other) position += shared.part_counts[other][digit];
  if (part == parts - 1) job.block_counts[blockIdx.x * digits + digit] = position + own;
  cooperative_groups::this_grid().sync();

  int earlier = 0;
  int all = 0;
#pragma unroll 12
  for (unsigned block = part; block < gridDim.x; block += parts) {
    const int count = __ldcg(&job.block_counts[block * digits + digit]);
    all += count;
    earlier += block < blockIdx.x ? count : 0;
  }
  atomicAdd(&shared.in_earlier_blocks[digit], earlier);
  atomicAdd(&shared.in_all_blocks[digit], all);
  __syncthreads();
  all = shared.in_all_blocks[digit];
  const int up_to_digit = segmented_scan(all, 0);
  if (part == 0 && lane_id() == warp_lanes - 1)
    shared.warp_totals[digit / warp_lanes] = up_to_digit;
  __syncthreads();
  position += up_to_digit - all + shared.in_earlier_blocks[digit];
  for (unsigned warp = 0; warp < digit / warp_lanes; ++warp) position += shared.warp_totals[warp];
#pragma unroll
  for (int i = 0; i < part_warps; ++i) {
    int& count = shared.warp_counts[part * part_warps + i][digit];
    const int next = position + count;
    count = position;
    position = next;
  }
  __syncthreads();
}

static __global__ void __launch_bounds__(block_threads) sort_kernel(Job job) {
  __shared__ Shared shared;
  const int warp = static_cast<int>(threadIdx.x / warp_lanes);
  int* counts = shared.warp_counts[warp];
  const int first =
      static_cast<int>(blockIdx.x) * block_keys + warp * warp_lanes * thread_keys + lane_id();
  std::uint64_t* from = job.keys;
  std::uint64_t* to = job.spare;
  for (int shift = job.first_bit; shift < job.last_bit; shift += digit_bits) {
    if (shift > job.first_bit) cooperative_groups::this_grid().sync();
    const int mask = (1 << min(digit_bits, job.last_bit - shift)) - 1;
    const auto digit_of = [&](std::uint64_t key) { return static_cast<int>(key >> shift) & mask; };
    const auto exists = [&](int i) { return first + i * warp_lanes < job.count; };
    std::uint64_t keys[thread_keys];
    int ranks[thread_keys];
    const auto* own = reinterpret_cast<const unsigned long long*>(from) + first;
#pragma unroll
    for (int i = 0; i < thread_keys; ++i) keys[i] = exists(i) ? __ldcg(own + i * warp_lanes) : 0;
    for (int digit = lane_id(); digit < digits; digit += warp_lanes) counts[digit] = 0;
    __syncwarp();
#pragma unroll
    for (int i = 0; i < thread_keys; ++i)
      ranks[i] = count_key(digit_of(keys[i]), exists(i), counts);
    __syncthreads();
    find_places(job, shared);
#pragma unroll
    for (int i = 0; i < thread_keys; ++i) {
      if (exists(i)) to[counts[digit_of(keys[i])] + ranks[i]] = keys[i];
    }
    std::uint64_t* const written = to;
    to = from;
    from = written;
  }
}

}  // namespace quintet::detail::cuda_backend::small_sort
