// The fused algorithm: convolution as an implicit GEMM on tensor cores. A block visits only the
// taps at which one of its outputs has an input. Features and weights pass through a pipeline of
// stages in shared memory, and the sums stay in registers until the epilogue.
//
// Instruction issue bounds the main loop, more than memory or the tensor cores do. So as much as
// possible is computed once for a block or once for a tap.
//
// A small cloud has too few tiles to fill the device. Several blocks then share the taps of the
// same outputs, and the last to finish adds up their sums in a fixed order.
#include <cstring>

#include "backends/cuda/common/launch.cuh"
#include "backends/cuda/conv/copies.cuh"
#include "backends/cuda/conv/kernels.hpp"
#include "backends/cuda/conv/tensor_cores.cuh"

namespace quintet::detail::cuda_backend {
namespace {

using namespace conv;

/// A tap that a block has to visit.
struct alignas(vector_bytes) Visit {
  const MapEntry* entries;  // of its z-group; null for the identity
  MapEntry hit;             // its bit in those
  int offset;
};

/// Lists the taps that the tiles use, and returns their number. The block's first warp calls it.
/// Unused before sm_80, where the kernel is empty.
[[maybe_unused]] __device__ __forceinline__ int list_visits(const TiledEntries& map,
                                                            const OffsetOrder& order,
                                                            int first_tile, int end_tile,
                                                            Visit* visits) {
  const ZGroups& z_groups = map.entries.z_groups;
  const int z_group_count = z_groups.count();
  int count = 0;
  for (int z_group = lane_id(); z_group - lane_id() < z_group_count; z_group += warp_lanes) {
    MapEntry hits = 0;
#pragma unroll
    for (int i = 0; i < most_block_tiles; ++i) {
      if (z_group < z_group_count && first_tile + i < end_tile)
        hits |= map.taps_hit(z_group, first_tile + i);
    }
    const int first_tap = z_groups.first_tap(z_group);
    const int own = __popc(hits);
    const int so_far = count + segmented_scan(own, 0);
    for (Visit* next = visits + so_far - own; hits != 0; hits &= hits - 1) {
      const int step = countr_zero(hits);
      *next++ = {map.entries.words + z_group * map.entries.rows, 1U << step,
                 order(z_groups.offset_of(first_tap + step))};
    }
    count = from_lane(so_far, warp_lanes - 1);
  }
  return count;
}

template <Arithmetic arithmetic, int width, int spans>
class FusedBlock {
  using Scalar = ScalarFor<arithmetic>;
  static constexpr FusedShape shape = {arithmetic, width, spans, 0, 0};
  static constexpr int weight_bytes = shape.step_weight_vectors() * vector_bytes;
  static constexpr int span_bytes = span_vectors * vector_bytes;
  static constexpr int slices = shape.step_vectors() / slice_vectors;
  static constexpr int channels = vector_channels<Scalar>;
  static constexpr int lane_rows = 2;
  static constexpr int row_distance = 8;  // between a lane's rows
  static constexpr int warp_rows = lane_rows * row_distance;

 public:
  __device__ __forceinline__ FusedBlock(const FusedJob<Scalar>& job, const FusedShape& layer,
                                        uint4* shared)
      : job_(job),
        layer_(layer),
        stages_(shared_address(shared)),
        stage_bytes_(stage_vectors() * vector_bytes),
        weights_(stages_ + fused_stages * stage_bytes_),
        visits_(reinterpret_cast<Visit*>(shared) + fused_stages * (stage_vectors() + 1) + 1),
        // Blocks with the same rows are adjacent, so that they share their inputs in the cache.
        column_block_(static_cast<int>(output_block() % layer.column_blocks)),
        first_tile_(static_cast<int>(output_block() / layer.column_blocks) * block_tiles()),
        copied_(feature_address(lane_id() / span_vectors, lane_id() % span_vectors)),
        read_(feature_address(lane_id() % warp_rows, lane_id() / warp_rows)) {
#pragma unroll
    for (int row = 0; row < lane_rows; ++row) {
      // A row past the end repeats the last, and is not stored.
      positions_[row] = min(position(row), static_cast<unsigned>(job.map.entries.rows - 1));
    }
  }

