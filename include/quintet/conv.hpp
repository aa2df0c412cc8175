// Sparse 3D convolution and its gradients. Output row i is the sum of input(j) * weights(k) over
// every offset k at which the map finds an input row j, accumulated in float.
#pragma once

#include <quintet/detail/plan_handle.hpp>
#include <quintet/kernel_map.hpp>
#include <quintet/report.hpp>
#include <quintet/sparse_tensor.hpp>

namespace quintet {
namespace detail::conv {

/// The compiled side of a layer.
template <class Exec, class Scalar>
class LayerImpl {
 public:
  LayerImpl() = default;
  LayerImpl(const Exec& exec, const Weights& weights, const ConvOptions& options);

  /// The offsets, the input channels and the output channels.
  std::array<Index, 3> shape() const;
  const std::optional<Workspace>& workspace() const;
  void update_weights(const Exec& exec, const Weights& weights);
  void prepare(const Exec& exec, const Map* map) const;
  void forward(const Exec& exec, const Map* map, const Tensor<const Scalar>& input,
               const Tensor<Scalar>& output, const EpilogueArrays<Scalar>& epilogue) const;
  void backward(const Exec& exec, const Map* given, const Tensor<const Scalar>& input,
                const Tensor<const Scalar>& output_gradient, const Gradients<Scalar>& wanted) const;
  Report report() const;

 private:
  struct State;
  PlanHandle<State> state_;
};

}  // namespace detail::conv

/// What a layer applies to its sums: output = activation(sum * scale + bias + residual). Each part
/// is optional.
///
/// \tparam Scalar the type of the features
/// \tparam MemorySpace where the operands live
template <class Scalar, class MemorySpace>
struct Epilogue {
  /// A float for each output channel.
  using channel_view = Kokkos::View<const float*, Kokkos::LayoutStride, MemorySpace>;

  /// An optional SparseTensor of any layout, to which one converts implicitly.
  struct Residual {
    /// No residual.
    Residual() = default;
    /// \param[in] given the tensor to add, which is shared and not copied
    template <class Element, class Layout>
    Residual(const SparseTensor<Element, MemorySpace, Layout>& given)
        : tensor(given.coordinates, given.features), is_given(true) {}

    SparseTensor<const Scalar, MemorySpace, Kokkos::LayoutStride> tensor;
    bool is_given = false;
  };

  /// Multiplies each output channel.
  std::optional<channel_view> scale = std::nullopt;
  /// Is added to each output channel.
  std::optional<channel_view> bias = std::nullopt;
  /// Is added to the output, on whose coordinates it must be. It may be the output itself.
  Residual residual = {};
  /// Short for `.activation = Activation::relu`.
  bool relu = false;
  /// Is applied last.
  Activation activation = Activation::none;
  /// What Activation::leaky_relu multiplies negative numbers by.
  float negative_slope = 0.01F;
};

/// A convolution's weights, laid out for its kernels. Movable, not copyable.
///
/// A layer serves any map with as many offsets as it has weights for, one call at a time. It
/// chooses its algorithm anew whenever the map changes.
///
/// \tparam Exec the execution space that runs the kernels
/// \tparam Scalar the type of weights and features: float, or on a GPU Kokkos' half_t or bhalf_t
template <class Exec, class Scalar = float>
class ConvLayer {
  static_assert(detail::conv::require_compiled<Exec, Scalar>());

 public:
  /// What `forward` returns.
  using tensor_type = SparseTensor<Scalar, typename Exec::memory_space>;
  /// The last argument of `forward`.
  using epilogue_type = Epilogue<Scalar, typename Exec::memory_space>;

  /// An empty layer, to be assigned later.
  ConvLayer() = default;

  /// Copies the weights. Waits for `exec`.
  ///
  /// \param exec the instance that does the work
  /// \param[in] weights a View of finite values, of Scalar or float. It is indexed by offset,
  ///   input channel and output channel, unless the options name another layout. A 1x1x1 kernel's
  ///   may lack the first rank.
  /// \param options the layout, the algorithm, the precision, tuning, and where temporaries come
  /// from
  template <class Weights>
  ConvLayer(const Exec& exec, const Weights& weights, const ConvOptions& options = {})
      : impl_(exec, detail::conv::canonical_view<Exec, Scalar, const void>(weights), options) {}

