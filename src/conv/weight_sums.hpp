// The generic kernel of the weights' gradient. A thread sums a small rectangle of channels in
// registers, over one part of a tap's pairs.
#pragma once

#include "backends/common/conv/weight_gradient.hpp"
#include "primitives/parallel.hpp"

namespace quintet::detail::conv::generic {

inline constexpr int rectangle_inputs = 4;
template <bool OnHost>
inline constexpr int rectangle_outputs = OnHost ? gradient_channel_multiple : 8;

/// Of one part. A CPU's thread takes all of it.
template <bool OnHost>
constexpr Index weight_sum_threads(int inputs, int outputs) {
  return OnHost ? 1 : Index{inputs} / rectangle_inputs * (outputs / rectangle_outputs<OnHost>);
}

/// The rows of both operands have all the channels of the sums.
template <class Scalar, bool OnHost>
struct SumWeights {
  static constexpr int down = rectangle_inputs;
  static constexpr int across = rectangle_outputs<OnHost>;
  /// The pairs of one sum in registers, whose rows stay in a CPU's cache. Short sums also round
  /// less.
  static constexpr Index run_pairs = 128;

  WeightSums<Scalar> job;

  KOKKOS_FUNCTION void operator()(Index item) const {
    const int columns = job.outputs / across;
    const Index rectangles = Index{job.inputs / down} * columns;
    const auto part = static_cast<int>(OnHost ? item : item / rectangles);
    const Index first_rectangle = OnHost ? 0 : item % rectangles;
    const Index end_rectangle = OnHost ? rectangles : first_rectangle + 1;
    const TapParts parts = job.parts.around(part);
    const Index* starts = job.parts.list.starts + parts.tap;
    const Index first = starts[0] + (part - parts.first) * job.parts.part_pairs;
    const Index end = min(first + job.parts.part_pairs, starts[1]);
    for (Index run = first; run < end; run += run_pairs) {
      for (Index r = first_rectangle; r < end_rectangle; ++r) {
        add_run(run, min(run + run_pairs, end), r / columns * down, r % columns * across,
                run == first, job.sums_of(part));
      }
    }
  }

 private:
  KOKKOS_FUNCTION void add_run(Index first, Index end, Index input, Index output, bool overwrites,
                               float* all) const {
    float sums[down][across] = {};
    for (Index i = first; i < end; ++i) {
      const Pair pair = job.parts.list.pairs[i];
      const Scalar* x = job.input.row(pair.input) + input;
      const Scalar* dy = job.gradient.row(pair.output) + output;
      QUINTET_UNROLL
      for (int r = 0; r < down; ++r) {
        const auto factor = static_cast<float>(x[r]);
        QUINTET_UNROLL
        for (int c = 0; c < across; ++c) sums[r][c] += factor * static_cast<float>(dy[c]);
      }
    }
    QUINTET_UNROLL
    for (int r = 0; r < down; ++r) {
      float* row = all + (input + r) * job.outputs + output;
      QUINTET_UNROLL
      for (int c = 0; c < across; ++c) row[c] = overwrites ? sums[r][c] : row[c] + sums[r][c];
    }
  }
};

}  // namespace quintet::detail::conv::generic
