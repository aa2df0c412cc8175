// Arranges weights so that each step of the fused kernel copies one contiguous range, and each
// lane ends up with whole vectors of results.
#include "backends/cuda/common/launch.cuh"
#include "backends/cuda/conv/kernels.hpp"
#include "backends/cuda/conv/tensor_cores.cuh"

namespace quintet::detail::cuda_backend {
namespace {

using namespace conv;

constexpr int vector_words = 4;

/// The output channel in a column. Lane t accumulates columns 8 * j + 2 * t and the next, so those
/// are given consecutive channels, a vector at a time.
__device__ int channel_at(int column, int channels_a_vector) {
  const int group = span_vectors * channels_a_vector;
  const int within = column % group;
  return column - within + within % 8 / 2 * channels_a_vector + within / 8 * 2 + within % 2;
}

/// A thread for each word: by offset, column block, step, plane, vector of features, column and
/// word.
__global__ void arrange_kernel(FusedShape shape, PaddedWeights<void> weights, bool transposes,
                               Index words, unsigned* arranged) {
  Index rest = global_thread();
  if (rest >= words) return;
  const auto take = [&](int count) {
    const auto digit = static_cast<int>(rest % count);
    rest /= count;
    return digit;
  };
  const int word = take(vector_words);
  const int column = take(shape.width);
  const int vector = take(shape.step_vectors());
  const int plane = take(shape.planes());
  const int step = take(shape.steps_per_tap);
  const int column_block = take(shape.column_blocks);

  const int channels_a_word = 4 / scalar_bytes(shape.arithmetic);
  const Index input =
      ((Index{step} * shape.step_vectors() + vector) * vector_words + word) * channels_a_word;
  const Index output =
      Index{column_block} * shape.width + channel_at(column, vector_words * channels_a_word);
  const Index row = transposes ? output : input;
  const Index col = transposes ? input : output;
  const Index at = (rest * weights.inputs + row) * weights.outputs + col;
  unsigned& result = arranged[global_thread()];
  if (row >= weights.inputs || col >= weights.outputs) {
    result = 0;
  } else if (channels_a_word == 2) {
    const auto* halves = static_cast<const std::uint16_t*>(weights.data);
    result = halves[at] | static_cast<unsigned>(halves[at + (transposes ? 1 : weights.outputs)])
                              << 16;
  } else {
    const float w = static_cast<const float*>(weights.data)[at];
    const float leading = leading_part(w);
    result = plane == 0 ? __float_as_uint(leading) : bfloat_pair(leading, w - leading);
  }
}

}  // namespace

cudaError_t arrange_weights(cudaStream_t stream, const FusedShape& shape,
                            const PaddedWeights<void>& weights, bool transposes, void* arranged) {
  constexpr int block_threads = 256;
  const Index words = shape.weight_vectors(weights.offsets) * vector_words;
  return launch(arrange_kernel, {words, block_threads}, stream, shape, weights, transposes, words,
                static_cast<unsigned*>(arranged));
}

}  // namespace quintet::detail::cuda_backend