  /// The channels that an input must have.
  std::int64_t input_channels() const { return impl_.shape()[1]; }
  /// The channels that an output must have.
  std::int64_t output_channels() const { return impl_.shape()[2]; }

  /// Copies new weights, with no allocation and no wait. They are not checked: one that is not
  /// finite may turn any output of its channel into NaN.
  ///
  /// \param exec the instance on which the work is enqueued
  /// \param[in] weights a View of Scalar or float, in the layout and the shape of the first
  template <class Weights>
  void update_weights(const Exec& exec, const Weights& weights) {
    impl_.update_weights(exec, detail::conv::canonical_view<Exec, Scalar, const void>(weights));
  }

  /// Chooses the algorithm for a map, and adds to the map what that needs. Calling it is optional:
  /// `forward` does the same, and is still the one to allocate any temporaries.
  ///
  /// \param exec the instance that does the work, for which it may wait
  /// \param[in] map a map with as many offsets as the layer has weights for
  void prepare(const Exec& exec, const KernelMap<Exec>& map) { impl_.prepare(exec, map.map()); }

  /// Convolves into the caller's tensor. Called again with the same map and an input of the same
  /// layout, it neither allocates nor waits.
  ///
  /// \param exec the instance on which the work is enqueued
  /// \param[in] map a map with as many offsets as the layer has weights for
  /// \param[in] input features on `map.input()` itself, not merely on the same voxels
  /// \param[out] output features on `map.output()`, which overlap no operand but the residual
  /// \param[in] epilogue what is applied to the sums
  template <class... In, class... Out>
  void forward(const Exec& exec, const KernelMap<Exec>& map, const SparseTensor<In...>& input,
               const SparseTensor<Out...>& output, const epilogue_type& epilogue = {}) const {
    using namespace detail;
    detail::conv::EpilogueArrays<Scalar> arrays = {.activation = epilogue.activation,
                                                   .negative_slope = epilogue.negative_slope};
    if (epilogue.relu) {
      if (epilogue.activation > Activation::relu) {
        throw ArgumentError("the epilogue has both relu and another activation");
      }
      arrays.activation = Activation::relu;
    }
    if (epilogue.scale) arrays.scale = canonical_dense<Exec, const float>(*epilogue.scale);
    if (epilogue.bias) arrays.bias = canonical_dense<Exec, const float>(*epilogue.bias);
    if (epilogue.residual.is_given) {
      arrays.residual =
          detail::conv::canonical_tensor<Exec, const Scalar>(epilogue.residual.tensor);
      if (arrays.residual.voxels == nullptr) throw StateError("the residual has no coordinates");
    }
    impl_.forward(exec, map.map(), detail::conv::canonical_tensor<Exec, const Scalar>(input),
                  detail::conv::canonical_tensor<Exec, Scalar>(output), arrays);
  }

  /// Convolves into a new tensor, whose memory the options' workspace lends if there is one.
  ///
  /// \param exec the instance on which the work is enqueued
  /// \param[in] map a map with as many offsets as the layer has weights for
  /// \param[in] input features on `map.input()` itself, not merely on the same voxels
  /// \param[in] epilogue what is applied to the sums
  /// \return a tensor on `map.output()`
  template <class... In>
  tensor_type forward(const Exec& exec, const KernelMap<Exec>& map,
                      const SparseTensor<In...>& input, const epilogue_type& epilogue = {}) const {
    tensor_type output(exec, map.output(), output_channels(), impl_.workspace());
    forward(exec, map, input, output, epilogue);
    return output;
  }

