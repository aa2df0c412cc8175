// Convolution as one implicit matrix product. A block visits the places at which any of its outputs
// finds an input. Features and weights pass through a ring of stages in shared memory, and the sums
// stay in registers until the epilogue.
#include <cstring>

#include "backends/cuda/common/launch.cuh"
#include "backends/cuda/conv/kernels.hpp"
#include "backends/cuda/conv/tensor_cores.cuh"

namespace quintet::detail::cuda_backend {
namespace {

using namespace conv;

/// A place that a block has to visit.
struct Visit {
  unsigned run : 10;
  unsigned step : 2;
  unsigned offset : 10;
  unsigned tiles : most_block_tiles;  // a bit for each of the block's that finds something there
};

/// Copies a piece to shared memory in the background, or zeros unless it `exists`.
__device__ __forceinline__ void copy_piece(uint4* to, const void* from, bool exists = true) {
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(shared_address(to)), "l"(from),
               "r"(exists ? piece_bytes : 0)
               : "memory");
}

/// For a block's first warp. Returns their number.
__device__ __forceinline__ int list_visits(const TiledLinks& map, Index first_tile, int tiles,
                                           Visit* visits) {
  const Runs& runs = map.links.runs;
  int count = 0;
  for (int first = 0; first < runs.volume; first += warp_lanes) {
    const int place = smaller(first + lane_id(), runs.volume - 1);
    const unsigned run = runs.run_of(place);
    const unsigned step = runs.step_of(place);
    unsigned finders = 0;
#pragma unroll
    for (int tile = 0; tile < most_block_tiles; ++tile) {
      if (tile >= tiles || first_tile + tile >= map.tiles()) continue;
      finders |= (map.hits[(first_tile + tile) * runs.count() + run] >> step & 1) << tile;
    }
    const bool is_needed = finders != 0 && first + lane_id() < runs.volume;
    const unsigned needed = lanes_where(is_needed);
    if (is_needed) {
      visits[count + __popc(needed & lanes_below())] = {
          run, step, static_cast<unsigned>(runs.offset_of(place)), finders};
    }
    count += __popc(needed);
  }
  return count;
}

template <Arithmetic arithmetic, int width, int spans>
class FusedBlock {
  using Scalar = ScalarFor<arithmetic>;
  static constexpr FusedShape shape = {arithmetic, width, spans, 0, 0};
  static constexpr int weight_pieces = shape.step_weight_pieces();
  static constexpr int channels = piece_channels<Scalar>;
  static constexpr int lane_rows = 2;
  static constexpr int lane_pieces = lane_rows * spans;
  static constexpr int row_distance = 8;  // between a lane's rows

 public:
  __device__ __forceinline__ FusedBlock(const FusedJob<Scalar>& job, const FusedShape& layer,
                                        uint4* shared)
      : job_(job),
        layer_(layer),
        stages_(shared),
        stage_pieces_(weight_pieces + static_cast<int>(blockDim.x) * lane_pieces),
        visits_(reinterpret_cast<Visit*>(shared + fused_stages * stage_pieces_) + 1),
        // The blocks of one set of rows run together, so that they find them in the cache.
        column_block_(static_cast<int>(blockIdx.x % layer.column_blocks)),
        first_tile_(Index{blockIdx.x / layer.column_blocks} * (blockDim.x / tile_threads)),
        position_(static_cast<int>(first_tile_ * tile_rows) +
                  static_cast<int>(threadIdx.x / warp_lanes) * lane_rows * row_distance +
                  lane_id() / span_pieces) {}

  __device__ __forceinline__ void run() {
    find_visits();
    load_links();
    for (int stage = 0; stage < fused_stages - 1; ++stage) fetch(stage);
    float sums[width / 2] = {};
    int stage = 0;
    int spare = fused_stages - 1;
    for (int visit = 0; visit < visit_count_; ++visit) {
      const bool is_needed = concerns_tile(visits_[visit]);
      for (int step = 0; step < layer_.steps_per_place; ++step) {
        asm volatile("cp.async.wait_group %0;" ::"n"(fused_stages - 2) : "memory");
        publish_weights();
        __syncthreads();
        if (is_needed) {
          features_in(stage).template multiply<width>(sums, weights_in(stage),
                                                      [&] { fetch(spare); });
        } else {
          fetch(spare);
        }
        spare = stage;
        stage = stage + 1 == fused_stages ? 0 : stage + 1;
      }
    }
    store(sums);
  }

 private:
  __device__ __forceinline__ void find_visits() {
    const Links& links = job_.map.links;
    // Each link is needed only a step before its features, which is too late to go to memory.
    if (lane_id() < links.runs.count() && position_ < links.rows) {
      asm volatile("prefetch.global.L1 [%0];" ::"l"(&links.at(lane_id(), position_)));
    }
    int* count = reinterpret_cast<int*>(visits_ - 1);
    if (threadIdx.x < warp_lanes) {
      const int found = list_visits(job_.map, first_tile_, blockDim.x / tile_threads, visits_);
      if (threadIdx.x == 0) *count = found;
    }
    __syncthreads();
    visit_count_ = *count;
  }

