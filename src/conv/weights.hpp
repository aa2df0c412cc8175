// A layer's weights, in the forms that its backend's kernels read, and the launches of those
// kernels.
#pragma once

#include <cmath>
#include <memory>

#include "conv/gemm_gpu.hpp"
#include "conv/gemm_host.hpp"
#include "conv/map.hpp"
#include "conv/types.hpp"
#include "conv/weight_layout.hpp"
#include "conv/weight_sums.hpp"
#include "runtime/launch.hpp"

#ifdef KOKKOS_ENABLE_CUDA
#include "backends/cuda/conv/kernels.hpp"
#endif

namespace quintet::detail::conv {

inline constexpr const char* fused_label = "quintet::conv::fused";
inline constexpr const char* product_label = "quintet::conv::product";
inline constexpr const char* gradient_label = "quintet::conv::weight_gradient";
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

/// The operands of the fused kernel.
template <class Scalar>
struct FusedProduct {
  const Map& map;
  int block_rows;
  FeatureRows<Scalar> input;
  const PaddedWeights<Scalar>& weights;
  const Results<Scalar>& results;
  int* arrivals;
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
  void arrange(const Exec& /*exec*/, const PaddedWeights<Scalar>& /*weights*/,
               bool /*transposes*/) const {}

  template <class Scalar>
  void fuse(Context<Exec>& context, const FusedProduct<Scalar>& job) const {
    using Kernel =
        std::conditional_t<is_host<Exec>, generic::FusedPanels, generic::FusedMicroTiles<Scalar>>;
    const Kernel kernel = {job.map.tiled, job.input, job.weights, job.results};
    for_each(context.exec, fused_label, kernel.count(), kernel);
  }

  /// The threads or blocks that share a part of the weights' gradient, and how many keep the device
  /// busy.
  std::pair<Index, Index> gradient_workers(const Exec& exec, int inputs, int outputs) const {
    return {generic::weight_sum_threads<is_host<Exec>>(inputs, outputs),
            (is_host<Exec> ? 8 : 1) * Index{exec.concurrency()}};
  }

  template <class Scalar>
  void sum_gradient(const Exec& exec, const WeightSums<Scalar>& job) const {
    const Index threads = generic::weight_sum_threads<is_host<Exec>>(job.inputs, job.outputs);
    for_each(exec, gradient_label, job.part_count * threads,
             generic::SumWeights<Scalar, is_host<Exec>>{job});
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
  }

