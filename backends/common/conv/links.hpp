// How a kernel map is stored.
//
// A place is an offset's rank in space, with z fastest. The inputs that an output finds at
// neighbouring places along z are consecutive rows, so one word describes a run of three places.
#pragma once

#include <cstdint>

#include "backends/common/bits.hpp"

namespace quintet::detail::conv {

/// The first input row that a run finds, above a bit for each of its places that finds one.
using Link = std::uint32_t;
inline constexpr int longest_run = 3;
inline constexpr Link hit_bits = (1U << longest_run) - 1;
inline constexpr int absent = -1;

/// The input row at a run's `step`th place.
QUINTET_FUNCTION int linked_row(Link link, int step) {
  if ((link >> step & 1) == 0) return absent;
  return static_cast<int>(link >> longest_run) + popcount(link & ((1U << step) - 1));
}

/// A kernel's columns along z, each cut into runs.
struct Runs {
  int volume = 0;
  int column_places = 1;
  int length = 1;            // of all but a column's last
  bool is_reversed = false;  // so that the last place has the first offset

  QUINTET_FUNCTION int per_column() const { return (column_places + length - 1) / length; }
  QUINTET_FUNCTION int count() const { return volume / column_places * per_column(); }
  QUINTET_FUNCTION int first_place(int run) const {
    return run / per_column() * column_places + run % per_column() * length;
  }
  QUINTET_FUNCTION int size(int run) const {
    return min(length, column_places - run % per_column() * length);
  }
  QUINTET_FUNCTION int run_of(int place) const {
    return place / column_places * per_column() + place % column_places / length;
  }
  QUINTET_FUNCTION int step_of(int place) const { return place % column_places % length; }
  QUINTET_FUNCTION int offset_of(int place) const {
    return is_reversed ? volume - 1 - place : place;
  }
};

struct Links {
  Runs runs;
  Index rows = 0;
  Link* words = nullptr;  // a run's lie together

  QUINTET_FUNCTION Link& at(int run, Index row) const { return words[run * rows + row]; }
  QUINTET_FUNCTION int input_at(int place, Index row) const {
    return linked_row(at(runs.run_of(place), row), runs.step_of(place));
  }
};

inline constexpr int tile_rows = 64;

/// The outputs in an order that puts those with similar neighbours in one tile.
struct TiledLinks {
  Links links;                   // by position in that order
  int* order = nullptr;          // the row at each position, or null if that is the position
  std::uint8_t* hits = nullptr;  // for each run and tile, the places at which any output finds one

  QUINTET_FUNCTION Index tiles() const { return ceil_div(links.rows, tile_rows); }
  QUINTET_FUNCTION std::uint8_t& hits_of(int run, Index tile) const {
    return hits[run * tiles() + tile];
  }
  QUINTET_FUNCTION Index row_at(Index position) const {
    return order == nullptr ? position : order[position];
  }
};

}  // namespace quintet::detail::conv
