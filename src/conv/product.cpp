#include "conv/product.hpp"

#include <cmath>
#include <quintet/detail/timing.hpp>

#include "conv/generic/moves.hpp"
#include "conv/types.hpp"
#include "model/rank.hpp"

namespace quintet::detail::conv {
namespace {

/// Absent rows are multiplied as zeros, which a weight that is not finite would turn into NaN.
template <class Exec, class Scalar>
PaddedWeights<Scalar> pad_weights(Context<Exec>& context, const Weights<Scalar>& given,
                                  Index vectors) {
  const Index inputs = given.extents[1];
  const Index outputs = given.extents[2];
  const Index depth = vectors * vector_channels<Scalar>;
  // With an odd number of cache lines to a row, a panel of columns uses all of a processor's cache.
  constexpr Index skew = is_host<Exec> ? 16 : 0;
  const Index width = round_up(outputs, PaddedWeights<Scalar>::output_multiple) + skew;
  const Index count = given.extents[0] * depth * width;
  auto* padded = context.template persistent<Scalar>(weights_label, count);
  const Scalar* from = given.data;
  const Index strides[] = {given.strides[0], given.strides[1], given.strides[2]};
  const Index first_bad = reduce<Kokkos::Min>(
      context.exec, weights_label, count, KOKKOS_LAMBDA(Index i, Index & least) {
        const Index input = i / width % depth;
        const Index output = i % width;
        Scalar weight = {};
        if (input < inputs && output < outputs) {
          weight = from[i / width / depth * strides[0] + input * strides[1] + output * strides[2]];
        }
        padded[i] = weight;
        if (!(fabsf(static_cast<float>(weight)) < splittable_limit)) least = min(least, i);
      });
  if (count > 0 && first_bad < count) {
    throw ArgumentError("the weight at (", first_bad / width / depth, ", ",
                        first_bad / width % depth, ", ", first_bad % width,
                        ") is not finite, or is as large as ", splittable_limit);
  }
  return {padded, static_cast<int>(given.extents[0]), depth, width};
}

bool is_aligned(const void* data) {
  return reinterpret_cast<std::uintptr_t>(data) % vector_bytes == 0;
}

template <class Scalar>
bool is_vectorised(const DenseArray<Scalar>& array) {
  constexpr int channels = vector_channels<Scalar>;
  return array.col_stride == 1 && array.cols % channels == 0 && array.row_stride % channels == 0 &&
         array.row_stride >= array.cols && is_aligned(array.data);
}

template <class Scalar>
bool is_vectorised(const Results<Scalar>& results) {
  const auto is_plain = [](const DenseArray<const float>& channels) {
    return channels.cols == 0 || (channels.row_stride == 1 && is_aligned(channels.data));
  };
  return is_vectorised(results.output) && is_plain(results.scale) && is_plain(results.bias) &&
         (results.residual.cols == 0 || is_vectorised(results.residual));
}

/// The elements of the copy that features need if they are not rows of `depth`, in whole vectors.
template <class Scalar>
Index padded_size(const DenseArray<Scalar>& features, Index depth) {
  return features.cols == depth && is_vectorised(features) ? 0 : features.rows * depth;
}

/// The features themselves, or if there is room for one a padded copy.
template <class Exec, class Scalar>
FeatureRows<Scalar> vectorised_rows(const Exec& exec, const DenseArray<const Scalar>& features,
                                    Index depth, Scalar* padded) {
  const auto vectors = static_cast<int>(depth / vector_channels<Scalar>);
  if (padded == nullptr) return {features.data, features.row_stride, vectors};
  for_each(
      exec, "quintet::conv::pad_features", features.rows * depth, KOKKOS_LAMBDA(Index i) {
        const Index channel = i % depth;
        padded[i] =
            channel < features.cols
                ? features.data[i / depth * features.row_stride + channel * features.col_stride]
                : Scalar{};
      });
  return {padded, depth, vectors};
}

}  // namespace

template <class Exec, class Scalar>
LoadedWeights<Exec, Scalar>::LoadedWeights(Context<Exec>& context, const Weights<Scalar>& weights,
                                           bool allow_tf32)
    : features_{arithmetic_of<Scalar>(allow_tf32 && context.backend == Backend::tuned),
                weights.extents[1], weights.extents[2], context.backend},
      weights_(pad_weights(context, weights, features_.input_vectors())),
      kernels_(context, features_, weights_) {
  features_.block_tiles = kernels_.visit([](const auto& kernels) { return kernels.block_tiles(); });
  fence(context.exec, weights_label);
}

template <class Exec, class Scalar>
void LoadedWeights<Exec, Scalar>::run(Context<Exec>& context, const Map& map, const Choice& choice,
                                      const DenseArray<const Scalar>& input,
                                      Results<Scalar> results) const {
  if (results.output.rows == 0 || results.output.cols == 0) return;
  results.is_vectorised = is_vectorised(results);
  if (choice.algorithm == ConvAlgorithm::gather_scatter) {
    return gather_scatter(context, map, choice, input, results);
  }
  auto* padded = context.template temporary<Scalar>(padded_size(input, weights_.inputs));
  const FeatureRows<Scalar> rows = vectorised_rows(context.exec, input, weights_.inputs, padded);
  kernels_.visit([&](const auto& kernels) {
    kernels.fuse(context.exec, map, choice.block_rows, rows, weights_, results);
  });
}

template <class Exec, class Scalar>
void LoadedWeights<Exec, Scalar>::gather_scatter(Context<Exec>& context, const Map& map,
                                                 const Choice& choice,
                                                 const DenseArray<const Scalar>& features,
                                                 const Results<Scalar>& results) const {
  const Segments& segments = segments_of(context, map, choice.padding_percent);
  const Index rows = segments.grouping.rows;
  const auto count = static_cast<int>(segments.grouping.segments.size());
  const bool has_identity = map.features.identity != absent;
  const auto vectors = static_cast<int>(features_.product_vectors());
  const Index pitch = Index{vectors} * vector_channels<float>;
  const Index scratch_bytes =
      kernels_.visit([&](const auto& kernels) { return kernels.scratch_bytes(weights_); });
  const auto [padded, gathered, products, scratch] =
      context.template temporary_together<Scalar, Scalar, float, std::byte>(
          padded_size(features, weights_.inputs), rows * weights_.inputs,
          (rows + (has_identity ? map.features.outputs : 0)) * pitch, scratch_bytes);
  const FeatureRows<Scalar> input =
      vectorised_rows(context.exec, features, weights_.inputs, padded);

  if (count > 0) {
    generic::move_rows<generic::Gather, Scalar>(
        context.exec, "quintet::conv::gather", choice.gather_tile,
        {segments.list, count, segments.positions->of_inputs, map.features.inputs}, input,
        gathered);
    generic::clear_padding(context.exec, segments, input.vectors, gathered);
  }
  const BufferProducts<Scalar> job = {
      map,      segments, weights_, input, {gathered, weights_.inputs, input.vectors},
      products, pitch,    scratch};
  kernels_.visit([&](const auto& kernels) { kernels.multiply(context.exec, job); });
  generic::move_rows<generic::Scatter, Scalar>(
      context.exec, "quintet::conv::scatter", choice.scatter_tile,
      {segments.list, count, count > 0 ? segments.positions->of_outputs : nullptr,
       map.features.outputs},
      FeatureRows<float>{products, pitch, vectors}, has_identity ? rows : Index{absent}, results);
}

template <class Exec, class Scalar>
double LoadedWeights<Exec, Scalar>::time(const Exec& exec, const Workspace& workspace,
                                         const Map& map, const Choice& choice) const {
  prepare_map(exec, features_.backend, workspace, map, choice);
  const auto run_once = [&](bool is_first) {
    Context<Exec> context(exec, features_.backend, workspace, nullptr);
    const auto array = [&](Index rows, Index cols) {
      return DenseArray<Scalar>{context.template temporary<Scalar>(rows * cols), rows, cols, cols,
                                1};
    };
    const DenseArray<Scalar> x = array(map.features.inputs, features_.inputs);
    if (is_first) fill(exec, "quintet::conv::trial", x.rows * x.cols, x.data, Scalar(1.0F));
    run(context, map, choice, {x.data, x.rows, x.cols, x.cols, 1},
        {array(map.features.outputs, features_.outputs)});
  };
  bool is_first = true;
  return seconds_per_call(exec, model::trial_batch_seconds,
                          [&] { run_once(std::exchange(is_first, false)); });
}

#define QUINTET_INSTANTIATE(Exec, Scalar) template class LoadedWeights<Exec, Scalar>;
#define QUINTET_INSTANTIATE_FLOAT(Exec) QUINTET_INSTANTIATE(Exec, float)
QUINTET_FOR_SPACE(QUINTET_INSTANTIATE_FLOAT)
QUINTET_FOR_16_BIT(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::conv
