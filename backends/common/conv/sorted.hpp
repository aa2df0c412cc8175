// The results of the two sorts in a kernel map.
#pragma once

#include "backends/common/conv/voxels.hpp"

namespace quintet::detail::conv {

/// Sorted words, each with its sort key in the high bits and an index in the low bits.
struct SortedIndices {
  const std::uint64_t* words = nullptr;
  int index_bits = 0;

  QUINTET_FUNCTION int at(Index i) const {
    return static_cast<int>(words[i] & ((std::uint64_t{1} << index_bits) - 1));
  }
};

/// The points, stably sorted by voxel.
struct SortedPoints {
  SortedIndices points;
  Index count;
  const Voxel* voxel_at_point;
  KeyFormat format;
  bool has_whole_keys;  // whether the words hold all bits of the keys

  QUINTET_FUNCTION Key key_at(Index i) const {
    if (has_whole_keys) return static_cast<Key>(points.words[i] >> points.index_bits);
    return format.key(voxel_at_point[points.at(i)]);
  }
  QUINTET_FUNCTION bool starts_voxel(Index i) const { return i == 0 || key_at(i) != key_at(i - 1); }
};

/// Compacts the sorted points to their distinct voxels.
struct Numbering {
  SortedPoints sorted;
  Voxel* voxels;
  int* voxel_of_point;
  int* starts;  // CSR-like offsets of each voxel's points among the sorted ones

  /// Records the `i`th sorted point, before which `earlier` voxels start.
  QUINTET_FUNCTION void record(Index i, int earlier, bool starts_voxel) const {
    const int point = sorted.points.at(i);
    if (starts_voxel) {
      voxels[earlier] = sorted.voxel_at_point[point];
      starts[earlier] = static_cast<int>(i);
    }
    const int voxel = starts_voxel ? earlier : earlier - 1;
    voxel_of_point[point] = voxel;
    if (i + 1 == sorted.count) starts[voxel + 1] = static_cast<int>(sorted.count);
  }
};

}  // namespace quintet::detail::conv