  __device__ __forceinline__ void compute() {
    const int steps = find_visits() * layer_.steps_per_tap;
    // A map is complete before any layer gets it, so only features and weights must be waited for.
    wait_for_earlier_launches();
    allow_next_launch();
    for (int stage = 0; stage < fused_stages; ++stage) fetch(stage, stage < steps);
    float sums[width / 2] = {};
    int stage = 0;
    int lap = 0;
#pragma unroll 1
    for (int left = steps; left > 0; --left) {
      wait_for_copy_groups<fused_stages -
                           (WeightCopies<weight_bytes>::joins_copy_groups ? 2 : 1)>();
      __syncwarp();
      const StepFeatures<arithmetic, slices> features = features_in(stage);
      weights_.wait(stage, lap);
      __syncthreads();
      features.template multiply<width>(sums, start_of(stage),
                                        [&] { fetch(stage, left > fused_stages); });
      if (++stage == fused_stages) {
        stage = 0;
        ++lap;
      }
    }
    if (job_.split.parts == 1 || collect_parts(sums)) store(sums);
  }

 private:
  __device__ __forceinline__ unsigned output_block() const { return blockIdx.x / job_.split.parts; }

  /// Returns whether this block is the last of its outputs, and then has the sums of all.
  __device__ __forceinline__ bool collect_parts(float (&sums)[width / 2]) const {
    constexpr int vectors = width / 8;
    const TapSplit& split = job_.split;
    const auto sums_of = [&](unsigned block) {
      return reinterpret_cast<float4*>(split.sums) + (block * vectors * blockDim.x + threadIdx.x);
    };
#pragma unroll
    for (int i = 0; i < vectors; ++i) {
      const float* own = sums + 4 * i;
      __stcg(sums_of(blockIdx.x) + i * blockDim.x, make_float4(own[0], own[1], own[2], own[3]));
    }
    __threadfence();
    __syncthreads();
    auto* arrivals = reinterpret_cast<unsigned*>(split.arrivals) + output_block();
    const auto others = static_cast<unsigned>(split.parts - 1);
    if (!__syncthreads_or(threadIdx.x == 0 && atomicInc(arrivals, others) == others)) return false;
    __threadfence();
#pragma unroll
    for (float& sum : sums) sum = 0;
#pragma unroll 1
    for (int part = 0; part < split.parts; ++part) {
#pragma unroll
      for (int i = 0; i < vectors; ++i) {
        const float4 terms = __ldcg(sums_of(output_block() * split.parts + part) + i * blockDim.x);
        sums[4 * i] += terms.x;
        sums[4 * i + 1] += terms.y;
        sums[4 * i + 2] += terms.z;
        sums[4 * i + 3] += terms.w;
      }
    }
    return true;
  }

  static __device__ __forceinline__ int block_tiles() {
    return static_cast<int>(blockDim.x / tile_threads);
  }

  static __device__ __forceinline__ int stage_vectors() {
    return FusedShape{arithmetic, width, spans, 0, 0}.stage_vectors(block_tiles());
  }

  __device__ __forceinline__ unsigned position(int row) const {
    return first_tile_ * tile_rows + threadIdx.x / warp_lanes * warp_rows + row * row_distance +
           lane_id() / span_vectors;
  }

  /// The address in a stage of a vector in the first span of one of the warp's rows. The swizzle
  /// puts the vectors of 8 rows in different banks.
  static __device__ __forceinline__ unsigned feature_address(int row, int vector) {
    return weight_bytes + (threadIdx.x / warp_lanes * spans * warp_rows + row) * span_bytes +
           (vector ^ row / 2 % span_vectors) * vector_bytes;
  }

  __device__ __forceinline__ unsigned start_of(int stage) const {
    return stages_ + stage * stage_bytes_;
  }

  /// Returns the number of taps that this block visits.
  __device__ __forceinline__ int find_visits() {
    const TiledEntries& map = job_.map;
    // An entry is loaded only one step before its use, too late to hide a miss, so prefetch it.
    if (map.entries.words != nullptr && lane_id() < map.entries.z_groups.count()) {
      asm volatile("prefetch.global.L2 [%0];" ::"l"(&map.entries.at(lane_id(), positions_[0])));
    }
    int& count = visits_[-1].offset;
    if (threadIdx.x < warp_lanes) {
      const auto end_tile = static_cast<int>(min(Index{first_tile_} + block_tiles(), map.tiles()));
      const int found = list_visits(map, job_.order, first_tile_, end_tile, visits_);
      if (threadIdx.x == 0) count = found;
    }
    __syncthreads();
    const int parts = job_.split.parts;
    const auto part = static_cast<int>(blockIdx.x % parts);
    const int first = count * part / parts;
    const int end = count * (part + 1) / parts;
    end_of_visits_ = visits_ + end;
    visits_ += first;
    look_ahead();
    return end - first;
  }

