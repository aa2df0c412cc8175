// Shares the items of uneven ranges evenly among a warp's lanes. All 32 make each call together.
#pragma once

#include "backends/common/segments.hpp"
#include "backends/cuda/common/atomics.cuh"
#include "backends/cuda/common/warp.cuh"

namespace quintet::detail::cuda_backend {

/// The place of the `n`th bit that is set, counted from 0.
__device__ __forceinline__ int nth_one(std::uint32_t bits, int n) {
  int place = 0;
#pragma unroll
  for (int step = warp_lanes / 2; step > 0; step /= 2) {
    if (__popc(bits & ((1U << (place + step)) - 1)) <= n) place += step;
  }
  return place;
}

/// Each lane brings a range of `length` items. Calls visit(owner, i, exists) on all lanes until
/// every item has had a lane, where i counts within the range of lane `owner`.
template <class Visit>
__device__ __forceinline__ void for_each_in_ranges(int length, const Visit& visit) {
  const int end = segmented_scan(length, 0);
  const int total = from_lane(end, warp_lanes - 1);
  for (int first = 0; first < total; first += warp_lanes) {
    const int item = first + lane_id();
    int owner = 0;
#pragma unroll
    for (int step = warp_lanes / 2; step > 0; step /= 2) {
      if (from_lane(end, owner + step - 1) <= item) owner += step;
    }
    visit(owner, item - from_lane(end - length, owner), item < total);
  }
}

/// Appends the segments of each lane's range, if it is long, to those that `listed` counts. Returns
/// how many the warp has added. Any past `capacity` are dropped.
template <class Ordinal>
__device__ __forceinline__ int list_segments(Ordinal owner, Index first, Index length,
                                             RowSegment<Ordinal>* segments, Index capacity,
                                             Index& listed) {
  if (lanes_where(length > push_segment) == 0) return 0;
  const auto own = static_cast<int>(push_segments_of(length));
  const int total = group_sum(own, warp_lanes);
  Index next = from_lane(lane_id() == 0 ? reserve(listed, total) : 0, 0) + lane_id();
  for_each_in_ranges(own, [&](int lane, int i, bool exists) {
    const Index skipped = Index{i} * push_segment;
    const Index left = from_lane(length, lane) - skipped;
    const RowSegment<Ordinal> segment = {from_lane(first, lane) + skipped, from_lane(owner, lane),
                                         static_cast<int>(min(left, Index{push_segment}))};
    if (exists && next < capacity) segments[next] = segment;
    next += warp_lanes;
  });
  return total;
}

}  // namespace quintet::detail::cuda_backend
