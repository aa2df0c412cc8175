// Shuffles and sums within a warp. All 32 lanes must make each of these calls together.
#pragma once

#include "backends/common/bits.hpp"
#include "backends/cuda/common/complex.hpp"

namespace quintet::detail::cuda_backend {

inline constexpr int warp_lanes = 32;
inline constexpr unsigned all_lanes = 0xffffffffU;

__device__ __forceinline__ int lane_id() { return static_cast<int>(threadIdx.x % warp_lanes); }

/// The value that lane `source`, taken modulo 32, holds.
template <class T>
__device__ __forceinline__ T from_lane(T value, int source) {
  return __shfl_sync(all_lanes, value, source);
}

template <class Real>
__device__ __forceinline__ Complex<Real> from_lane(Complex<Real> value, int source) {
  return Complex<Real>(from_lane(value.re, source), from_lane(value.im, source));
}

__device__ __forceinline__ unsigned lanes_where(bool holds) {
  return __ballot_sync(all_lanes, holds);
}

__device__ __forceinline__ unsigned lanes_below() { return (1U << lane_id()) - 1; }

struct Plus {
  template <class T>
  __device__ __forceinline__ T operator()(T sum, const T& term) const {
    return sum += term;
  }
};

/// Gives each lane the sum over its aligned group of `lanes`, a power of two.
template <class Scalar, class Add = Plus>
__device__ __forceinline__ Scalar group_sum(Scalar value, int lanes, const Add& add = {}) {
  for (int distance = lanes / 2; distance > 0; distance /= 2) {
    value = add(value, from_lane(value, lane_id() ^ distance));
  }
  return value;
}

__device__ __forceinline__ unsigned warp_sum(unsigned value) {
#if __CUDA_ARCH__ >= 800
  return __reduce_add_sync(all_lanes, value);
#else
  return group_sum(value, warp_lanes);
#endif
}

/// An inclusive scan that restarts at every lane whose bit is set in `heads`, and at lane 0.
template <class Scalar, class Add = Plus>
__device__ __forceinline__ Scalar segmented_scan(Scalar value, unsigned heads,
                                                 const Add& add = {}) {
  const int lane = lane_id();
  const unsigned heads_so_far = (heads | 1U) << (warp_lanes - 1 - lane);
  const int lanes_since_head = __clz(static_cast<int>(heads_so_far));
  for (int distance = 1; distance < warp_lanes; distance *= 2) {
    const Scalar earlier = from_lane(value, lane - distance);
    if (distance <= lanes_since_head) value = add(value, earlier);
  }
  return value;
}

}  // namespace quintet::detail::cuda_backend
