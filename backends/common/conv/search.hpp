// Minuet's double-traversed binary search (Yang et al., EuroSys 2024), a z-group of taps at a time.
//
// Adding an offset to the sorted outputs gives sorted queries, so those that can hit one block of
// the sorted inputs form a range. A backward search finds the range, which is cut into chunks, and
// a forward search looks each query of a chunk up in a copy of the block in shared memory.
#pragma once

#include "backends/common/conv/map_entries.hpp"
#include "backends/common/conv/voxels.hpp"

namespace quintet::detail::conv {

inline constexpr int block_keys = 256;
/// A z-group that starts in a block may end in the next.
inline constexpr int staged_keys = block_keys + z_group_taps;
inline constexpr int chunk_queries = 512;

struct alignas(16) QueryChunk {
  int block;
  int z_group;
  int first_query;
  int end_query;
  Key shift;  // from an output's key to that of the z-group's first tap
  int taps;
};

/// Differences of keys: from an output to its first tap, and between adjacent taps on each axis.
struct KernelShifts {
  int kernel_y;
  Key first;
  Key x;
  Key y;
  Key z;
};

struct Search {
  const Key* inputs;
  Index input_count;
  const Key* outputs;
  MapEntries entries;
  KernelShifts shifts;
  Index range_count;   // one for each block and z-group
  QueryChunk* chunks;  // the first of each range, and then all others in any order
  int* later_chunks;   // the number of those others

  static QUINTET_FUNCTION Index blocks_of(Index keys) {
    return max(ceil_div(keys, block_keys), Index{1});
  }
  QUINTET_FUNCTION Index most_chunks() const {
    return range_count + entries.rows / chunk_queries * entries.z_groups.count();
  }
  QUINTET_FUNCTION bool has_chunk(Index chunk) const {
    return chunk < range_count || chunk < range_count + *later_chunks;
  }

  QUINTET_FUNCTION Key shift_of(int z_group) const {
    const int tap = entries.z_groups.first_tap(z_group);
    const int column = tap / entries.z_groups.column_taps;
    return shifts.first + column / shifts.kernel_y * shifts.x +
           column % shifts.kernel_y * shifts.y + tap % entries.z_groups.column_taps * shifts.z;
  }

  /// The backward search: the queries whose first tap falls in a block. Both ends of the range are
  /// sought in one loop, so that their loads overlap.
  QUINTET_FUNCTION QueryChunk range_of(int block, int z_group) const {
    const Key shift = shift_of(z_group);
    const Key low = block == 0 ? -1 : inputs[Index{block} * block_keys] - shift;
    const Key high = block + 1 == blocks_of(input_count)
                         ? key_limit
                         : inputs[Index{block + 1} * block_keys] - shift;
    const auto queries = static_cast<int>(entries.rows);
    int first = 0;
    int end = 0;
    for (int step = 1 << bits_for(queries); step > 0; step /= 2) {
      const Key after_first = outputs[min(first + step, queries) - 1];
      const Key after_end = outputs[min(end + step, queries) - 1];
      if (after_first < low) first = min(first + step, queries);
      if (after_end < high) end = min(end + step, queries);
    }
    return {block, z_group, first, end, shift, entries.z_groups.size(z_group)};
  }

  QUINTET_FUNCTION Key key_to_stage(int block, int i) const {
    const Index row = Index{block} * block_keys + i;
    return row < input_count ? inputs[row] : key_limit;
  }

  /// The forward search, with no branches, for an output's key.
  QUINTET_FUNCTION MapEntry find(const QueryChunk& chunk, const Key* staged, Key query) const {
    const Key wanted = query + chunk.shift;
    int at = 0;
    QUINTET_UNROLL
    for (int half = block_keys / 2; half > 0; half /= 2)
      at += staged[at + half - 1] < wanted ? half : 0;
    at += staged[at] < wanted ? 1 : 0;
    MapEntry entry = static_cast<MapEntry>(chunk.block * block_keys + at) << z_group_taps;
    QUINTET_UNROLL
    for (int step = 0; step < z_group_taps; ++step) {
      const bool is_hit = step < chunk.taps && staged[at] == wanted + step * shifts.z;
      entry |= static_cast<MapEntry>(is_hit) << step;
      at += is_hit ? 1 : 0;
    }
    return entry;
  }
};

}  // namespace quintet::detail::conv
