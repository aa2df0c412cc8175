// A layer's weights, in the forms that its backend's kernels read, and the launches of those
// kernels.
#pragma once

#include <cmath>
#include <memory>

#include "conv/gemm_gpu.hpp"
#include "conv/gemm_host.hpp"
#include "conv/map.hpp"
#include "conv/types.hpp"
#include "runtime/launch.hpp"

#ifdef KOKKOS_ENABLE_CUDA
#include "backends/cuda/conv/kernels.hpp"
#endif

namespace quintet::detail::conv {

inline constexpr const char* fused_label = "quintet::conv::fused";
inline constexpr const char* product_label = "quintet::conv::product";
inline constexpr const char* weights_label = "quintet::conv::weights";

/// The operands of gather_scatter's GEMMs. In `products`, the identity tap's rows follow the
/// segments'.
template <class Scalar>
struct BufferProducts {
  const Map& map;
  const Segments& segments;
  PaddedWeights<Scalar> weights;
  FeatureRows<Scalar> input;
  FeatureRows<Scalar> gathered;
  float* products;
  Index product_pitch;
  std::byte* scratch;

  const Scalar* weights_at(int tap) const {
    return weights.of(map.entries.z_groups.offset_of(tap));
  }
};

template <class Exec>
class GenericKernels {
 public:
  template <class Scalar>
  GenericKernels(Context<Exec>& /*context*/, const LayerFeatures& /*layer*/,
                 const PaddedWeights<Scalar>& /*weights*/) {}
  GenericKernels() = default;

  int block_tiles() const { return 0; }

  template <class Scalar>
  Index scratch_bytes(const PaddedWeights<Scalar>& /*weights*/) const {
    return 0;
  }

  template <class Scalar>
  void fuse(const Exec& exec, const Map& map, int /*block_rows*/, const FeatureRows<Scalar>& input,
            const PaddedWeights<Scalar>& weights, const Results<Scalar>& results) const {
    using Kernel =
        std::conditional_t<is_host<Exec>, generic::FusedPanels, generic::FusedMicroTiles<Scalar>>;
    const Kernel kernel = {map.tiled, input, weights, results};
    for_each(exec, fused_label, kernel.count(), kernel);
  }

  template <class Scalar>
  void multiply(const Exec& exec, const BufferProducts<Scalar>& job) const {
    const auto multiply_tap = [&](int tap, FeatureRows<Scalar> rows, Index first, Index start) {
      rows.data = rows.row(first);
      using Kernel =
          std::conditional_t<is_host<Exec>, generic::DensePanels, generic::DenseMicroTiles<Scalar>>;
      const Kernel kernel = {{rows, job.map.features.pairs_at[tap], job.weights_at(tap),
                              job.weights.outputs, job.products + start * job.product_pitch,
                              job.product_pitch}};
      for_each(exec, product_label, kernel.count(), kernel);
    };
    const Grouping& grouping = job.segments.grouping;
    for (const Segment& segment : grouping.segments) {
      multiply_tap(segment.tap, job.gathered, segment.start, segment.start);
    }
    if (const int tap = job.map.features.identity; tap != absent) {
      multiply_tap(tap, job.input, 0, grouping.rows);
    }
  }
};

template <class Exec>
class TunedKernels;

#ifdef KOKKOS_ENABLE_CUDA
/// Copies the weights into the order of the segments, as a batched product needs them.
template <class Scalar>
struct OrderWeights {
  PaddedWeights<Scalar> weights;
  ZGroups z_groups;
  const Segment* segments;
  Scalar* ordered;

  KOKKOS_FUNCTION void operator()(Index vector) const {
    const Index size = weights.inputs * weights.outputs;
    const Index at = vector * vector_channels<Scalar>;
    const Scalar* from = weights.of(z_groups.offset_of(segments[at / size].tap)) + at % size;
    store_pack(ordered + at, load_pack<vector_channels<Scalar>>(from));
  }
};

template <>
class TunedKernels<Kokkos::Cuda> {
  using Exec = Kokkos::Cuda;

 public:
  template <class Scalar>
  TunedKernels(Context<Exec>& context, const LayerFeatures& layer,
               const PaddedWeights<Scalar>& weights)
      : shape_(layer.fused()) {
    run_cuda(context.exec, weights_label, [&](cudaStream_t /*stream*/) {
      return cuda_backend::fused_capacity(shape_, weights.offsets, block_tiles_);
    });
    if (block_tiles_ == 0) return;
    arranged_ =
        context.persistent<Pack<float>>(weights_label, shape_.weight_vectors(weights.offsets));
    run_cuda(context.exec, weights_label, [&](cudaStream_t stream) {
      return cuda_backend::arrange_weights(
          stream, shape_, retype_pointers<PaddedWeights<void>>(weights), arranged_);
    });
  }

