// The register sort of reg_sort (Liu et al., IJPP 2019): a bitonic sort in which each lane holds a
// few consecutive keys, so that most exchanges stay within a thread's registers and the rest are
// shuffles.
#pragma once

#include "backends/common/spgemm/sort.hpp"
#include "backends/cuda/common/warp.cuh"

namespace quintet::detail::cuda_backend {

template <class Key>
class alignas(16) LaneKeys {
  static constexpr int items = spgemm::thread_items;

 public:
  /// Keys from `count` on are the largest. The memory is padded to a whole number of lanes.
  static __device__ __forceinline__ LaneKeys load(const Key* keys, int first, int count) {
    LaneKeys lane;
    if (first + items <= count) return *reinterpret_cast<const LaneKeys*>(keys + first);
#pragma unroll
    for (int i = 0; i < items; ++i) {
      lane.keys_[i] = first + i < count ? keys[first + i] : spgemm::largest<Key>;
    }
    return lane;
  }

  __device__ __forceinline__ void store(Key* keys, int first, int count) const {
    if (first < count) *reinterpret_cast<LaneKeys*>(keys + first) = *this;
  }

  /// Sorts the keys of each aligned group of `lanes`, of which only the first `count` are real.
  __device__ __forceinline__ void sort(int lanes, int count) {
#pragma unroll
    for (int run = 2; run <= items; run *= 2) {
      exchange_within(run - 1);
#pragma unroll
      for (int distance = run / 4; distance > 0; distance /= 2) exchange_within(distance);
    }
    for (int run = 2; run <= lanes && __any_sync(all_lanes, run / 2 * items < count); run *= 2) {
      exchange_across<true>(run - 1, run / 2);
      finish_merge(run / 2);
    }
  }

  /// The same for keys that are bitonic.
  __device__ __forceinline__ void finish_merge(int lanes) {
    for (int distance = lanes / 2; distance > 0; distance /= 2) {
      exchange_across<false>(distance, distance);
    }
#pragma unroll
    for (int distance = items / 2; distance > 0; distance /= 2) exchange_within(distance);
  }

 private:
  __device__ __forceinline__ void exchange_within(int partner_bits) {
#pragma unroll
    for (int low = 0; low < items; ++low) {
      const int high = low ^ partner_bits;
      if (high < low) continue;
      const Key least = min(keys_[low], keys_[high]);
      keys_[high] = max(keys_[low], keys_[high]);
      keys_[low] = least;
    }
  }

  template <bool IsMirrored>
  __device__ __forceinline__ void exchange_across(int partner_bits, int upper_bit) {
    const bool is_upper = (lane_id() & upper_bit) != 0;
    Key theirs[items];
#pragma unroll
    for (int i = 0; i < items; ++i) {
      theirs[i] = __shfl_xor_sync(all_lanes, keys_[IsMirrored ? items - 1 - i : i], partner_bits);
    }
#pragma unroll
    for (int i = 0; i < items; ++i) {
      keys_[i] = (keys_[i] < theirs[i]) == is_upper ? theirs[i] : keys_[i];
    }
  }

  Key keys_[items];
};

/// Sorts tiles of keys in registers, and merges several through memory. Ends with a barrier.
template <class Group, class Key>
__device__ __forceinline__ void sort_in_registers(const Group& group, Key* keys, int count) {
  constexpr int items = spgemm::thread_items;
  const int lanes = min(group.size, warp_lanes);
  const unsigned tile = lanes * items;
  const auto for_each_tile = [&](const auto& work) {
    for (int first = group.rank * items; __any_sync(all_lanes, first < count);
         first += group.size * items) {
      auto mine = LaneKeys<Key>::load(keys, first, count);
      work(mine);
      mine.store(keys, first, count);
    }
    group.sync();
  };
  for_each_tile([&](LaneKeys<Key>& mine) { mine.sort(lanes, count); });
  for (unsigned half = tile; group.any(half < static_cast<unsigned>(count)); half *= 2) {
    spgemm::merge_halves(group, keys, count, 2 * half, tile);
    for_each_tile([&](LaneKeys<Key>& mine) { mine.finish_merge(lanes); });
  }
}

}  // namespace quintet::detail::cuda_backend
