// Voxels, maps, layers and pooling, for quintet.torch. Its three axes are the library's x, y and z.
#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>

#include <any>
#include <quintet/conv.hpp>
#include <quintet/pool.hpp>
#include <span>

#include "conv/types.hpp"
#include "places.hpp"

namespace quintet::python {
namespace {

namespace inner = detail::conv;
using Axes = std::array<int, 3>;

PerAxis per_axis(const Axes& axes) { return {axes[0], axes[1], axes[2]}; }
Axes axes_of(const PerAxis& sizes) { return {sizes.x, sizes.y, sizes.z}; }

struct Voxels {
  bool is_gpu;
  inner::VoxelsPtr set;

  inner::VoxelSummary summary() const { return inner::summarise(set.get()); }

  /// Over the voxels' own memory, which it keeps alive.
  auto lent(const int* data, std::initializer_list<std::size_t> shape, int device) const {
    return nb::ndarray<nb::pytorch, int>(
        const_cast<int*>(data), shape, nb::find(this), {}, nb::dtype<int>(),
        is_gpu ? nb::device::cuda::value : nb::device::cpu::value, device);
  }
};

struct Map {
  bool is_gpu;
  inner::MapPtr map;

  const inner::VoxelSet* input() const { return inner::summarise(map.get()).input.get(); }
  const inner::VoxelSet* output() const { return inner::summarise(map.get()).output.get(); }
};

/// From rows of a batch and three multiples of `stride`.
Voxels sort_voxels(Stream stream, const Input& indices, const Axes& grid, const Axes& stride) {
  return run_on(is_on_gpu(indices), stream, [&]<class Exec>(Place<Exec>& place) {
    const auto rows = dense_of<Exec, const int>(indices, "the indices");
    if (rows.cols != 4)
      throw ShapeError("the indices have ", rows.cols, " columns, but must have 4");
    const inner::Points points = {rows.data + rows.col_stride,
                                  inner::PointType::int32,
                                  rows.rows,
                                  3,
                                  rows.row_stride,
                                  rows.col_stride,
                                  {rows.data, rows.rows, 1, rows.row_stride, 0}};
    VoxelOptions options;
    options.stride = per_axis(stride);
    options.workspace = place.workspace;
    options.grid = per_axis(grid);
    return Voxels{is_on_gpu(indices), inner::find_voxels(place.exec, points, options)};
  });
}

Voxels find_voxels(Stream stream, const Input& positions, const std::array<double, 3>& size,
                   const std::array<double, 3>& low, const std::array<double, 3>& high) {
  return run_on(is_on_gpu(positions), stream, [&]<class Exec>(Place<Exec>& place) {
    const auto points =
        inner::canonical_points<Exec>(columns_of<Exec, const float>(positions, "the points"),
                                      inner::OneBatch(), {size[0], size[1], size[2]});
    VoxelOptions options;
    options.workspace = place.workspace;
    options.skip_non_finite = true;
    options.range = PointRange{low, high};
    return Voxels{is_on_gpu(positions), inner::find_voxels(place.exec, points, options)};
  });
}

Map build_map(Stream stream, const Voxels& input, const Axes& kernel_size, const Axes& stride,
              const Axes& dilation, const std::optional<Axes>& padding, bool is_transposed,
              bool with_transposed) {
  return run_on(input.is_gpu, stream, [&](auto& place) {
    MapOptions options = {per_axis(kernel_size), per_axis(stride), per_axis(dilation),
                          is_transposed};
    options.workspace = place.workspace;
    if (padding) options.padding = per_axis(*padding);
    options.with_transposed = with_transposed;
    return Map{
        input.is_gpu,
        inner::build_maps(place.exec, input.set, std::nullopt, {options}, place.workspace).front()};
  });
}

/// Calls use(place, scalar) for the type and the device of `features`.
template <class Use>
void with_features(Stream stream, const Input& features, const Use& use) {
  run_on(is_on_gpu(features), stream, [&]<class Own>(Place<Own>& place) {
    if (features.dtype() == dtype_of<float>()) return use(place, 0.0F);
    if constexpr (!std::is_same_v<Own, HostExec>) {
#define QUINTET_USE(Exec, Scalar) \
  if (features.dtype() == dtype_of<Scalar>()) return use(place, Scalar());
      QUINTET_WITH_HALF(QUINTET_USE)
      QUINTET_WITH_BHALF(QUINTET_USE)
#undef QUINTET_USE
    }
    throw c::UnsupportedError("the features are of ", name_of(features.dtype()),
                              ", but must be float32, or on a GPU float16 or bfloat16");
  });
}

/// spconv's weights, by output channel, three axes and input channel. It reads those of a pointwise
/// layer as input by output channels.
template <class Exec, class Scalar, class Void, class Array>
inner::AnyView<Void> weights_of(const Array& weights, bool is_pointwise) {
  Index size = 1;
  bool is_packed = weights.ndim() == 5;
  for (std::size_t axis = weights.ndim(); axis-- > 0;
       size *= static_cast<Index>(weights.shape(axis))) {
    is_packed = is_packed && (weights.shape(axis) < 2 || weights.stride(axis) == size);
  }
  if (!is_packed) throw ShapeError("the weights must have 5 axes and no gaps");
  const auto outputs = static_cast<Index>(weights.shape(0));
  const auto inputs = static_cast<Index>(weights.shape(4));
  const auto offsets = static_cast<Index>(weights.shape(1) * weights.shape(2) * weights.shape(3));
  const bool is_float = weights.dtype() == dtype_of<float>();
  is_float ? static_cast<void>(data_of<Exec, const float>(weights, "the weight"))
           : static_cast<void>(data_of<Exec, const Scalar>(weights, "the weight"));
  return {weights.data(),
          is_float,
          3,
          {offsets, inputs, outputs},
          {inputs, is_pointwise ? outputs : 1, is_pointwise ? 1 : offsets * inputs}};
}

/// It takes the weights in every call, since nothing tells when a tensor has changed.
class Layer {
 public:
  explicit Layer(bool is_pointwise) : is_pointwise_(is_pointwise) {}

