// Convolution as one implicit matrix product. A block visits the places at which any of its outputs
// finds an input. Features and weights pass through a ring of stages in shared memory, and the sums
// stay in registers until the epilogue.
//
// Issuing instructions, more than memory or tensor cores, bounds a step. So whatever can be is
// worked out once for a block or once for a place.
#include <cstring>

#include "backends/cuda/common/launch.cuh"
#include "backends/cuda/conv/copies.cuh"
#include "backends/cuda/conv/kernels.hpp"
#include "backends/cuda/conv/tensor_cores.cuh"

namespace quintet::detail::cuda_backend {
namespace {

using namespace conv;

/// A place that a block has to visit.
struct alignas(piece_bytes) Visit {
  const Link* links;  // of its run
  Link hit;           // its bit in those
  int offset;
};

/// For a block's first warp. Returns their number. Unused before sm_80, where the kernel is empty.
[[maybe_unused]] __device__ __forceinline__ int list_visits(const TiledLinks& map, int first_tile,
                                                            int end_tile, Visit* visits) {
  const Runs& runs = map.links.runs;
  const int run_count = runs.count();
  int count = 0;
  for (int run = lane_id(); run - lane_id() < run_count; run += warp_lanes) {
    Link hits = 0;
#pragma unroll
    for (int i = 0; i < most_block_tiles; ++i) {
      if (run < run_count && first_tile + i < end_tile) hits |= map.hits_of(run, first_tile + i);
    }
    const int first_place = runs.first_place(run);
    const int own = __popc(hits);
    const int so_far = count + segmented_scan(own, 0);
    for (Visit* next = visits + so_far - own; hits != 0; hits &= hits - 1) {
      const int step = countr_zero(hits);
      *next++ = {&map.links.at(run, 0), 1U << step, runs.offset_of(first_place + step)};
    }
    count = from_lane(so_far, warp_lanes - 1);
  }
  return count;
}

template <Arithmetic arithmetic, int width, int spans>
class FusedBlock {
  using Scalar = ScalarFor<arithmetic>;
  static constexpr FusedShape shape = {arithmetic, width, spans, 0, 0};
  static constexpr int weight_bytes = shape.step_weight_pieces() * piece_bytes;
  static constexpr int span_bytes = span_pieces * piece_bytes;
  static constexpr int slices = shape.step_pieces() / slice_pieces;
  static constexpr int channels = piece_channels<Scalar>;
  static constexpr int lane_rows = 2;
  static constexpr int row_distance = 8;  // between a lane's rows
  static constexpr int warp_rows = lane_rows * row_distance;

 public:
  __device__ __forceinline__ FusedBlock(const FusedJob<Scalar>& job, const FusedShape& layer,
                                        uint4* shared)
      : job_(job),
        layer_(layer),
        stages_(shared_address(shared)),
        stage_bytes_(stage_pieces() * piece_bytes),
        weights_(stages_ + fused_stages * stage_bytes_),
        visits_(reinterpret_cast<Visit*>(shared) + fused_stages * (stage_pieces() + 1) + 1),
        // The blocks of one set of rows run together, so that they find them in the cache.
        column_block_(static_cast<int>(blockIdx.x % layer.column_blocks)),
        first_tile_(static_cast<int>(blockIdx.x / layer.column_blocks) * block_tiles()),
        copied_(feature_place(lane_id() / span_pieces, lane_id() % span_pieces)),
        read_(feature_place(lane_id() % warp_rows, lane_id() / warp_rows)) {
#pragma unroll
    for (int row = 0; row < lane_rows; ++row) {
      // A row past the end repeats the last, and is not stored.
      positions_[row] = min(position(row), static_cast<unsigned>(job.map.links.rows - 1));
    }
  }

  __device__ __forceinline__ void run() {
    const int steps = find_visits() * layer_.steps_per_place;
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
    store(sums);
  }

 private:
  static __device__ __forceinline__ int block_tiles() {
    return static_cast<int>(blockDim.x / tile_threads);
  }

  static __device__ __forceinline__ int stage_pieces() {
    return FusedShape{arithmetic, width, spans, 0, 0}.stage_pieces(block_tiles());
  }

  __device__ __forceinline__ unsigned position(int row) const {
    return first_tile_ * tile_rows + threadIdx.x / warp_lanes * warp_rows + row * row_distance +
           lane_id() / span_pieces;
  }

  /// In a stage, for a piece of the first span of one of the warp's rows. Pieces swap places, so
  /// that those of 8 rows fall in different banks.
  static __device__ __forceinline__ unsigned feature_place(int row, int piece) {
    return weight_bytes + (threadIdx.x / warp_lanes * spans * warp_rows + row) * span_bytes +
           (piece ^ row / 2 % span_pieces) * piece_bytes;
  }

  __device__ __forceinline__ unsigned start_of(int stage) const {
    return stages_ + stage * stage_bytes_;
  }

  /// Returns their number.
  __device__ __forceinline__ int find_visits() {
    const TiledLinks& map = job_.map;
    // Each link is asked for only a step before it is needed, which is too late to go to memory.
    if (lane_id() < map.links.runs.count()) {
      asm volatile("prefetch.global.L2 [%0];" ::"l"(&map.links.at(lane_id(), positions_[0])));
    }
    int& count = visits_[-1].offset;
    if (threadIdx.x < warp_lanes) {
      const auto end_tile = static_cast<int>(min(Index{first_tile_} + block_tiles(), map.tiles()));
      const int found = list_visits(map, first_tile_, end_tile, visits_);
      if (threadIdx.x == 0) count = found;
    }
    __syncthreads();
    end_of_visits_ = visits_ + count;
    look_ahead();
    return count;
  }

