// A trained batch normalisation, as a layer's epilogue applies it.
#pragma once

#include <quintet/sparse_tensor.hpp>

namespace quintet {
namespace detail::conv {

/// The weight, the bias, the mean, the variance, and the layer's own bias or an array with no
/// columns.
using NormArrays = std::array<DenseArray<const float>, 5>;

template <class Exec>
void fold_norm(const Exec& exec, const NormArrays& given, double epsilon, float* scale,
               float* bias);

}  // namespace detail::conv

/// The `scale` and the `bias` of an Epilogue.
///
/// \tparam MemorySpace where they live
template <class MemorySpace>
struct FoldedNorm {
  /// Multiplies each channel.
  Kokkos::View<float*, MemorySpace> scale;
  /// Is then added to it.
  Kokkos::View<float*, MemorySpace> bias;
};

/// Turns (x + layer_bias - mean) / sqrt(variance + epsilon) * weight + bias into one scale and one
/// bias. Waits for `exec`.
///
/// \param exec the instance that does the work
/// \param[in] weight, bias, mean, variance Views of a float for each channel, in the order of
///   PyTorch's `state_dict`
/// \param epsilon the one that it was trained with, which a `state_dict` does not hold
/// \param[in] layer_bias that of the convolution before it, if it has one
/// \return two new Views
template <ExecutionSpace Exec, DenseView Weight, DenseView Bias, DenseView Mean, DenseView Variance,
          class LayerBias = std::nullopt_t>
FoldedNorm<typename Exec::memory_space> fold_batch_norm(
    const Exec& exec, const Weight& weight, const Bias& bias, const Mean& mean,
    const Variance& variance, double epsilon = 1e-5, const LayerBias& layer_bias = std::nullopt) {
  using Channels = Kokkos::View<float*, typename Exec::memory_space>;
  static_assert(detail::conv::require_compiled<Exec, float>());
  const auto array = [](const auto& view) {
    return detail::canonical_dense<Exec, const float>(view);
  };
  detail::conv::NormArrays given = {array(weight), array(bias), array(mean), array(variance)};
  if constexpr (!std::is_same_v<LayerBias, std::nullopt_t>) given.back() = array(layer_bias);
  const auto allocate = [&] {
    return detail::allocate_view<Channels>(exec, "quintet::conv::folded_norm", weight.extent(0));
  };
  const FoldedNorm<typename Exec::memory_space> folded = {allocate(), allocate()};
  detail::conv::fold_norm(exec, given, epsilon, folded.scale.data(), folded.bias.data());
  return folded;
}

}  // namespace quintet
