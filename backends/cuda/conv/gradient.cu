// The sums of the weights' gradient, on tensor cores. A block takes one part of a tap's pairs, and
// a square of input and output channels. It gathers a step's rows of both operands into shared
// memory, where each is the depth of one product.
//
// A tap's parts take its steps in turn. So all blocks sweep the cloud together, and the rows that
// one has read are still in the cache for the others.
#include <mma.h>

#include <cstring>

#include "backends/cuda/common/launch.cuh"
#include "backends/cuda/conv/copies.cuh"
#include "backends/cuda/conv/kernels.hpp"
#include "backends/cuda/conv/tensor_cores.cuh"

namespace quintet::detail::cuda_backend {
namespace {

using namespace conv;

template <Arithmetic arithmetic, int side>
struct GradientShape {
  using Scalar = ScalarFor<arithmetic>;
  static constexpr int channels = vector_channels<Scalar>;
  static constexpr int stages = 4;
  static constexpr int warps_across = side == 128 ? 4 : 2;
  static constexpr int threads = 2 * warps_across * warp_lanes;
  static constexpr int step_pairs = side * sizeof(Scalar) == 64 ? 64 : 32;
  static constexpr int pitch = side + 8;  // which spreads a column over the banks
  static constexpr int operand_size = step_pairs * pitch;
  static constexpr int shared_bytes = stages * 2 * operand_size * sizeof(Scalar);
};

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 800

template <Arithmetic arithmetic, int side>
class GradientBlock {
  using Shape = GradientShape<arithmetic, side>;
  using Scalar = typename Shape::Scalar;
  static constexpr bool is_float = sizeof(Scalar) == 4;
  static constexpr int edge = gradient_channel_multiple;  // of a fragment of sums
  static constexpr int depth = is_float ? 8 : 16;
  static constexpr int down = side / 2 / edge;  // a warp's fragments
  static constexpr int across = side / Shape::warps_across / edge;
  static constexpr int row_vectors = side / Shape::channels;
  static constexpr int rows_at_once = Shape::threads / row_vectors;
  static constexpr int thread_rows = Shape::step_pairs / rows_at_once;

  using Factor = std::conditional_t<is_float, nvcuda::wmma::precision::tf32, Scalar>;
  template <class Use, class Layout>
  using Fragment = nvcuda::wmma::fragment<Use, edge, edge, depth, Factor, Layout>;
  using Left = Fragment<nvcuda::wmma::matrix_a, nvcuda::wmma::col_major>;
  using Right = Fragment<nvcuda::wmma::matrix_b, nvcuda::wmma::row_major>;
  using Sums = nvcuda::wmma::fragment<nvcuda::wmma::accumulator, edge, edge, depth, float>;

 public:
  __device__ __forceinline__ GradientBlock(const WeightSums<Scalar>& job, Scalar* shared)
      : job_(job), shared_(shared) {
    const int blocks_across = (job.outputs + side - 1) / side;
    const int squares = (job.inputs + side - 1) / side * blocks_across;
    const auto square = static_cast<int>(blockIdx.x % squares);
    part_ = static_cast<int>(blockIdx.x / squares);
    first_input_ = square / blocks_across * side;
    first_output_ = square % blocks_across * side;
    const auto warp = static_cast<int>(threadIdx.x / warp_lanes);
    warp_input_ = warp / Shape::warps_across * down * edge;
    warp_output_ = warp % Shape::warps_across * across * edge;

    const TapParts parts = job.parts.around(part_);
    const Index* starts = job.parts.list.starts + parts.tap;
    pairs_ = job.parts.list.pairs + starts[0];
    count_ = static_cast<int>(starts[1] - starts[0]);
    next_pair_ = (part_ - parts.first) * Shape::step_pairs;
    stride_ = part_ < parts.first + parts.count ? parts.count * Shape::step_pairs : 0;
  }