  void forward(Stream stream, const Map& map, const Input& weights,
               const std::optional<Input>& bias, const Input& input, const Output& output) {
    with_features(stream, input, [&]<class Exec, class Scalar>(Place<Exec>& place, Scalar) {
      inner::EpilogueArrays<Scalar> epilogue;
      if (bias) epilogue.bias = dense_of<Exec, const float>(*bias, "the bias");
      loaded<Exec, Scalar>(place, weights)
          .forward(place.exec, map.map.get(),
                   {map.input(), dense_of<Exec, const Scalar>(input, "the input")},
                   {map.output(), dense_of<Exec, Scalar>(output, "the output")}, epilogue);
    });
  }

  void backward(Stream stream, const Map& map, const Input& weights, const Input& input,
                const Input& gradient, const std::optional<Output>& of_input,
                const std::optional<Output>& of_weights, const std::optional<Output>& of_bias) {
    with_features(stream, input, [&]<class Exec, class Scalar>(Place<Exec>& place, Scalar) {
      inner::Gradients<Scalar> wanted;
      if (of_input) wanted.input = {map.input(), dense_of<Exec, Scalar>(*of_input, "a gradient")};
      if (of_weights) wanted.weights = weights_of<Exec, Scalar, void>(*of_weights, is_pointwise_);
      if (of_bias) wanted.bias = dense_of<Exec, float>(*of_bias, "a gradient");
      loaded<Exec, Scalar>(place, weights)
          .backward(place.exec, map.map.get(),
                    {map.input(), dense_of<Exec, const Scalar>(input, "the input")},
                    {map.output(), dense_of<Exec, const Scalar>(gradient, "a gradient")}, wanted);
    });
  }

