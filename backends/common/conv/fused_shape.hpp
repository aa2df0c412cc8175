// How the tuned fused kernel cuts a layer up, which the model needs to know too.
#pragma once

#include "backends/common/conv/features.hpp"
#include "backends/common/conv/links.hpp"

namespace quintet::detail::conv {

enum class Arithmetic { float32, tf32, float16, bfloat16 };

QUINTET_FUNCTION constexpr int scalar_bytes(Arithmetic arithmetic) {
  return arithmetic == Arithmetic::float32 || arithmetic == Arithmetic::tf32 ? 4 : 2;
}

/// A float from here on may become infinite when it is rounded to fewer bits.
inline constexpr float splittable_limit = 3e38F;

/// The four lanes that share a row load a span of it together.
inline constexpr int span_pieces = 4;
inline constexpr int tile_threads = 128;
inline constexpr int most_block_tiles = 4;
inline constexpr int fused_stages = 3;

/// A block computes `width` channels of its tiles. In a step it multiplies a few spans of the rows
/// that these find at one place.
struct FusedShape {
  Arithmetic arithmetic;
  int width;
  int spans;
  int column_blocks;
  int steps_per_place;

  /// Float weights come with a plane of corrections.
  QUINTET_FUNCTION constexpr int planes() const {
    return arithmetic == Arithmetic::float32 ? 2 : 1;
  }
  QUINTET_FUNCTION constexpr int step_pieces() const { return spans * span_pieces; }
  QUINTET_FUNCTION constexpr int step_weight_pieces() const {
    return planes() * step_pieces() * width;
  }
  QUINTET_FUNCTION constexpr int stage_pieces(int tiles) const {
    return step_weight_pieces() + tiles * tile_rows * step_pieces();
  }
  constexpr Index weight_pieces(int volume) const {
    return Index{volume} * column_blocks * steps_per_place * step_weight_pieces();
  }
  /// The stages, a piece for each one's barrier, and a list of places with its length.
  constexpr Index shared_bytes(int tiles, int volume) const {
    return (Index{fused_stages} * (stage_pieces(tiles) + 1) + volume + 1) * piece_bytes;
  }
};

constexpr FusedShape fused_shape(Arithmetic arithmetic, Index input_pieces, Index outputs) {
  // Float keeps a second set of sums, and has no registers for 128 of each.
  const int widest = arithmetic == Arithmetic::float32 ? 64 : 128;
  const int width = outputs <= 32 || (outputs == 96 && widest == 64) ? 32
                    : outputs <= 64                                  ? 64
                                                                     : widest;
  const Index row_spans = ceil_div(input_pieces, span_pieces);
  const int spans = row_spans == 1 || row_spans == 3 ? 1 : 2;
  return {arithmetic, width, spans, static_cast<int>(ceil_div(outputs, width)),
          static_cast<int>(ceil_div(row_spans, spans))};
}

}  // namespace quintet::detail::conv
