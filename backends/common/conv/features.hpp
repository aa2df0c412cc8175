// How convolution's kernels read features and write results.
#pragma once

#include <cmath>
#include <quintet/conv_options.hpp>

#include "backends/common/host_device.hpp"

namespace quintet::detail::conv {

/// Features move by vector loads and stores of this size. "Vector" always means one of these.
inline constexpr int vector_bytes = 16;

template <class Scalar>
inline constexpr int vector_channels = vector_bytes / static_cast<int>(sizeof(Scalar));

/// What one instruction can load or store.
template <class Scalar, int channels = vector_channels<Scalar>>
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

/// Rows of whole, aligned vectors.
template <class Scalar>
struct FeatureRows {
  const Scalar* data;
  Index pitch;
  int vectors;

  QUINTET_FUNCTION const Scalar* row(Index i) const { return data + i * pitch; }
};

/// Where a layer has the weights of each of a map's offsets, which are numbered with z fastest.
struct OffsetOrder {
  /// The kernel's size, if the weights have x fastest.
  int x = 1;
  int y = 1;
  int z = 1;

  QUINTET_FUNCTION int operator()(int offset) const {
    if (x * y * z == 1) return offset;
    return (offset % z * y + offset / z % y) * x + offset / (y * z);
  }
};

/// Indexed by offset, input channel and output channel. Both channel counts are padded with zeros.
template <class Scalar>
struct PaddedWeights {
  static constexpr int output_multiple = 32;

  const Scalar* data;
  int offsets;
  Index inputs;  // whole vectors
  Index outputs;
  OffsetOrder order = {};

  QUINTET_FUNCTION const Scalar* of(int offset) const {
    return data + order(offset) * inputs * outputs;
  }
};

/// A GEMM: rows of features times the weights of one offset.
template <class Scalar>
struct DenseProduct {
  FeatureRows<Scalar> input;
  Index rows;
  const Scalar* weights;
  Index weight_pitch;
  float* products;
  Index product_pitch;  // whole vectors, all of which are written
};

/// The output, and the epilogue that is applied as it is stored. An array with no columns is
/// absent.
template <class Scalar>
struct Results {
  DenseArray<Scalar> output;
  DenseArray<const Scalar> residual = {};
  DenseArray<const float> scale = {};
  DenseArray<const float> bias = {};
  Activation activation = Activation::none;
  float negative_slope = 0;
  bool is_vectorised = false;  // whether every array allows vector access

  /// Stores `channels` sums, at most a vector, from channel `first`, which is a multiple of
  /// `channels`. Sums past the last channel are dropped.
  template <int channels>
  QUINTET_FUNCTION void store(Index row, Index first, const float* sums) const {
    if (first >= output.cols) return;
    if (is_vectorised) return store_together<channels>(row, first, sums);
    QUINTET_UNROLL
    for (int c = 0; c < channels; ++c) {
      if (first + c < output.cols) store_together<1>(row, first + c, sums + c);
    }
  }

 private:
  /// What an activation other than ReLU multiplies x by.
  QUINTET_FUNCTION float gate(float x) const {
    constexpr float root_of_half = 0.70710678F;
    if (activation == Activation::leaky_relu) return x < 0 ? negative_slope : 1;
    return activation == Activation::gelu ? (1 + erff(x * root_of_half)) / 2 : 1 / (1 + expf(-x));
  }

  /// Calls combine(c, element first + c of the row). Only a single element can have a stride.
  template <int channels, class T, class Combine>
  static QUINTET_FUNCTION void with_elements(const T* row, Index stride, Index first,
                                             const Combine& combine) {
    constexpr int together = min(channels, vector_channels<T>);
    QUINTET_UNROLL
    for (int start = 0; start < channels; start += together) {
      const Pack<T, together> pack =
          load_pack<together>(row + (first + start) * (channels == 1 ? stride : 1));
      QUINTET_UNROLL
      for (int c = 0; c < together; ++c) combine(start + c, static_cast<float>(pack.values[c]));
    }
  }

  template <int channels>
  QUINTET_FUNCTION void store_together(Index row, Index first, const float* sums) const {
    float values[channels];
    QUINTET_UNROLL
    for (int c = 0; c < channels; ++c) values[c] = sums[c];
    const auto add = [&](int c, float term) { values[c] += term; };
    if (scale.cols > 0) {
      with_elements<channels>(scale.data, scale.row_stride, first,
                              [&](int c, float factor) { values[c] *= factor; });
    }
    if (bias.cols > 0) with_elements<channels>(bias.data, bias.row_stride, first, add);
    if (residual.cols > 0) {
      with_elements<channels>(residual.data + row * residual.row_stride, residual.col_stride, first,
                              add);
    }
    if (activation > Activation::relu) {
      QUINTET_UNROLL
      for (float& value : values) value *= gate(value);
    }
    const bool relu = activation == Activation::relu;
    Pack<Scalar, channels> pack;
    QUINTET_UNROLL
    for (int c = 0; c < channels; ++c)
      pack.values[c] = static_cast<Scalar>(relu && values[c] < 0 ? 0.0F : values[c]);
    store_pack(
        output.data + row * output.row_stride + first * (channels == 1 ? output.col_stride : 1),
        pack);
  }
};

}  // namespace quintet::detail::conv
