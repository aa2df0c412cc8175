// From the voxels of some points to the distinct ones: a radix sort by key, and a compaction.
#pragma once

#include "conv/map_kernels.hpp"
#include "conv/voxel_set.hpp"
#include "primitives/sort.hpp"

namespace quintet::detail::conv {

/// Sorts points by key_of(point), which is below `cells`. A key that leaves no room for the point's
/// index is sorted in rounds, from its lowest bits. `sorted` has all but the order.
template <class Exec, class KeyOf>
SortedPoints sort_points(Context<Exec>& context, Index count, Key cells, SortedPoints sorted,
                         const KeyOf& key_of) {
  const int key_bits = bits_for(cells);
  const int round_bits = min(key_bits, 64 - SortKeys(1, count).index_bits());
  const Index round_range = Index{1} << round_bits;
  const SortKeys packing(round_range, count);
  SortedIndices order = {nullptr, packing.index_bits()};
  for (int shift = 0; shift == 0 || shift < key_bits; shift += max(round_bits, 1)) {
    order.words = sorted_keys(
        context, "quintet::conv::pack_keys", packing, count, KOKKOS_LAMBDA(Index i) {
          const Index point = order.words == nullptr ? i : order.at(i);
          return packing.pack(key_of(point) >> shift & (round_range - 1), point);
        });
  }
  sorted.points = order;
  sorted.has_whole_keys = round_bits == key_bits;
  return sorted;
}

struct DistinctVoxels {
  Numbering numbering;
  std::vector<int> part_starts;
};

/// `voxels` and `voxel_of_point` have room for every point. Waits for the instance.
template <class Exec>
DistinctVoxels number_voxels(Context<Exec>& context, const SortedPoints& sorted, Voxel* voxels,
                             int* voxel_of_point) {
  const Index parts = ceil_div(sorted.count, sorted.part_points);
  const Numbering numbering = {sorted, voxels, voxel_of_point,
                               context.template temporary<int>(sorted.count + 1),
                               context.template temporary<int>(parts + 1)};
  with_map_kernels(context, [&](const auto& kernels) { kernels.number_voxels(numbering); });
  return {numbering, fetch(context.exec, numbering.part_starts, parts + 1)};
}

}  // namespace quintet::detail::conv