  __device__ __forceinline__ void look_ahead() {
    if (visits_ == end_of_visits_) return;
    const Visit visit = *visits_++;
    next_hit_ = visit.hit;
    next_offset_ = visit.offset;
#pragma unroll
    for (int row = 0; row < lane_rows; ++row)
      next_links_[row] = __ldg(visit.links + positions_[row]);
  }

  __device__ __forceinline__ void begin_visit() {
    const int piece = lane_id() % span_pieces;
#pragma unroll
    for (int row = 0; row < lane_rows; ++row) {
      const Link link = next_links_[row];
      const unsigned input = (link >> longest_run) + __popc(link & (next_hit_ - 1));
      features_from_[row] = reinterpret_cast<const char*>(job_.input.row(input) + piece * channels);
      pieces_left_[row] = (link & next_hit_) != 0 ? job_.input.pieces - piece : 0;
    }
    steps_left_ = layer_.steps_per_place;
    const int first_step = (next_offset_ * layer_.column_blocks + column_block_) * steps_left_;
    weights_from_ = static_cast<const char*>(job_.weights) + Index{first_step} * weight_bytes;
    look_ahead();
  }

  /// Starts to copy the features of the first step that has none yet, if there is one. A stage's
  /// features are free once they are in registers, but its weights only a step later, so those that
  /// start here are for the step before.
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
          copy_piece(to + (span * warp_rows + row * row_distance) * span_bytes,
                     features_from_[row] + span * span_bytes,
                     pieces_left_[row] > span * span_pieces);
        }
        features_from_[row] += spans * span_bytes;
        pieces_left_[row] -= spans * span_pieces;
      }
    }
    end_copy_group();
  }

  /// A warp reads back just the features that it copied.
  __device__ __forceinline__ auto features_in(int stage) const {
    constexpr int span_slices = span_pieces / slice_pieces;
    StepFeatures<arithmetic, slices> features;
#pragma unroll
    for (int slice = 0; slice < slices; ++slice) {
      const unsigned place = read_ ^ slice % span_slices * slice_pieces * piece_bytes;
      features.set(slice, load_matrices(start_of(stage) + place +
                                        slice / span_slices * warp_rows * span_bytes));
    }
    return features;
  }

  __device__ __forceinline__ void store(const float (&sums)[width / 2]) const {
    const int first_channel = column_block_ * width + lane_id() % span_pieces * channels;
    int outputs[lane_rows];
#pragma unroll
    for (int row = 0; row < lane_rows; ++row) outputs[row] = job_.map.order[positions_[row]];
#pragma unroll
    for (int row = 0; row < lane_rows; ++row) {
      if (position(row) != positions_[row]) continue;
#pragma unroll
      for (int first = 0; first < width; first += span_pieces * channels) {
        float piece[channels];
#pragma unroll
        for (int c = 0; c < channels; ++c) piece[c] = sums[first / 2 + c / 2 * 4 + 2 * row + c % 2];
        job_.results.template store<channels>(outputs[row], first_channel + first, piece);
      }
    }
  }

  const FusedJob<Scalar>& job_;
  const FusedShape& layer_;
  unsigned stages_;
  unsigned stage_bytes_;
  WeightCopies<weight_bytes> weights_;
  Visit* visits_;  // that have not been looked at. Their number stands before the first.
  Visit* end_of_visits_ = nullptr;
  int column_block_;
  int first_tile_;
  unsigned copied_;  // the place in a stage of the first piece that the lane copies
  unsigned read_;    // and of the first that it names to ldmatrix
  unsigned positions_[lane_rows];

  // The visit whose copies are being started.
  int steps_left_ = 0;
  const char* weights_from_ = nullptr;
  const char* owed_weights_ = nullptr;
  const char* features_from_[lane_rows] = {};
  int pieces_left_[lane_rows] = {};

  // The one after it.
  Link next_hit_ = 0;
  int next_offset_ = 0;
  Link next_links_[lane_rows] = {};
};

template <Arithmetic arithmetic, int width, int spans>
__global__ void __launch_bounds__(most_block_tiles* tile_threads)
    fused_kernel([[maybe_unused]] const __grid_constant__ FusedJob<ScalarFor<arithmetic>> job,
                 [[maybe_unused]] const __grid_constant__ FusedShape shape) {
#if __CUDA_ARCH__ >= 800
  extern __shared__ __align__(128) uint4 shared[];
  FusedBlock<arithmetic, width, spans>(job, shape, shared).run();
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
  const Index blocks = ceil_div(job.map.tiles(), tiles) * shape.column_blocks;
  const auto bytes = static_cast<std::size_t>(shape.shared_bytes(tiles, job.map.links.runs.volume));
  return launch(shape.spans == 1 ? kernel_for<arithmetic, 1>(shape.width)
                                 : kernel_for<arithmetic, 2>(shape.width),
                {blocks * threads, threads, bytes}, stream, job, shape);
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