  __device__ __forceinline__ void compute() {
    if (stride_ == 0) return;
    const int steps = (count_ - next_pair_ + stride_ - 1) / stride_;
    look_ahead();
    for (int stage = 0; stage < Shape::stages - 1; ++stage) fetch(stage);
    Sums sums[down][across];
    for_each_fragment([&](int i, int j) { nvcuda::wmma::fill_fragment(sums[i][j], 0.0F); });
#pragma unroll 1
    for (int step = 0; step < steps; ++step) {
      wait_for_copy_groups<Shape::stages - 2>();
      __syncthreads();
      fetch((step + Shape::stages - 1) % Shape::stages);
      if constexpr (arithmetic == Arithmetic::float32) {
        // Tensor cores round their sums towards zero, which would build up over many steps.
        Sums fresh[down][across];
        for_each_fragment([&](int i, int j) { nvcuda::wmma::fill_fragment(fresh[i][j], 0.0F); });
        multiply(step % Shape::stages, fresh);
        for_each_fragment([&](int i, int j) {
#pragma unroll
          for (int k = 0; k < Sums::num_elements; ++k) sums[i][j].x[k] += fresh[i][j].x[k];
        });
      } else {
        multiply(step % Shape::stages, sums);
      }
    }
    wait_for_copy_groups<0>();
    float* corner = job_.sums_of(part_) + Index{first_input_ + warp_input_} * job_.outputs +
                    first_output_ + warp_output_;
    for_each_fragment([&](int i, int j) {
      nvcuda::wmma::store_matrix_sync(corner + (Index{i} * job_.outputs + j) * edge, sums[i][j],
                                      job_.outputs, nvcuda::wmma::mem_row_major);
    });
  }

 private:
  /// Those of the warp that lie within the channels.
  template <class Use>
  __device__ __forceinline__ void for_each_fragment(const Use& use) const {
#pragma unroll
    for (int i = 0; i < down; ++i) {
#pragma unroll
      for (int j = 0; j < across; ++j) {
        if (first_input_ + warp_input_ + i * edge < job_.inputs &&
            first_output_ + warp_output_ + j * edge < job_.outputs) {
          use(i, j);
        }
      }
    }
  }

  __device__ __forceinline__ void look_ahead() {
#pragma unroll
    for (int i = 0; i < thread_rows; ++i) {
      const int at = next_pair_ + i * rows_at_once + static_cast<int>(threadIdx.x) / row_vectors;
      ahead_[i] = at < count_ ? pairs_[at] : Pair{absent, absent};
    }
    next_pair_ = min(next_pair_, count_) + stride_;
  }

  /// Starts the copies of the next step. What lies past the pairs or the channels becomes zero.
  __device__ __forceinline__ void fetch(int stage) {
    const auto vector = static_cast<int>(threadIdx.x % row_vectors);
    const auto copy = [&](int operand, int i, const FeatureRows<Scalar>& rows, int row, int first) {
      const int own = i * rows_at_once + static_cast<int>(threadIdx.x) / row_vectors;
      const Scalar* to = start_of(stage, operand) + own * Shape::pitch + vector * Shape::channels;
      copy_vector(shared_address(to), rows.row(row) + first + vector * Shape::channels,
                  row != absent && first / Shape::channels + vector < rows.vectors);
    };
#pragma unroll
    for (int i = 0; i < thread_rows; ++i) {
      copy(0, i, job_.input, ahead_[i].input, first_input_);
      copy(1, i, job_.gradient, ahead_[i].output, first_output_);
    }
    end_copy_group();
    look_ahead();
  }

  __device__ __forceinline__ const Scalar* start_of(int stage, int operand) const {
    return shared_ + (2 * stage + operand) * Shape::operand_size;
  }

  /// A float is rounded to TF32, and `rest` gets what that leaves out.
  template <class Any>
  static __device__ __forceinline__ void load(const Scalar* from, Any& leading, Any& rest) {
    nvcuda::wmma::load_matrix_sync(leading, from, Shape::pitch);
    if constexpr (is_float) {
#pragma unroll
      for (int k = 0; k < Any::num_elements; ++k) {
        const float x = leading.x[k];
        leading.x[k] = leading_part(x);
        rest.x[k] = x - leading.x[k];
      }
    }
  }

