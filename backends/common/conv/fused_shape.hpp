// The blocking of the tuned fused kernel, which its cost model shares.
#pragma once

#include "backends/common/conv/features.hpp"
#include "backends/common/conv/map_entries.hpp"

namespace quintet::detail::conv {

enum class Arithmetic { float32, tf32, float16, bfloat16 };

QUINTET_FUNCTION constexpr int scalar_bytes(Arithmetic arithmetic) {
  return arithmetic == Arithmetic::float32 || arithmetic == Arithmetic::tf32 ? 4 : 2;
}

/// A float this large may overflow when it is rounded to TF32 or bfloat.
inline constexpr float splittable_limit = 3e38F;

/// A span is the part of a row that four lanes load together, a vector each.
inline constexpr int span_vectors = 4;
inline constexpr int tile_threads = 128;
inline constexpr int most_block_tiles = 4;
inline constexpr int fused_stages = 3;
/// A launch of at most this many blocks may share each one's taps among several.
inline constexpr int most_split_blocks = 256;

/// A block computes `width` output channels for a few tiles of outputs. Each step of its main loop
/// multiplies `spans` spans of the input rows at one tap.
struct FusedShape {
  Arithmetic arithmetic;
  int width;
  int spans;
  int column_blocks;
  int steps_per_tap;

  /// Float weights have a second plane, for what rounding to TF32 leaves out.
  QUINTET_FUNCTION constexpr int planes() const {
    return arithmetic == Arithmetic::float32 ? 2 : 1;
  }
  QUINTET_FUNCTION constexpr int step_vectors() const { return spans * span_vectors; }
  QUINTET_FUNCTION constexpr int step_weight_vectors() const {
    return planes() * step_vectors() * width;
  }
  QUINTET_FUNCTION constexpr int stage_vectors(int tiles) const {
    return step_weight_vectors() + tiles * tile_rows * step_vectors();
  }
  constexpr Index weight_vectors(int volume) const {
    return Index{volume} * column_blocks * steps_per_tap * step_weight_vectors();
  }
  /// For the pipeline's stages, a barrier for each, and the list of taps to visit with its length.
  constexpr Index shared_bytes(int tiles, int volume) const {
    return (Index{fused_stages} * (stage_vectors(tiles) + 1) + volume + 1) * vector_bytes;
  }
};

constexpr FusedShape fused_shape(Arithmetic arithmetic, Index input_vectors, Index outputs) {
  // Float needs two sets of accumulators, which do not fit the registers at a width of 128.
  const int widest = arithmetic == Arithmetic::float32 ? 64 : 128;
  const int width = outputs <= 32 || (outputs == 96 && widest == 64) ? 32
                    : outputs <= 64                                  ? 64
                                                                     : widest;
  const Index row_spans = ceil_div(input_vectors, span_vectors);
  const int spans = row_spans == 1 || row_spans == 3 ? 1 : 2;
  return {arithmetic, width, spans, static_cast<int>(ceil_div(outputs, width)),
          static_cast<int>(ceil_div(row_spans, spans))};
}

}  // namespace quintet::detail::conv