  __device__ __forceinline__ bool concerns_tile(Visit visit) const {
    // Through a shuffle, from which the compiler learns that a warp's lanes agree.
    return (visit.tiles >> from_lane(threadIdx.x / tile_threads, 0) & 1) != 0;
  }

  __device__ __forceinline__ uint4* weights_in(int stage) const {
    return stages_ + stage * stage_pieces_;
  }

  /// A lane reads back just the features that it copied, so they need no barrier.
  __device__ __forceinline__ uint4* own_piece(int stage, int span, int row) const {
    return weights_in(stage) + weight_pieces + threadIdx.x / warp_lanes * warp_lanes * lane_pieces +
           (span * lane_rows + row) * warp_lanes + lane_id();
  }

  __device__ __forceinline__ auto features_in(int stage) const {
    StepFeatures<arithmetic, spans> features;
#pragma unroll
    for (int i = 0; i < lane_pieces; ++i) {
      features.set(i / lane_rows, i % lane_rows, *own_piece(stage, i / lane_rows, i % lane_rows));
    }
    return features;
  }

  __device__ __forceinline__ void load_links() {
    if (next_visit_ >= visit_count_) return;
    next_ = visits_[next_visit_];
#pragma unroll
    for (int row = 0; row < lane_rows; ++row) {
      const int position = position_ + row * row_distance;
      links_[row] =
          position < job_.map.links.rows ? __ldg(&job_.map.links.at(next_.run, position)) : 0;
    }
  }

  /// Starts the copies of the next step that has none yet.
  __device__ __forceinline__ void fetch(int stage) {
    if (next_visit_ < visit_count_) {
      if (concerns_tile(next_)) fetch_features(stage);
      fetch_weights(stage);
      if (++next_step_ == layer_.steps_per_place) {
        next_step_ = 0;
        ++next_visit_;
        load_links();
      }
    }
    asm volatile("cp.async.commit_group;" ::: "memory");
  }

  __device__ __forceinline__ void fetch_features(int stage) const {
    const int first = next_step_ * spans * span_pieces + lane_id() % span_pieces;
#pragma unroll
    for (int row = 0; row < lane_rows; ++row) {
      const int input = linked_row(links_[row], next_.step);
      const Scalar* from = job_.input.row(larger(input, 0));
#pragma unroll
      for (int span = 0; span < spans; ++span) {
        const int piece = first + span * span_pieces;
        const bool exists = input != absent && piece < job_.input.pieces;
        copy_piece(own_piece(stage, span, row), from + (exists ? piece * channels : 0), exists);
      }
    }
  }

  __device__ __forceinline__ void fetch_weights(int stage) const {
    const int step =
        (next_.offset * layer_.column_blocks + column_block_) * layer_.steps_per_place + next_step_;
    const uint4* from = static_cast<const uint4*>(job_.weights) + Index{step} * weight_pieces;
#pragma unroll 1
    for (unsigned i = threadIdx.x; i < weight_pieces; i += blockDim.x) {
      copy_piece(weights_in(stage) + i, from + i);
    }
  }

  __device__ __forceinline__ void store(const float (&sums)[width / 2]) const {
    constexpr int group = span_pieces * channels;
#pragma unroll
    for (int row = 0; row < lane_rows; ++row) {
      const int position = position_ + row * row_distance;
      if (position >= job_.map.links.rows) continue;
      const Index output = job_.map.row_at(position);
#pragma unroll
      for (int first = 0; first < width; first += group) {
        float piece[channels];
#pragma unroll
        for (int c = 0; c < channels; ++c) piece[c] = sums[first / 2 + c / 2 * 4 + 2 * row + c % 2];
        job_.results.template store<channels>(
            output, column_block_ * width + first + lane_id() % span_pieces * channels, piece);
      }
    }
  }

  const FusedJob<Scalar>& job_;
  const FusedShape& layer_;
  uint4* stages_;
  int stage_pieces_;
  Visit* visits_;  // after their number
  int column_block_;
  Index first_tile_;
  int position_;  // of the lane's first row
  int visit_count_ = 0;
  // The step whose copies start next.
  int next_visit_ = 0;
  int next_step_ = 0;
  Visit next_ = {};
  Link links_[lane_rows] = {};
};

template <Arithmetic arithmetic, int width, int spans>
__global__ void __launch_bounds__(most_block_tiles* tile_threads)
    fused_kernel([[maybe_unused]] const __grid_constant__ FusedJob<ScalarFor<arithmetic>> job,
                 [[maybe_unused]] const __grid_constant__ FusedShape shape) {
#if __CUDA_ARCH__ >= 800
  extern __shared__ uint4 shared[];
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
