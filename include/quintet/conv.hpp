// Sparse 3D convolution, for inference. Output row i is the sum of input(j) * weights(k) over every
// offset k at which the map finds an input row j, accumulated in float.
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
  LayerImpl(const Exec& exec, const Weights<Scalar>& weights, const ConvOptions& options);

  /// The weights' extents.
  std::array<Index, 3> shape() const;
  void prepare(const Exec& exec, const Map* map) const;
  void forward(const Exec& exec, const Map* map, const Tensor<const Scalar>& input,
               const Tensor<Scalar>& output, const EpilogueArrays<Scalar>& arrays) const;
  Report report() const;

 private:
  struct State;
  PlanHandle<State> state_;
};

template <class Exec, class Element, class Scalar, class Memory, class Layout>
Tensor<Element> canonical_tensor(const SparseTensor<Scalar, Memory, Layout>& tensor) {
  static_assert(std::is_same_v<std::remove_const_t<Scalar>, std::remove_const_t<Element>>,
                "quintet: the weights and the features must have the same scalar type");
  return {tensor.coordinates.set().get(), canonical_dense<Exec, Element>(tensor.features)};
}

template <class Exec, class Scalar, class View>
Weights<Scalar> canonical_weights(const View& view) {
  static_assert(rank_of<View> == 3, "quintet: weights must be a View of rank 3");
  static_assert(require_reachable<Exec, View>());
  Weights<Scalar> weights = {view.data(), {}, {}};
  for (int r = 0; r < 3; ++r) {
    weights.extents[r] = static_cast<Index>(view.extent(r));
    weights.strides[r] = static_cast<Index>(view.stride(r));
  }
  return weights;
}

}  // namespace detail::conv

/// output = relu(sum * scale + bias + residual), of which each part may be left out.
template <class Scalar, class MemorySpace>
struct Epilogue {
  using channel_view = Kokkos::View<const float*, Kokkos::LayoutStride, MemorySpace>;

  /// A SparseTensor of any layout.
  struct Residual {
    Residual() = default;
    template <class Element, class Layout>
    Residual(const SparseTensor<Element, MemorySpace, Layout>& given)
        : tensor(given.coordinates, given.features), is_given(true) {}

    SparseTensor<const Scalar, MemorySpace, Kokkos::LayoutStride> tensor;
    bool is_given = false;
  };

  /// One for each output channel.
  std::optional<channel_view> scale = std::nullopt;
  std::optional<channel_view> bias = std::nullopt;
  /// On the output's coordinates. It may be the output itself.
  Residual residual = {};
  bool relu = false;
};

/// Weights in the forms that the kernels read, and the choices among those. Movable, not copyable.
///
/// A layer serves any map with as many offsets as it has weights for, one call at a time.
template <class Exec, class Scalar = float>
class ConvLayer {
  static_assert(detail::conv::require_compiled<Exec, Scalar>());

 public:
  using tensor_type = SparseTensor<Scalar, typename Exec::memory_space>;
  using epilogue_type = Epilogue<Scalar, typename Exec::memory_space>;

  /// An empty layer, to be assigned later.
  ConvLayer() = default;

  /// Copies weights(offset, input channel, output channel), which must be finite. Waits for `exec`.
  template <class Weights>
  ConvLayer(const Exec& exec, const Weights& weights, const ConvOptions& options = {})
      : impl_(exec, detail::conv::canonical_weights<Exec, Scalar>(weights), options) {}

  std::int64_t input_channels() const { return impl_.shape()[1]; }
  std::int64_t output_channels() const { return impl_.shape()[2]; }

  /// Chooses the algorithm for `map`, and adds to the map what that needs. The first forward does
  /// so otherwise. Temporaries are left to that call. May wait for `exec`.
  void prepare(const Exec& exec, const KernelMap<Exec>& map) { impl_.prepare(exec, map.map()); }

  /// Throws unless `input` and `output` are on the map's own coordinates. Called again with the
  /// same map and an input that is laid out alike, it neither allocates nor waits.
  template <class... In, class... Out>
  void forward(const Exec& exec, const KernelMap<Exec>& map, const SparseTensor<In...>& input,
               const SparseTensor<Out...>& output, const epilogue_type& epilogue = {}) const {
    using namespace detail;
    detail::conv::EpilogueArrays<Scalar> arrays = {.relu = epilogue.relu};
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

  /// Into a new tensor.
  template <class... In>
  tensor_type forward(const Exec& exec, const KernelMap<Exec>& map,
                      const SparseTensor<In...>& input, const epilogue_type& epilogue = {}) const {
    tensor_type output(exec, map.output(), output_channels());
    forward(exec, map, input, output, epilogue);
    return output;
  }

  /// What was chosen for the latest map.
  Report report() const { return impl_.report(); }

 private:
  detail::conv::LayerImpl<Exec, Scalar> impl_;
};

template <class Exec, class Weights>
ConvLayer(const Exec&, const Weights&, const ConvOptions& = {})
    -> ConvLayer<Exec, typename Weights::non_const_value_type>;

/// One convolution, with a map and a layer of its own. Waits for `exec`.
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
