// Long rows are cut into segments, so that no warp has far more to do than the others.
#pragma once

#include "backends/common/host_device.hpp"

namespace quintet::detail {

template <class Ordinal>
struct RowSegment {
  Index first;    // entry
  Ordinal owner;  // what the row belongs to: a vertex, an entry of x, or a word of y's bitmap
  int length;
};

/// In a push, one warp takes at most this many entries of a row.
inline constexpr int push_segment = 128;

/// None for a row that is short enough to stay whole.
QUINTET_FUNCTION Index push_segments_of(Index length) {
  return length > push_segment ? ceil_div(length, push_segment) : 0;
}

}  // namespace quintet::detail