 private:
  /// A layer is made anew for another stream, type or shape.
  template <class Exec, class Scalar>
  inner::LayerImpl<Exec, Scalar>& loaded(Place<Exec>& place, const Input& given) {
    using Impl = inner::LayerImpl<Exec, Scalar>;
    const auto weights = weights_of<Exec, Scalar, const void>(given, is_pointwise_);
    const auto* kept = std::any_cast<std::shared_ptr<Impl>>(&impl_);
    if (kept != nullptr && place_ == &place &&
        std::ranges::equal((*kept)->shape(), std::span(weights.extents, 3))) {
      (*kept)->update_weights(place.exec, weights);
      return **kept;
    }
    ConvOptions options;
    options.workspace = place.workspace;
    const auto made = std::make_shared<Impl>(place.exec, weights, options);
    impl_ = made;
    place_ = &place;
    return *made;
  }

  bool is_pointwise_;
  std::any impl_;
  const void* place_ = nullptr;
};

void pool_forward(Stream stream, const Map& map, bool is_mean, const Input& input,
                  const Output& output) {
  with_features(stream, input, [&]<class Exec, class Scalar>(Place<Exec>& place, Scalar) {
    inner::Pooling<Exec, Scalar>::forward(
        place.exec, map.map.get(), {map.input(), dense_of<Exec, const Scalar>(input, "the input")},
        {map.output(), dense_of<Exec, Scalar>(output, "the output")},
        is_mean ? Reduction::mean : Reduction::max);
  });
}

void pool_gradient(Stream stream, const Map& map, bool is_mean, const Input& input,
                   const Input& output, const Input& gradient, const Output& of_input) {
  with_features(stream, input, [&]<class Exec, class Scalar>(Place<Exec>& place, Scalar) {
    inner::Pooling<Exec, Scalar>::backward(
        place.exec, map.map.get(), {map.input(), dense_of<Exec, const Scalar>(input, "the input")},
        {map.output(), dense_of<Exec, const Scalar>(output, "the output")},
        {map.output(), dense_of<Exec, const Scalar>(gradient, "a gradient")},
        {map.input(), dense_of<Exec, Scalar>(of_input, "a gradient")},
        is_mean ? Reduction::mean : Reduction::max);
  });
}

}  // namespace

void bind_conv(nb::module_& core) {
  using nb::arg;
  nb::class_<Voxels>(core, "Voxels")
      .def_prop_ro("size", [](const Voxels& own) { return own.summary().size; })
      .def_prop_ro("batches", [](const Voxels& own) { return own.summary().batches; })
      .def_prop_ro("stride", [](const Voxels& own) { return axes_of(own.summary().stride); })
      .def_prop_ro("grid",
                   [](const Voxels& own) { return axes_of(own.summary().grid.value_or(0)); })
      .def("rows",
           [](const Voxels& own, int device) {
             return own.lent(own.summary().voxels,
                             {static_cast<std::size_t>(own.summary().size), 4}, device);
           })
      .def("row_of_point",
           [](const Voxels& own, int device) {
             return own.lent(own.summary().voxel_of_point,
                             {static_cast<std::size_t>(own.summary().points)}, device);
           })
      .def("identity", [](const Voxels& own) {
        return Map{own.is_gpu, inner::identity_map(own.set)};
      });
  nb::class_<Map>(core, "Map")
      .def_prop_ro("output",
                   [](const Map& own) {
                     return Voxels{own.is_gpu, inner::summarise(own.map.get()).output};
                   })
      .def("transposed", [](const Map& own, Stream stream) {
        return run_on(own.is_gpu, stream, [&](auto& place) {
          return Map{own.is_gpu, inner::transposed_map(place.exec, own.map, place.workspace)};
        });
      });
  nb::class_<Layer>(core, "Layer")
      .def(nb::init<bool>())
      .def("forward", &Layer::forward, arg(), arg(), arg(), arg().none(), arg(), arg())
      .def("backward", &Layer::backward, arg(), arg(), arg(), arg(), arg(), arg().none(),
           arg().none(), arg().none());
  core.def("sort_voxels", sort_voxels);
  core.def("find_voxels", find_voxels);
  core.def("build_map", build_map, arg(), arg(), arg(), arg(), arg(), arg().none(), arg(), arg());
  core.def("pool", pool_forward);
  core.def("pool_backward", pool_gradient);
}

}  // namespace quintet::python