  __device__ __forceinline__ void multiply(int stage, Sums (&sums)[down][across]) const {
#pragma unroll
    for (int first = 0; first < Shape::step_pairs; first += depth) {
      Left left[down];
      Left left_rest[down];
      Right right[across];
      Right right_rest[across];
#pragma unroll
      for (int i = 0; i < down; ++i) {
        load(start_of(stage, 0) + first * Shape::pitch + warp_input_ + i * edge, left[i],
             left_rest[i]);
      }
#pragma unroll
      for (int j = 0; j < across; ++j) {
        load(start_of(stage, 1) + first * Shape::pitch + warp_output_ + j * edge, right[j],
             right_rest[j]);
      }
      for_each_fragment([&](int i, int j) {
        if constexpr (arithmetic == Arithmetic::float32) {
          nvcuda::wmma::mma_sync(sums[i][j], left_rest[i], right[j], sums[i][j]);
          nvcuda::wmma::mma_sync(sums[i][j], left[i], right_rest[j], sums[i][j]);
        }
        nvcuda::wmma::mma_sync(sums[i][j], left[i], right[j], sums[i][j]);
      });
    }
  }

  const WeightSums<Scalar>& job_;
  Scalar* shared_;
  int part_;
  int first_input_;
  int first_output_;
  int warp_input_;  // from those two
  int warp_output_;
  const Pair* pairs_;  // of the tap
  int count_;
  int next_pair_;
  int stride_;  // 0 for an unused part
  Pair ahead_[thread_rows] = {};
};

#endif

template <Arithmetic arithmetic, int side>
__global__ void __launch_bounds__((GradientShape<arithmetic, side>::threads), 2) gradient_kernel(
    [[maybe_unused]] const __grid_constant__ WeightSums<ScalarFor<arithmetic>> job) {
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 800
  extern __shared__ __align__(128) uint4 shared[];
  GradientBlock<arithmetic, side>(job, reinterpret_cast<ScalarFor<arithmetic>*>(shared)).compute();
#endif
}

template <Arithmetic arithmetic, class Bits>
cudaError_t launch_gradient(cudaStream_t stream, const WeightSums<Bits>& bits) {
  WeightSums<ScalarFor<arithmetic>> job;
  std::memcpy(static_cast<void*>(&job), &bits, sizeof(job));
  const auto launch_with = [&]<int side>(std::integral_constant<int, side> /*side*/) {
    using Shape = GradientShape<arithmetic, side>;
    const Index blocks = job.part_count * ceil_div(job.inputs, side) * ceil_div(job.outputs, side);
    return launch(gradient_kernel<arithmetic, side>,
                  {blocks * Shape::threads, Shape::threads, Shape::shared_bytes}, stream, job);
  };
  const int side = gradient_block_side(sizeof(Bits), job.inputs, job.outputs);
  if constexpr (sizeof(Bits) == 2) {
    if (side == 128) return launch_with(std::integral_constant<int, 128>());
  }
  if (side == 64) return launch_with(std::integral_constant<int, 64>());
  return launch_with(std::integral_constant<int, 32>());
}

}  // namespace

cudaError_t sum_weight_gradient(cudaStream_t stream, Arithmetic arithmetic,
                                const WeightSums<float>& job) {
  return arithmetic == Arithmetic::tf32 ? launch_gradient<Arithmetic::tf32>(stream, job)
                                        : launch_gradient<Arithmetic::float32>(stream, job);
}

cudaError_t sum_weight_gradient(cudaStream_t stream, Arithmetic arithmetic,
                                const WeightSums<std::uint16_t>& job) {
  return arithmetic == Arithmetic::float16 ? launch_gradient<Arithmetic::float16>(stream, job)
                                           : launch_gradient<Arithmetic::bfloat16>(stream, job);
}

}  // namespace quintet::detail::cuda_backend
