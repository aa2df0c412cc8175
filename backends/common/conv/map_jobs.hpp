// Several maps that are built together. Each step is one launch over the items of all.
#pragma once

#include "backends/common/conv/search.hpp"

namespace quintet::detail::conv {

inline constexpr int most_map_jobs = 16;

/// All that the kernels need to build one map.
struct MapJob {
  /// It has no ranges if the map is a transposed one, whose entries are scattered.
  Search search;
  // What the search's keys are made from. Outputs that are the inputs have none of their own.
  const Voxel* inputs;
  const Voxel* outputs;
  KeyFormat input_format;
  KeyFormat output_format;
  Key* keys;
  Index key_count;

  MapEntries reversed;  // those that a transposed map is made from; otherwise no rows
  TiledEntries tiled;
  Index first_sorted;  // of its outputs, among those of all the maps
  Index* counts;       // the pairs at each tap, and then the taps that tiles have to visit
};

/// One step's items.
struct MapItems {
  struct Item {
    const MapJob& job;
    int job_number;
    Index index;
  };

  const MapJob* jobs;
  Index ends[most_map_jobs];

  QUINTET_FUNCTION Index count() const { return ends[most_map_jobs - 1]; }

  QUINTET_FUNCTION Item operator[](Index i) const {
    if (i < ends[0]) return {jobs[0], 0, i};
    int number = 0;
    Index first = 0;
    QUINTET_UNROLL
    for (const Index end : ends) {
      number += end <= i ? 1 : 0;
      first = end <= i ? end : first;
    }
    return {jobs[number], number, i - first};
  }
};

/// The blocks of the tuned kernel that copies a map into tile order.
inline constexpr int tiling_block_tiles = 32;

}  // namespace quintet::detail::conv
