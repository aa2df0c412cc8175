// How a kernel map is stored.
//
// A tap is a position in the kernel, numbered in spatial order with z fastest. An offset is the
// index of its weights: the same number, or the reverse in a transposed map.
//
// Voxels are sorted with z fastest, so the inputs at adjacent taps along z are consecutive rows.
// One 32-bit entry therefore describes a z-group of up to three such taps, for one output.
#pragma once

#include <cstdint>

#include "backends/common/bits.hpp"

namespace quintet::detail::conv {

/// The low three bits say which taps of a z-group have an input. The others hold the first one's
/// row.
using MapEntry = std::uint32_t;
inline constexpr int z_group_taps = 3;
inline constexpr MapEntry hit_bits = (1U << z_group_taps) - 1;
inline constexpr int absent = -1;

/// The input row at a z-group's `step`th tap, or `absent`.
QUINTET_FUNCTION int input_row(MapEntry entry, int step) {
  if ((entry >> step & 1) == 0) return absent;
  return static_cast<int>(entry >> z_group_taps) + popcount(entry & ((1U << step) - 1));
}

/// A kernel's columns along z, each cut into z-groups.
struct ZGroups {
  int volume = 0;
  int column_taps = 1;
  int length = 1;            // in taps; a column's last z-group may be shorter
  bool is_reversed = false;  // so that the last tap has the first offset

  QUINTET_FUNCTION int per_column() const { return (column_taps + length - 1) / length; }
  QUINTET_FUNCTION int count() const { return volume / column_taps * per_column(); }
  QUINTET_FUNCTION int first_tap(int z_group) const {
    return z_group / per_column() * column_taps + z_group % per_column() * length;
  }
  QUINTET_FUNCTION int size(int z_group) const {
    return min(length, column_taps - z_group % per_column() * length);
  }
  QUINTET_FUNCTION int z_group_of(int tap) const {
    return tap / column_taps * per_column() + tap % column_taps / length;
  }
  QUINTET_FUNCTION int step_of(int tap) const { return tap % column_taps % length; }
  QUINTET_FUNCTION int offset_of(int tap) const { return is_reversed ? volume - 1 - tap : tap; }
};

struct MapEntries {
  ZGroups z_groups;
  Index rows = 0;
  /// By z-group, and then by output row. Null for the identity, in which each row reads its own.
  MapEntry* words = nullptr;

  QUINTET_FUNCTION Index count() const { return z_groups.count() * rows; }
  static QUINTET_FUNCTION MapEntry own_entry(Index row) {
    return static_cast<MapEntry>(row) << z_group_taps | 1;
  }
  QUINTET_FUNCTION MapEntry entry(int z_group, Index row) const {
    return words == nullptr ? own_entry(row) : at(z_group, row);
  }
  QUINTET_FUNCTION MapEntry& at(int z_group, Index row) const {
    return words[z_group * rows + row];
  }
  QUINTET_FUNCTION int input_at(int tap, Index row) const {
    return input_row(entry(z_groups.z_group_of(tap), row), z_groups.step_of(tap));
  }
};

inline constexpr int tile_rows = 64;

/// The map with its outputs reordered, so that those with similar neighbours share a tile.
struct TiledEntries {
  MapEntries entries;            // by position in the new order
  int* order = nullptr;          // the output row at each position; null if the order is unchanged
  std::uint8_t* hits = nullptr;  // by z-group and tile: the OR of its entries' hit bits

  QUINTET_FUNCTION Index tiles() const { return ceil_div(entries.rows, tile_rows); }
  QUINTET_FUNCTION std::uint8_t& hits_of(int z_group, Index tile) const {
    return hits[z_group * tiles() + tile];
  }
  QUINTET_FUNCTION MapEntry taps_hit(int z_group, Index tile) const {
    return hits == nullptr ? 1 : hits_of(z_group, tile);
  }
  QUINTET_FUNCTION Index row_at(Index position) const {
    return order == nullptr ? position : order[position];
  }
};

}  // namespace quintet::detail::conv