  __device__ __forceinline__ void look_ahead() {
    if (visits_ == end_of_visits_) return;
    const Visit visit = *visits_++;
    next_hit_ = visit.hit;
    next_offset_ = visit.offset;
#pragma unroll
    for (int row = 0; row < lane_rows; ++row) {
      next_entries_[row] = visit.entries == nullptr ? MapEntries::own_entry(positions_[row])
                                                    : __ldg(visit.entries + positions_[row]);
    }
  }

  __device__ __forceinline__ void begin_visit() {
    const int vector = lane_id() % span_vectors;
#pragma unroll
    for (int row = 0; row < lane_rows; ++row) {
      const MapEntry entry = next_entries_[row];
      const unsigned input = (entry >> z_group_taps) + __popc(entry & (next_hit_ - 1));
      features_from_[row] =
          reinterpret_cast<const char*>(job_.input.row(input) + vector * channels);
      vectors_left_[row] = (entry & next_hit_) != 0 ? job_.input.vectors - vector : 0;
    }
    steps_left_ = layer_.steps_per_tap;
    const int first_step = (next_offset_ * layer_.column_blocks + column_block_) * steps_left_;
    weights_from_ = static_cast<const char*>(job_.weights) + Index{first_step} * weight_bytes;
    look_ahead();
  }

  /// Starts the copy of the next step's features, if `has_step`. A stage's features can be
  /// overwritten once they are in registers, but its weights only a step later. So the copy of
  /// weights that starts here is for the previous stage.
  __device__ __forceinline__ void fetch(int stage, bool has_step) {
    if (owed_weights_ != nullptr) {
      const int before = stage == 0 ? fused_stages - 1 : stage - 1;
      weights_.start(before, start_of(before), owed_weights_);
      owed_weights_ = nullptr;
    }
    if (has_step) {
      if (steps_left_ == 0) begin_visit();
      --steps_left_;
      owed_weights_ = weights_from_;
      weights_from_ += weight_bytes;
      const unsigned to = start_of(stage) + copied_;
#pragma unroll
      for (int row = 0; row < lane_rows; ++row) {
#pragma unroll
        for (int span = 0; span < spans; ++span) {
          copy_vector(to + (span * warp_rows + row * row_distance) * span_bytes,
                      features_from_[row] + span * span_bytes,
                      vectors_left_[row] > span * span_vectors);
        }
        features_from_[row] += spans * span_bytes;
        vectors_left_[row] -= spans * span_vectors;
      }
    }
    end_copy_group();
  }

  /// A warp reads back just the features that it copied.
  __device__ __forceinline__ auto features_in(int stage) const {
    constexpr int span_slices = span_vectors / slice_vectors;
    StepFeatures<arithmetic, slices> features;
#pragma unroll
    for (int slice = 0; slice < slices; ++slice) {
      const unsigned address = read_ ^ slice % span_slices * slice_vectors * vector_bytes;
      features.set(slice, load_matrices(start_of(stage) + address +
                                        slice / span_slices * warp_rows * span_bytes));
    }
    return features;
  }

  __device__ __forceinline__ void store(const float (&sums)[width / 2]) const {
    const int first_channel = column_block_ * width + lane_id() % span_vectors * channels;
    int outputs[lane_rows];
#pragma unroll
    for (int row = 0; row < lane_rows; ++row)
      outputs[row] = static_cast<int>(job_.map.row_at(positions_[row]));
#pragma unroll
    for (int row = 0; row < lane_rows; ++row) {
      if (position(row) != positions_[row]) continue;
#pragma unroll
      for (int first = 0; first < width; first += span_vectors * channels) {
        float vector[channels];
#pragma unroll
        for (int c = 0; c < channels; ++c)
          vector[c] = sums[first / 2 + c / 2 * 4 + 2 * row + c % 2];
        job_.results.template store<channels>(outputs[row], first_channel + first, vector);
      }
    }
  }

