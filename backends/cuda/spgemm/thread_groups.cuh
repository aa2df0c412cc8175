// The tuned thread groups: part of a warp, or a block.
#pragma once

#include "backends/cuda/common/atomics.cuh"
#include "backends/cuda/common/loads.cuh"
#include "backends/cuda/spgemm/register_sort.cuh"

namespace quintet::detail::cuda_backend {

struct GroupAtomics : Atomics {
  using Loads = CachedLoads;
  static constexpr bool is_single_thread = false;

  /// Returns what the slot held.
  template <class Ordinal>
  static __device__ __forceinline__ Ordinal claim(Ordinal& slot, Ordinal vacant, Ordinal key) {
    using Word = std::conditional_t<sizeof(Ordinal) == 8, unsigned long long, unsigned>;
    return static_cast<Ordinal>(atomicCAS(reinterpret_cast<Word*>(&slot), vacant, key));
  }

  /// Atomics on one word are serialised, and most find their bit set already.
  static __device__ __forceinline__ void set_bits(std::uint32_t& word, std::uint32_t bits) {
    if ((*static_cast<volatile std::uint32_t*>(&word) & bits) == 0) atomicOr(&word, bits);
  }
};

/// An aligned group of lanes. The groups of a warp keep in lock step, which lets every shuffle take
/// the full mask.
struct Subwarp : GroupAtomics {
  int size;
  int rank;

  __device__ __forceinline__ explicit Subwarp(int lanes)
      : size(lanes), rank(static_cast<int>(threadIdx.x) & (lanes - 1)) {}

  __device__ __forceinline__ Subwarp subwarp() const { return *this; }
  __device__ __forceinline__ void sync() const { __syncwarp(); }
  __device__ __forceinline__ bool any(bool flag) const { return __any_sync(all_lanes, flag); }

  template <class T>
  __device__ __forceinline__ T scan(T value, T& total) const {
    T sum = value;
    for (int distance = 1; distance < size; distance *= 2) {
      const T earlier = __shfl_up_sync(all_lanes, sum, distance);
      if (rank >= distance) sum += earlier;
    }
    total = from_lane(sum, lane_id() | (size - 1));
    return sum - value;
  }

  __device__ __forceinline__ int scan(bool flag, int& total) const {
    const unsigned flags = __ballot_sync(all_lanes, flag) >> (lane_id() - rank);
    total = __popc(flags << (warp_lanes - size));
    return __popc(flags & ((1U << rank) - 1));
  }

  template <class T>
  __device__ __forceinline__ T least(T value) const {
    for (int distance = size / 2; distance > 0; distance /= 2) {
      value = min(value, __shfl_xor_sync(all_lanes, value, distance));
    }
    return value;
  }

  template <class T>
  __device__ __forceinline__ T sum(T value) const {
    if constexpr (spgemm::has_values<T>) value = group_sum(value, size);
    return value;
  }

  template <class Key>
  __device__ __forceinline__ void sort(Key* keys, int count) const {
    sort_in_registers(*this, keys, count);
  }
};

struct WholeBlock : GroupAtomics {
  int size = static_cast<int>(blockDim.x);
  int rank = static_cast<int>(threadIdx.x);
  std::byte* exchange;

  __device__ __forceinline__ explicit WholeBlock(std::byte* shared) : exchange(shared) {}

  __device__ __forceinline__ Subwarp subwarp() const { return Subwarp(spgemm::subwarp_lanes); }
  __device__ __forceinline__ void sync() const { __syncthreads(); }
  __device__ __forceinline__ bool any(bool flag) const { return flag; }

  template <class T, class Sum>
  __device__ __forceinline__ Sum scan(T value, Sum& total) const {
    const Subwarp warp(warp_lanes);
    Sum of_warp = 0;
    const Sum within = warp.scan(value, of_warp);
    return within + from_lane(warp.scan(from_warps(of_warp, Sum{0}), total), rank / warp_lanes);
  }

  template <class T>
  __device__ __forceinline__ T least(T value) const {
    const Subwarp warp(warp_lanes);
    return warp.least(from_warps(warp.least(value), spgemm::largest<T>));
  }

  template <class T>
  __device__ __forceinline__ T sum(T value) const {
    const Subwarp warp(warp_lanes);
    return warp.sum(from_warps(warp.sum(value), T{0}));
  }

  template <class Key>
  __device__ __forceinline__ void sort(Key* keys, int count) const {
    sort_in_registers(*this, keys, count);
  }

 private:
  /// Gives lane i the value of warp i, or `neutral` if there is no such warp.
  template <class T>
  __device__ __forceinline__ T from_warps(T value, T neutral) const {
    auto* values = reinterpret_cast<T*>(exchange);
    if (lane_id() == 0) values[rank / warp_lanes] = value;
    sync();
    const T theirs = lane_id() < size / warp_lanes ? values[lane_id()] : neutral;
    sync();
    return theirs;
  }
};

}  // namespace quintet::detail::cuda_backend
