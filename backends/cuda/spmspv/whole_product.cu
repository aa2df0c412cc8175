// A product in one launch, for one so small that launches would be most of its time, or for an x
// whose size only the device knows. Grid barriers separate the phases, and each block collects one
// range of rows.
#include "backends/cuda/common/grid_barrier.cuh"
#include "backends/cuda/common/launch.cuh"
#include "backends/cuda/common/processors.hpp"
#include "backends/cuda/spmspv/pull.cuh"
#include "backends/cuda/spmspv/single_block.cuh"
#include "cuda_types.hpp"

namespace quintet::detail::cuda_backend {
namespace whole {

constexpr int threads = BlockScan::threads;
constexpr int warps = threads / warp_lanes;
constexpr int most_words = spmspv::small_product_chunks * spmspv::chunk_words;
constexpr int words_a_thread = most_words / threads;
static_assert(threads % push_segment == 0 && most_words % threads == 0);

/// The rows that have a sum, among those of some words.
class RowBits {
 public:
  /// Takes `count` words and leaves them clear. Returns how many rows they have.
  __device__ __forceinline__ int take(std::uint32_t* bits, int count) {
    const int first = static_cast<int>(threadIdx.x) * words_a_thread;
    std::uint32_t words[words_a_thread];
    int starts[words_a_thread];
#pragma unroll
    for (int i = 0; i < words_a_thread; ++i) words[i] = first + i < count ? bits[first + i] : 0;
#pragma unroll
    for (int i = 0; i < words_a_thread; ++i) starts[i] = __popc(words[i]);
    const int total = scan_.to_starts(starts);
#pragma unroll
    for (int i = 0; i < words_a_thread; ++i) {
      words_[first + i] = words[i];
      ends_[first + i] = starts[i] + __popc(words[i]);
      if (words[i] != 0) bits[first + i] = 0;
    }
    __syncthreads();
    return total;
  }

  /// The `n`th of those rows, counted from the first of the `count` words.
  __device__ __forceinline__ int row(int n, int count) const {
    int word = 0;
    for (int step = 1 << bits_for(count) >> 1; step > 0; step /= 2) {
      if (ends_[word + step - 1] <= n) word += step;
    }
    return word * word_bits + nth_one(words_[word], n - ends_[word] + __popc(words_[word]));
  }

 private:
  BlockScan scan_;
  std::uint32_t words_[most_words];
  int ends_[most_words];
};

template <class Scalar>
struct BlockMemory {
  static constexpr int pull_depth = sizeof(Scalar) > sizeof(double) ? 2 : 4;

  union {
    SingleBlockProduct single_block;
    PullBatch<Scalar, pull_depth> batches[warps];
    RowBits rows;
  };
  Index parts[2][warps];
};

/// Can count the rows that get their first term. That tells y's size before they are collected, and
/// the host's next launch then hides the rest of this one.
struct CountingAtomics : Atomics {
  bool counts;
  unsigned& rows;

  __device__ __forceinline__ void set_bits(std::uint32_t& word, std::uint32_t bit) const {
    if (!counts) return Atomics::set_bits(word, bit);
    rows += (atomicOr(&word, bit) & bit) == 0 ? 1 : 0;
  }
};

/// Two numbers, summed.
struct Pair {
  Index first;
  Index second;
};

template <class Scalar, class Ordinal, class Offset>
class Product {
  using Layout = MatrixLayout<Scalar, Ordinal, Offset>;

 public:
  __device__ Product(const Job<Scalar, Ordinal>& job, ProductStatus* status,
                     const WholeProductSpace& space, BlockMemory<Scalar>& memory)
      : job_(job), status_(status), space_(space), memory_(memory), barrier_(space.counters) {}

  __device__ __forceinline__ void run(const Layout& A) {
    collect(A.is_by_rows ? pull(A) : push(A));
  }

 private:
  /// Neighbouring numbers are on different multiprocessors.
  static __device__ __forceinline__ Index warp() {
    return threadIdx.x / warp_lanes * gridDim.x + blockIdx.x;
  }
  static __device__ __forceinline__ Index all_warps() { return Index{gridDim.x} * warps; }

  /// Of the numbers that each warp's first lane brings.
  __device__ __forceinline__ Pair sum_over_block(const Pair& own) {
    if (lane_id() == 0) {
      memory_.parts[0][threadIdx.x / warp_lanes] = own.first;
      memory_.parts[1][threadIdx.x / warp_lanes] = own.second;
    }
    __syncthreads();
    const Pair parts = {memory_.parts[0][lane_id()], memory_.parts[1][lane_id()]};
    __syncthreads();
    if (lanes_where(parts.first != 0 || parts.second != 0) == 0) return {};
    return {group_sum(parts.first, warp_lanes), group_sum(parts.second, warp_lanes)};
  }

