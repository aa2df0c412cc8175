// Long lines are cut into pieces, so that no warp has far more to do than the others.
#pragma once

#include "backends/common/host_device.hpp"

namespace quintet::detail {

template <class Ordinal>
struct Piece {
  Index first;
  Ordinal owner;
  int length;
};

/// A push gives the lanes of one warp at most this many items of a line.
inline constexpr int push_piece = 128;

/// None for a line that is short enough to stay whole.
QUINTET_FUNCTION Index push_pieces_of(Index length) {
  return length > push_piece ? ceil_div(length, push_piece) : 0;
}

}  // namespace quintet::detail
