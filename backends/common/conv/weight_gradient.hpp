// The gradient of a layer's weights: at each tap, the sum over its pairs of input^T * gradient.
//
// A tap's pairs are shared among parts, as many as it takes to give none more than `part_pairs`.
// Each part leaves its sums in a buffer, and they are then added in order, so the bits repeat.
#pragma once

#include "backends/common/conv/features.hpp"

namespace quintet::detail::conv {

struct alignas(8) Pair {
  int input;
  int output;
};

/// A map's pairs, sorted by tap and then by output.
struct PairList {
  int volume = 0;
  const Index* starts = nullptr;  // of each tap's, and an end
  const Pair* pairs = nullptr;
};

/// Of one tap.
struct TapParts {
  int tap;
  int first;
  int count;
};

/// A tap's first part follows from its first pair, with room for one short part from each tap
/// before it. So some numbers go unused.
struct PairParts {
  PairList list;
  Index part_pairs;

  QUINTET_FUNCTION int first_of(int tap, Index first_pair) const {
    return static_cast<int>(first_pair / part_pairs) + tap;
  }

  QUINTET_FUNCTION TapParts of_tap(int tap) const {
    const Index pairs = list.starts[tap + 1] - list.starts[tap];
    return {tap, first_of(tap, list.starts[tap]), static_cast<int>(ceil_div(pairs, part_pairs))};
  }

  /// Those that `part` is among, unless it is unused.
  QUINTET_FUNCTION TapParts around(int part) const {
    const auto ends_before = [&](Index tap) {
      return list.starts[tap + 1] < (part - tap) * part_pairs;
    };
    return of_tap(static_cast<int>(partition_point(0, list.volume - 1, ends_before)));
  }
};

template <class Scalar>
struct WeightSums {
  PairParts parts;
  int part_count;
  FeatureRows<Scalar> input;
  FeatureRows<Scalar> gradient;
  // By part, input channel and output channel. Both counts are multiples of 16.
  float* sums;
  int inputs;
  int outputs;

  QUINTET_FUNCTION float* sums_of(int part) const { return sums + Index{part} * inputs * outputs; }
};

inline constexpr int gradient_channel_multiple = 16;

/// The channels on each side of a block of the tuned kernel.
constexpr int gradient_block_side(int scalar_bytes, int inputs, int outputs) {
  const int most = max(inputs, outputs);
  return most <= 32 ? 32 : most <= 64 || scalar_bytes == 4 ? 64 : 128;
}

}  // namespace quintet::detail::conv