  /// The same over all blocks, which is a grid barrier.
  __device__ __forceinline__ Pair sum_over_grid(const Pair& own) {
    const Pair block = sum_over_block(own);
    if (threadIdx.x < warp_lanes) {
      const Index sum = barrier_.arrive_and_sum(lane_id() == 0 ? block.first : block.second);
      if (lane_id() < 2) memory_.parts[lane_id()][0] = sum;
    }
    __syncthreads();
    const Pair all = {memory_.parts[0][0], memory_.parts[1][0]};
    __syncthreads();
    return all;
  }

  // These two return whether x is out of order.

  __device__ __forceinline__ bool push(const Layout& A) {
    const int columns = columns_for_a_warp(A.csr.pattern, job_.x.size, all_warps());
    constexpr Index unsorted_mark = Index{1} << 38;  // above any count of segments
    unsigned rows = 0;
    const CountingAtomics atomics = {{}, space_.is_awaited, rows};
    int is_unsorted = 0;
    Index segments = 0;
    for (Index first = warp() * columns; first < job_.x.size; first += all_warps() * columns) {
      segments += push_columns(atomics, A, job_, first, columns, status_->segments, is_unsorted);
    }
    if (lanes_where(is_unsorted != 0) != 0) segments = unsorted_mark;
    Pair all = sum_over_grid({segments, warp_sum(rows)});
    if (all.first >= unsorted_mark) return true;
    if (all.first > 0) {
      push_segments(atomics, A, job_, all.first);
      all = sum_over_grid({0, warp_sum(rows)});
    }
    has_told_size_ = space_.is_awaited;
    if (has_told_size_ && global_thread() == 0) *job_.y_size = job_.outcome(all.second);
    return false;
  }

  __device__ __forceinline__ bool pull(const Layout& A) {
    const auto& x = job_.x;
    const Index stride = all_warps() * warp_lanes;
    for (Index i = global_thread(); i < spmspv::vector_tiles_for(x.length); i += stride) {
      x.tiles[i] = {};
    }
    barrier_.wait_for_all();
    bool is_in_order = true;
    for (Index i = global_thread(); i < x.size && is_in_order; i += stride) {
      is_in_order = x.is_in_order(i);
      if (is_in_order) x.tile(i);
    }
    if (sum_over_grid({0, lanes_where(!is_in_order)}).second != 0) return true;
    for (Index number = warp(); number < A.pull_count(); number += all_warps()) {
      pull_word<false, false>(A, job_, number, memory_.batches[threadIdx.x / warp_lanes], false,
                              false);
    }
    barrier_.wait_for_all();
    return false;
  }

  /// Tells the other blocks this one's rows. Returns those of the blocks before it, and of all. The
  /// last block to learn them clears what they all share.
  __device__ __forceinline__ Pair exchange_counts(Index count) {
    volatile Index* counts = space_.counts;
    if (threadIdx.x == 0) counts[blockIdx.x] = count + 1;
    Pair own = {};
    if (threadIdx.x - lane_id() < gridDim.x) {
      Index other = threadIdx.x < gridDim.x ? 0 : 1;
      while (other == 0) other = counts[threadIdx.x];
      own = {group_sum(threadIdx.x < blockIdx.x ? other - 1 : 0, warp_lanes),
             group_sum(other - 1, warp_lanes)};
    }
    const Pair sums = sum_over_block(own);
    if (threadIdx.x >= threads - warp_lanes &&
        lanes_where(lane_id() == 0 && atomicAdd(&status_->counted_blocks, 1) == gridDim.x - 1) !=
            0) {
      for (unsigned block = lane_id(); block < gridDim.x; block += warp_lanes) counts[block] = 0;
      if (lane_id() == 0) {
        *status_ = {};
        *space_.counters = {};
      }
    }
    return sums;
  }

  /// A thread's loads of `depth` rows' sums are in flight together.
  __device__ __forceinline__ void move(Index first_word, int words, int count, Index start,
                                       bool writes) {
    constexpr int depth = 4;
    const auto& sums = job_.sums;
    for (auto first = static_cast<int>(threadIdx.x); first < count; first += depth * threads) {
      Ordinal rows[depth] = {};
      Scalar taken[depth] = {};
#pragma unroll
      for (int i = 0; i < depth; ++i) {
        if (first + i * threads >= count) break;
        rows[i] = static_cast<Ordinal>(first_word * word_bits +
                                       memory_.rows.row(first + i * threads, words));
        taken[i] = sums.values[rows[i]];
      }
#pragma unroll
      for (int i = 0; i < depth; ++i) {
        if (first + i * threads >= count) break;
        sums.values[rows[i]] = sums.semiring.template zero<Scalar>();
        if (writes) job_.write(start + first + i * threads, rows[i], taken[i]);
      }
    }
  }

