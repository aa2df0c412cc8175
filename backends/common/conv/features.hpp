// How convolution's kernels read features and write results.
#pragma once

#include "backends/common/host_device.hpp"

namespace quintet::detail::conv {

/// Features move in pieces of this size.
inline constexpr int piece_bytes = 16;

template <class Scalar>
inline constexpr int piece_channels = piece_bytes / static_cast<int>(sizeof(Scalar));

/// What one instruction can load or store.
template <class Scalar, int channels = piece_channels<Scalar>>
struct alignas(channels * sizeof(Scalar)) Pack {
  Scalar values[channels];
};

template <int channels, class Scalar>
QUINTET_FUNCTION Pack<Scalar, channels> load_pack(const Scalar* from) {
  return *reinterpret_cast<const Pack<Scalar, channels>*>(from);
}

template <int channels, class Scalar>
QUINTET_FUNCTION void store_pack(Scalar* to, const Pack<Scalar, channels>& pack) {
  *reinterpret_cast<Pack<Scalar, channels>*>(to) = pack;
}

/// Rows of whole, aligned pieces.
template <class Scalar>
struct FeatureRows {
  const Scalar* data;
  Index pitch;
  int pieces;

  QUINTET_FUNCTION const Scalar* row(Index i) const { return data + i * pitch; }
};

/// By offset, input channel and output channel, with both kinds of channel padded with zeros.
template <class Scalar>
struct PaddedWeights {
  static constexpr int output_multiple = 32;

  const Scalar* data;
  int offsets;
  Index inputs;  // whole pieces
  Index outputs;

  QUINTET_FUNCTION const Scalar* of(int offset) const { return data + offset * inputs * outputs; }
};

/// The epilogue, and where it writes. An array with no columns is absent.
template <class Scalar>
struct Results {
  DenseArray<Scalar> output;
  DenseArray<const Scalar> residual = {};
  DenseArray<const float> scale = {};
  DenseArray<const float> bias = {};
  bool relu = false;
  bool is_in_pieces = false;  // the output, and any residual

  /// `first` is a multiple of `channels`, which are at most a piece. Any past the last are dropped.
  template <int channels>
  QUINTET_FUNCTION void store(Index row, Index first, const float* sums) const {
    if (first >= output.cols) return;
    Scalar* to = output.data + row * output.row_stride;
    const Index residual_row = row * residual.row_stride;
    if (is_in_pieces) {
      Pack<Scalar, channels> pack = {};
      if (residual.cols > 0) pack = load_pack<channels>(residual.data + residual_row + first);
      QUINTET_UNROLL
      for (int c = 0; c < channels; ++c)
        pack.values[c] = finish(first + c, sums[c], pack.values[c]);
      return store_pack(to + first, pack);
    }
    QUINTET_UNROLL
    for (int c = 0; c < channels; ++c) {
      const Index channel = first + c;
      if (channel >= output.cols) continue;
      Scalar added = {};
      if (residual.cols > 0) added = residual.data[residual_row + channel * residual.col_stride];
      to[channel * output.col_stride] = finish(channel, sums[c], added);
    }
  }

 private:
  QUINTET_FUNCTION Scalar finish(Index channel, float sum, Scalar added) const {
    if (scale.cols > 0) sum *= scale.data[channel * scale.row_stride];
    if (bias.cols > 0) sum += bias.data[channel * bias.row_stride];
    sum += static_cast<float>(added);
    return static_cast<Scalar>(relu && sum < 0 ? 0.0F : sum);
  }
};

}  // namespace quintet::detail::conv