  int block_tiles() const { return block_tiles_; }

  /// For cuBLAS, and then for the weights in the order of the segments.
  template <class Scalar>
  Index scratch_bytes(const PaddedWeights<Scalar>& weights) const {
    return cuda_backend::DenseProducts::scratch_bytes +
           weights.offsets * weights.inputs * weights.outputs * Index{sizeof(Scalar)};
  }

  template <class Scalar>
  void fuse(const Exec& exec, const Map& map, int block_rows, const FeatureRows<Scalar>& input,
            const PaddedWeights<Scalar>& weights, const Results<Scalar>& results) const {
    if (block_tiles_ == 0)
      return GenericKernels<Exec>().fuse(exec, map, 0, input, weights, results);
    using Bits = std::conditional_t<sizeof(Scalar) == 2, std::uint16_t, float>;
    const cuda_backend::FusedJob<Bits> job = {map.tiled, retype_pointers<FeatureRows<Bits>>(input),
                                              arranged_, retype_pointers<Results<Bits>>(results)};
    run_cuda(exec, fused_label, [&](cudaStream_t stream) {
      return cuda_backend::convolve_fused(stream, shape_, block_rows / tile_rows, job);
    });
  }

  template <class Scalar>
  void multiply(const Exec& exec, const BufferProducts<Scalar>& job) const {
    const Grouping& grouping = job.segments.grouping;
    const Index size = job.weights.inputs * job.weights.outputs;
    const Index ordered_size = std::ssize(grouping.segments) * size;
    auto* ordered =
        reinterpret_cast<Scalar*>(job.scratch + cuda_backend::DenseProducts::scratch_bytes);
    for_each(
        exec, weights_label, ordered_size / vector_channels<Scalar>,
        OrderWeights<Scalar>{job.weights, job.map.entries.z_groups, job.segments.list, ordered});

    const KernelScope scope(exec, product_label);
    check_cuda(cudaSetDevice(exec.cuda_device()), product_label);
    if (!dense_) dense_ = std::make_shared<cuda_backend::DenseProducts>();
    dense_->attach(exec.cuda_stream(), job.scratch);
    const auto multiply_batch = [&](int count, Index rows, const Scalar* from, Index pitch,
                                    const Scalar* weights, Index start) {
      const cuda_backend::DenseBatch batch = {count,
                                              rows,
                                              job.weights.inputs,
                                              job.product_pitch,
                                              from,
                                              pitch,
                                              weights,
                                              job.weights.outputs,
                                              job.products + start * job.product_pitch};
      dense_->multiply(shape_.arithmetic, batch);
    };
    for (const Group& group : grouping.groups) {
      const Index start = grouping.segments[group.first].start;
      multiply_batch(group.count, group.rows, job.gathered.row(start), job.gathered.pitch,
                     ordered + group.first * size, start);
    }
    if (const int tap = job.map.features.identity; tap != absent) {
      multiply_batch(1, job.map.features.outputs, job.input.data, job.input.pitch,
                     job.weights_at(tap), grouping.rows);
    }
  }

 private:
  FusedShape shape_;
  int block_tiles_ = 0;
  void* arranged_ = nullptr;
  /// Made on first use, since most layers need none and it is slow to make.
  mutable std::shared_ptr<cuda_backend::DenseProducts> dense_;
};
#endif

/// Rejects weights that are not finite: absent inputs are multiplied as zeros, which would give
/// NaN.
template <class Exec, class Scalar>
PaddedWeights<Scalar> pad_weights(Context<Exec>& context, const Weights<Scalar>& given,
                                  Index vectors) {
  const Index inputs = given.extents[1];
  const Index outputs = given.extents[2];
  const Index depth = vectors * vector_channels<Scalar>;
  // With an odd number of cache lines to a row, a panel of columns uses all sets of a CPU's cache.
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

template <class Exec, class Scalar>
struct LoadedWeights {
  /// Copies the weights. Waits for the instance.
  LoadedWeights(Context<Exec>& context, const Weights<Scalar>& given, bool allow_tf32)
      : features{arithmetic_of<Scalar>(allow_tf32 && context.backend == Backend::tuned),
                 given.extents[1], given.extents[2], context.backend},
        padded(pad_weights(context, given, features.input_vectors())),
        kernels(context, features, padded) {
    features.block_tiles = kernels.visit([](const auto& any) { return any.block_tiles(); });
    fence(context.exec, weights_label);
  }

  LayerFeatures features;
  PaddedWeights<Scalar> padded;
  BackendChoice<Exec, TunedKernels, GenericKernels> kernels;
};

}  // namespace quintet::detail::conv
