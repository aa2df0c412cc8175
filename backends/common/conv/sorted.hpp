// The results of the two sorts in a kernel map.
#pragma once

#include "backends/common/conv/voxels.hpp"

namespace quintet::detail::conv {

/// Words that hold what they were sorted by above an index.
struct SortedIndices {
  const std::uint64_t* words = nullptr;
  int index_bits = 0;

  QUINTET_FUNCTION int at(Index i) const {
    return static_cast<int>(words[i] & ((std::uint64_t{1} << index_bits) - 1));
  }
};

/// The points in the order of their voxels, and otherwise in their own.
struct SortedPoints {
  SortedIndices points;
  Index count;
  const Voxel* voxel_at_point;
  KeyFormat format;
  bool has_whole_keys;  // in its words

  QUINTET_FUNCTION Key key_at(Index i) const {
    if (has_whole_keys) return static_cast<Key>(points.words[i] >> points.index_bits);
    return format.key(voxel_at_point[points.at(i)]);
  }
  QUINTET_FUNCTION bool starts_voxel(Index i) const { return i == 0 || key_at(i) != key_at(i - 1); }
};

/// Lists the distinct voxels.
struct Numbering {
  SortedPoints sorted;
  Voxel* voxels;
  int* voxel_of_point;
  int* starts;  // of each voxel's points among the sorted ones, and an end

  /// `earlier` voxels start before the `i`th sorted point.
  QUINTET_FUNCTION void take(Index i, int earlier, bool starts_voxel) const {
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