  template <class Scalar>
  void arrange(const Exec& exec, const PaddedWeights<Scalar>& weights, bool transposes) const {
    if (block_tiles_ == 0) return;
    run_cuda(exec, weights_label, [&](cudaStream_t stream) {
      return cuda_backend::arrange_weights(
          stream, shape_, retype_pointers<PaddedWeights<void>>(weights), transposes, arranged_);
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
  void fuse(Context<Exec>& context, const FusedProduct<Scalar>& given) const {
    if (block_tiles_ == 0) return GenericKernels<Exec>().fuse(context, given);
    const Exec& exec = context.exec;
    const MapFeatures& map = given.map.features;
    cuda_backend::TapSplit split = {tap_parts(map, shape_, given.block_rows, processors_of(exec)),
                                    nullptr, given.arrivals};
    if (split.parts > 1) {
      split.sums = context.temporary<float>(round_up(map.outputs, given.block_rows) *
                                            shape_.column_blocks * shape_.width * split.parts);
    }
    const cuda_backend::FusedJob<Bits<Scalar>> job = {
        given.map.tiled,     retype_pointers<FeatureRows<Bits<Scalar>>>(given.input), arranged_,
        given.weights.order, retype_pointers<Results<Bits<Scalar>>>(given.results),   split};
    run_cuda(exec, fused_label, [&](cudaStream_t stream) {
      return cuda_backend::convolve_fused(stream, shape_, given.block_rows / tile_rows, job);
    });
  }

  std::pair<Index, Index> gradient_workers(const Exec& exec, int inputs, int outputs) const {
    if (block_tiles_ == 0) return GenericKernels<Exec>().gradient_workers(exec, inputs, outputs);
    const int side = gradient_block_side(scalar_bytes(shape_.arithmetic), inputs, outputs);
    const int row_bytes = side * scalar_bytes(shape_.arithmetic);
    return {ceil_div(inputs, side) * ceil_div(outputs, side),
            Index{processors_of(exec)} * (row_bytes >= 256 ? 2 : 4)};
  }

  template <class Scalar>
  void sum_gradient(const Exec& exec, const WeightSums<Scalar>& job) const {
    if (block_tiles_ == 0) return GenericKernels<Exec>().sum_gradient(exec, job);
    run_cuda(exec, gradient_label, [&](cudaStream_t stream) {
      return cuda_backend::sum_weight_gradient(stream, shape_.arithmetic,
                                               retype_pointers<WeightSums<Bits<Scalar>>>(job));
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
  template <class Scalar>
  using Bits = std::conditional_t<sizeof(Scalar) == 2, std::uint16_t, float>;

  static int processors_of(const Exec& exec) { return exec.cuda_device_prop().multiProcessorCount; }

  FusedShape shape_;
  int block_tiles_ = 0;
  void* arranged_ = nullptr;
  /// Made on first use, since most layers need none and it is slow to make.
  mutable std::shared_ptr<cuda_backend::DenseProducts> dense_;
};
#endif

/// Returns whether the weight is usable: absent inputs are multiplied as zeros, which one that is
/// not finite would turn into NaN.
template <class Scalar>
struct PadWeight {
  WeightArray<const void> given;
  PaddedWeights<Scalar> padded;

  Index count() const { return padded.offsets * padded.inputs * padded.outputs; }

  KOKKOS_FUNCTION bool operator()(Index i) const {
    const Index row = i / padded.outputs;
    const Index output = i - row * padded.outputs;
    const Index offset = row / padded.inputs;
    const Index input = row - offset * padded.inputs;
    Scalar weight = {};
    if (input < given.inputs && output < given.outputs) {
      const Index site = given.site(static_cast<int>(offset), input, output);
      weight = given.is_float ? static_cast<Scalar>(static_cast<const float*>(given.data)[site])
                              : static_cast<const Scalar*>(given.data)[site];
    }
    const_cast<Scalar*>(padded.data)[i] = weight;
    return fabsf(static_cast<float>(weight)) < splittable_limit;
  }

  KOKKOS_FUNCTION void operator()(Index i, Index& first_bad) const {
    if (!(*this)(i)) first_bad = min(first_bad, i);
  }
};

/// Room for weights of one shape. In a context that is for no plan, it is temporary.
template <class Exec, class Scalar>
struct LoadedWeights {
  LoadedWeights(Context<Exec>& context, const std::array<Index, 3>& shape, bool allow_tf32)
      : features{arithmetic_of<Scalar>(allow_tf32 && context.backend == Backend::tuned), shape[1],
                 shape[2], context.backend},
        padded(allocate(context, shape[0], features)),
        kernels(context, features, padded) {
    features.block_tiles = kernels.visit([](const auto& any) { return any.block_tiles(); });
  }

  void load(const Exec& exec, const WeightArray<const void>& given) const {
    const PadWeight<Scalar> pad = {given, padded};
    for_each(exec, weights_label, pad.count(), pad);
    kernels.visit([&](const auto& any) { any.arrange(exec, padded, false); });
  }

  /// Another's, transposed, for the fused kernel alone. The tuned one reads no padded copy.
  void load_transposed(const Exec& exec, const LoadedWeights& other) const {
    if (features.block_tiles == 0) return load(exec, other.transposed());
    kernels.visit([&](const auto& any) { any.arrange(exec, other.padded, true); });
  }

  /// The same, and throws unless all are usable. Waits for the instance.
  void load_checked(const Exec& exec, const WeightArray<const void>& given) const {
    const PadWeight<Scalar> pad = {given, padded};
    const Index bad = reduce<Kokkos::Min>(exec, weights_label, pad.count(), pad);
    if (pad.count() > 0 && bad < pad.count()) {
      const Index row = bad / padded.outputs;
      throw ArgumentError("the weight at (", row / padded.inputs, ", ", row % padded.inputs, ", ",
                          bad % padded.outputs, ") is not finite, or is as large as ",
                          splittable_limit);
    }
    kernels.visit([&](const auto& any) { any.arrange(exec, padded, false); });
  }

  /// These weights with their input and output channels exchanged.
  WeightArray<const void> transposed() const {
    WeightArray<const void> array = {padded.data,     std::is_same_v<Scalar, float>,
                                     padded.offsets,  features.outputs,
                                     features.inputs, 1,
                                     padded.outputs};
    array.offset_strides[0] = padded.inputs * padded.outputs;
    return array;
  }

  LayerFeatures features;
  PaddedWeights<Scalar> padded;
  BackendChoice<Exec, TunedKernels, GenericKernels> kernels;
  int* arrivals = nullptr;  // the tuned kernel's counters

 private:
  static PaddedWeights<Scalar> allocate(Context<Exec>& context, Index offsets,
                                        const LayerFeatures& layer) {
    const Index depth = layer.input_vectors() * vector_channels<Scalar>;
    // With an odd number of cache lines to a row, a panel of columns uses all sets of a CPU's
    // cache.
    constexpr Index skew = is_host<Exec> ? 16 : 0;
    const Index width = round_up(layer.outputs, PaddedWeights<Scalar>::output_multiple) + skew;
    return {context.template persistent<Scalar>(weights_label, offsets * depth * width),
            static_cast<int>(offsets), depth, width};
  }
};

/// A layer's own, with their counters. Waits for the instance.
template <class Scalar, class Exec>
LoadedWeights<Exec, Scalar> keep_weights(Context<Exec>& context,
                                         const WeightArray<const void>& given, bool allow_tf32) {
  LoadedWeights<Exec, Scalar> loaded(context, given.shape(), allow_tf32);
  if (loaded.features.block_tiles > 0) {
    loaded.arrivals = context.template persistent<int>(weights_label, most_split_blocks);
    fill(context.exec, weights_label, most_split_blocks, loaded.arrivals, 0);
  }
  loaded.load_checked(context.exec, given);
  fence(context.exec, weights_label);
  return loaded;
}

}  // namespace quintet::detail::conv