  const FusedJob<Scalar>& job_;
  const FusedShape& layer_;
  unsigned stages_;
  unsigned stage_bytes_;
  WeightCopies<weight_bytes> weights_;
  Visit* visits_;  // the next to read; the list's length is stored just before the list
  Visit* end_of_visits_ = nullptr;
  int column_block_;
  int first_tile_;
  unsigned copied_;  // the address in a stage of the first vector that the lane copies
  unsigned read_;    // and of the first that it passes to ldmatrix
  unsigned positions_[lane_rows];

  // The visit whose copies are being started.
  int steps_left_ = 0;
  const char* weights_from_ = nullptr;
  const char* owed_weights_ = nullptr;
  const char* features_from_[lane_rows] = {};
  int vectors_left_[lane_rows] = {};

  // The one after it.
  MapEntry next_hit_ = 0;
  int next_offset_ = 0;
  MapEntry next_entries_[lane_rows] = {};
};

template <Arithmetic arithmetic, int width, int spans>
__global__ void __launch_bounds__(most_block_tiles* tile_threads)
    fused_kernel([[maybe_unused]] const __grid_constant__ FusedJob<ScalarFor<arithmetic>> job,
                 [[maybe_unused]] const __grid_constant__ FusedShape shape) {
#if __CUDA_ARCH__ >= 800
  extern __shared__ __align__(128) uint4 shared[];
  FusedBlock<arithmetic, width, spans>(job, shape, shared).compute();
#endif
}

template <Arithmetic arithmetic, int spans>
auto kernel_for(int width) {
  if constexpr (arithmetic != Arithmetic::float32) {
    if (width == 128) return fused_kernel<arithmetic, 128, spans>;
  }
  return width == 64 ? fused_kernel<arithmetic, 64, spans> : fused_kernel<arithmetic, 32, spans>;
}

template <Arithmetic arithmetic, class Bits>
cudaError_t launch_fused(cudaStream_t stream, const FusedShape& shape, int tiles,
                         const FusedJob<Bits>& bits) {
  FusedJob<ScalarFor<arithmetic>> job;
  std::memcpy(static_cast<void*>(&job), &bits, sizeof(job));
  const int threads = tiles * tile_threads;
  const Index blocks = ceil_div(job.map.tiles(), tiles) * shape.column_blocks * job.split.parts;
  const auto bytes =
      static_cast<std::size_t>(shape.shared_bytes(tiles, job.map.entries.z_groups.volume));
  return launch(shape.spans == 1 ? kernel_for<arithmetic, 1>(shape.width)
                                 : kernel_for<arithmetic, 2>(shape.width),
                {blocks * threads, threads, bytes, Start::early}, stream, job, shape);
}

}  // namespace

cudaError_t fused_capacity(const FusedShape& shape, int volume, int& tiles) {
  cudaFuncAttributes compiled{};
  cudaError_t status = cudaFuncGetAttributes(&compiled, fused_kernel<Arithmetic::tf32, 32, 1>);
  int most_bytes = 0;
  if (status == cudaSuccess) {
    status = device_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin, most_bytes);
  }
  tiles = compiled.ptxVersion >= 80 ? most_block_tiles : 0;
  while (tiles > 0 && shape.shared_bytes(tiles, volume) > most_bytes) tiles /= 2;
  return status;
}

cudaError_t convolve_fused(cudaStream_t stream, const FusedShape& shape, int block_tiles,
                           const FusedJob<float>& job) {
  return shape.arithmetic == Arithmetic::tf32
             ? launch_fused<Arithmetic::tf32>(stream, shape, block_tiles, job)
             : launch_fused<Arithmetic::float32>(stream, shape, block_tiles, job);
}

cudaError_t convolve_fused(cudaStream_t stream, const FusedShape& shape, int block_tiles,
                           const FusedJob<std::uint16_t>& job) {
  return shape.arithmetic == Arithmetic::float16
             ? launch_fused<Arithmetic::float16>(stream, shape, block_tiles, job)
             : launch_fused<Arithmetic::bfloat16>(stream, shape, block_tiles, job);
}

}  // namespace quintet::detail::cuda_backend