  __device__ __forceinline__ void collect(bool is_unsorted) {
    const auto words = job_.sums.chunks * spmspv::chunk_words;
    const Index share = ceil_div(words, gridDim.x);
    Index first = min(blockIdx.x * share, words);
    const Index end = min(first + share, words);
    const auto round = [&] { return static_cast<int>(min<Index>(end - first, most_words)); };
    if (job_.sums.defers_bits) {
      constexpr int run = 8;  // words
      for (Index word = first + threadIdx.x / warp_lanes * run; word < end; word += warps * run) {
        find_bits(job_, word, static_cast<int>(min<Index>(end - word, run)));
      }
      __syncthreads();
    }
    int taken = memory_.rows.take(job_.sums.bits + first, round());
    Index later = 0;
    if (share > most_words) {
      for (Index i = first + most_words + threadIdx.x; i < end; i += threads) {
        later += __popc(job_.sums.bits[i]);
      }
      later = sum_over_block({group_sum(later, warp_lanes), 0}).first;
    }
    auto [position, count] = exchange_counts(taken + later);
    const Index size = job_.outcome(count, is_unsorted);
    if (global_thread() == 0 && !has_told_size_) *job_.y_size = size;
    for (;;) {
      move(first, round(), taken, position, size >= 0);
      first += most_words;
      if (first >= end) return;
      position += taken;
      __syncthreads();
      taken = memory_.rows.take(job_.sums.bits + first, round());
    }
  }

  const Job<Scalar, Ordinal>& job_;
  ProductStatus* status_;
  const WholeProductSpace& space_;
  BlockMemory<Scalar>& memory_;
  GridBarrier barrier_;
  bool has_told_size_ = false;
};

template <class Scalar, class Ordinal, class Offset>
__global__ void __launch_bounds__(threads)
    product_kernel(const __grid_constant__ spmspv::LayoutPair<Scalar, Ordinal, Offset> layouts,
                   Job<Scalar, Ordinal> job, ProductStatus* status, const WholeProductSpace space) {
  __shared__ alignas(16) unsigned char bytes[sizeof(BlockMemory<Scalar>)];
  auto& memory = *reinterpret_cast<BlockMemory<Scalar>*>(bytes);
  const Index outcome = job.outcome(0);
  job.x.size = outcome < 0 ? 0 : job.x.current().size;
  job.x.device_size = nullptr;
  job.x.has_every_index = false;
  if (job.x.size == 0) {
    if (global_thread() == 0) *job.y_size = outcome;
    return;
  }
  Index crossover = layouts.crossover.spread;
  if (layouts.crossover.needs_sample(job.x.size)) {
    // Every block takes the same sample, and so the same layout.
    using spmspv::Crossover;
    static_assert(threads >= Crossover::samples);
    const bool is_in_run =
        threadIdx.x < Crossover::samples && Crossover::is_in_run(job.x, threadIdx.x);
    crossover = layouts.crossover.for_sample(job.x, __syncthreads_count(is_in_run));
  }
  const auto& A = job.x.size < crossover ? layouts.sparse : layouts.dense;
  if (!A.is_by_rows && memory.single_block.run(A.csr, job)) return;
  const double products = spmspv::likely_products(job.x, A.csr.pattern.entries);
  job.sums.defers_bits = !A.is_by_rows && !space.is_awaited && job.sums.can_defer_bits() &&
                         spmspv::repays_deferring(products, job.y.length);
  Product<Scalar, Ordinal, Offset>(job, status, space, memory).run(A);
}

}  // namespace whole

template <class Scalar, class Ordinal, class Offset>
cudaError_t whole_product(cudaStream_t stream,
                          const spmspv::LayoutPair<Scalar, Ordinal, Offset>& layouts,
                          const Job<Scalar, Ordinal>& job, ProductStatus* status,
                          const WholeProductSpace& space) {
  int processors = 0;
  if (const cudaError_t error = stream_processors(stream, processors)) return error;
  const Index blocks = min<Index>(space.blocks, processors);
  const Grid grid = {blocks * whole::threads, whole::threads, 0, Start::together};
  return launch(whole::product_kernel<Scalar, Ordinal, Offset>, grid, stream, layouts, job, status,
                space);
}

#define QUINTET_INSTANTIATE(Scalar, Ordinal, Offset)                    \
  template cudaError_t whole_product(                                   \
      cudaStream_t, const spmspv::LayoutPair<Scalar, Ordinal, Offset>&, \
      const Job<Scalar, Ordinal>&, ProductStatus*, const WholeProductSpace&);
QUINTET_FOR_SCALAR_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::cuda_backend