  /// A 1x1x1 layer, which needs no map, into the caller's tensor.
  ///
  /// \param exec the instance on which the work is enqueued
  /// \param[in] input the features
  /// \param[out] output features on the same coordinates, which overlap only the residual
  /// \param[in] epilogue what is applied to the sums
  template <class... In, class... Out>
  void forward(const Exec& exec, const SparseTensor<In...>& input,
               const SparseTensor<Out...>& output, const epilogue_type& epilogue = {}) const {
    forward(exec, identity_on(input), input, output, epilogue);
  }

  /// The same into a new tensor.
  ///
  /// \param exec the instance on which the work is enqueued
  /// \param[in] input the features
  /// \param[in] epilogue what is applied to the sums
  /// \return a tensor on the input's coordinates
  template <class... In>
  tensor_type forward(const Exec& exec, const SparseTensor<In...>& input,
                      const epilogue_type& epilogue = {}) const {
    return forward(exec, identity_on(input), input, epilogue);
  }

  /// The gradients of a loss, from that of the layer's sums, which come before any epilogue. Each
  /// is overwritten, repeats its bits, and may be std::nullopt. Called again with the same map and
  /// layouts, it neither allocates nor waits.
  ///
  /// \param exec the instance on which the work is enqueued
  /// \param[in] map that of the forward pass, which keeps what this adds to it
  /// \param[in] input that of the forward pass
  /// \param[in] output_gradient a tensor on `map.output()`
  /// \param[out] input_gradient a tensor on `map.input()`
  /// \param[out] weight_gradient a View of Scalar or float, in the weights' layout and shape
  /// \param[out] bias_gradient a View of a float for each output channel
  template <class... In, class... Out, class Input, class Weights, class Bias = std::nullopt_t>
  void backward(const Exec& exec, const KernelMap<Exec>& map, const SparseTensor<In...>& input,
                const SparseTensor<Out...>& output_gradient, const Input& input_gradient,
                const Weights& weight_gradient, const Bias& bias_gradient = std::nullopt) const {
    using namespace detail::conv;
    Gradients<Scalar> wanted;
    if constexpr (!std::is_same_v<Input, std::nullopt_t>) {
      wanted.input = canonical_tensor<Exec, Scalar>(input_gradient);
      if (wanted.input.voxels == nullptr)
        throw StateError("the input's gradient has no coordinates");
    }
    if constexpr (!std::is_same_v<Weights, std::nullopt_t>) {
      wanted.weights = canonical_view<Exec, Scalar, void>(weight_gradient);
    }
    if constexpr (!std::is_same_v<Bias, std::nullopt_t>) {
      wanted.bias = detail::canonical_dense<Exec, float>(bias_gradient);
    }
    impl_.backward(exec, map.map(), canonical_tensor<Exec, const Scalar>(input),
                   canonical_tensor<Exec, const Scalar>(output_gradient), wanted);
  }

  /// What was chosen for the latest map. Throws StateError before the first.
  Report report() const { return impl_.report(); }

 private:
  template <class Tensor>
  static KernelMap<Exec> identity_on(const Tensor& tensor) {
    return KernelMap<Exec>(detail::conv::identity_map(tensor.coordinates.set()));
  }

  detail::conv::LayerImpl<Exec, Scalar> impl_;
};

template <class Exec, class Weights>
ConvLayer(const Exec&, const Weights&, const ConvOptions& = {})
    -> ConvLayer<Exec, typename Weights::non_const_value_type>;

/// One convolution, with a map and a layer of its own. Waits for `exec`.
///
/// \param exec the instance that does the work
/// \param[in] weights a View of finite values, indexed by offset, input channel and output channel
/// \param[in] input the voxels and their features
/// \param geometry the kernel's size, stride, dilation and padding
/// \param options those of the layer
/// \return a new SparseTensor
template <ExecutionSpace Exec, class Weights, class... In>
auto conv(const Exec& exec, const Weights& weights, const SparseTensor<In...>& input,
          const MapOptions& geometry = {}, const ConvOptions& options = {}) {
  const KernelMap<Exec> map(exec, input.coordinates, geometry);
  const ConvLayer layer(exec, weights, options);
  auto output = layer.forward(exec, map, input);
  exec.fence();
  return output;
}

}  // namespace quintet
