// Push: column-driven SpMSpV with atomics. A warp takes a few entries of x and shares their
// columns' entries among its lanes. Long columns are listed in segments, which a second phase
// pushes.
//
// The phases are two launches, or for a small product one launch that collects y too.
#include <cub/block/block_scan.cuh>

#include "backends/cuda/common/grid_barrier.cuh"
#include "backends/cuda/common/launch.cuh"
#include "backends/cuda/common/processors.hpp"
#include "backends/cuda/common/ranges.cuh"
#include "backends/cuda/spmspv/kernels.hpp"
#include "cuda_types.hpp"

namespace quintet::detail::cuda_backend {
namespace {

using spmspv::chunk_words;
using spmspv::Job;
using spmspv::MatrixLayout;

/// Enough columns to fill a warp's lanes once, and more only when there are no warps to spare.
template <class Ordinal, class Offset>
int columns_for_a_warp(const CsrPattern<Ordinal, Offset>& columns, Index x_size, Index warps) {
  const Index filling = warp_lanes * columns.rows / max(columns.entries, Index{1});
  return static_cast<int>(min(max(filling, ceil_div(x_size, warps)), Index{warp_lanes}));
}

template <class Updates, class Scalar, class Ordinal, class Offset>
__device__ __forceinline__ void push_entry(const Updates& atomics,
                                           const MatrixLayout<Scalar, Ordinal, Offset>& A,
                                           const Job<Scalar, Ordinal>& job, Index entry, Scalar x) {
  job.sums.add(atomics, A.csr.pattern.columns[entry],
               job.sums.semiring.multiply(A.csr.values[entry], x));
}

/// For a whole warp, which takes `count` entries of x from `first_position`. Returns how many
/// segments it has added to those `listed`. If x is unsorted they must not be pushed, since
/// repeated columns may have had no room in the list.
template <class Updates, class Scalar, class Ordinal, class Offset>
__device__ __forceinline__ int push_columns(const Updates& atomics,
                                            const MatrixLayout<Scalar, Ordinal, Offset>& A,
                                            const Job<Scalar, Ordinal>& job, Index first_position,
                                            int count, Index& listed, int& is_unsorted) {
  const Index position = first_position + lane_id();
  Offset first = 0;
  Offset length = 0;
  Scalar x(0);
  if (lane_id() < count && position < job.x.size) {
    x = job.x.values[position];
    if (job.x.is_in_order(position)) {
      const Offset* column = A.csr.pattern.offsets + job.x.indices[position];
      first = column[0];
      length = column[1] - first;
    } else {
      is_unsorted = 1;
    }
  }
  const int segments = list_segments(static_cast<Ordinal>(position), first, length, A.segments,
                                     A.segment_count, listed);
  for_each_in_ranges(length > push_segment ? 0 : static_cast<int>(length),
                     [&](int owner, int i, bool exists) {
                       const Index entry = Index{from_lane(first, owner)} + i;
                       const Scalar factor = from_lane(x, owner);
                       if (exists) push_entry(atomics, A, job, entry, factor);
                     });
  return segments;
}

/// For the whole grid, with a thread for each entry. The block size is a multiple of push_segment.
template <class Updates, class Scalar, class Ordinal, class Offset>
__device__ __forceinline__ void push_segments(const Updates& atomics,
                                              const MatrixLayout<Scalar, Ordinal, Offset>& A,
                                              const Job<Scalar, Ordinal>& job, Index count) {
  const auto position = static_cast<int>(threadIdx.x % push_segment);
  const Index stride = Index{gridDim.x} * (blockDim.x / push_segment);
  for (Index i = threadIdx.x / push_segment * gridDim.x + blockIdx.x; i < count; i += stride) {
    const RowSegment<Ordinal> segment = A.segments[i];
    if (position < segment.length)
      push_entry(atomics, A, job, segment.first + position, job.x.values[segment.owner]);
  }
}

constexpr int push_threads = 256;
/// About as many as a large GPU runs at once.
constexpr Index resident_warps = 8192;

template <class Scalar, class Ordinal, class Offset>
__global__ void __launch_bounds__(push_threads)
    push_kernel(const MatrixLayout<Scalar, Ordinal, Offset> A, const Job<Scalar, Ordinal> job,
                ProductStatus* status, int columns_a_warp) {
  push_columns(Atomics(), A, job, global_thread() / warp_lanes * columns_a_warp, columns_a_warp,
               status->segments, status->is_unsorted);
}

template <class Scalar, class Ordinal, class Offset>
__global__ void __launch_bounds__(push_segment)
    push_segments_kernel(const MatrixLayout<Scalar, Ordinal, Offset> A,
                         const Job<Scalar, Ordinal> job, const ProductStatus* status) {
  push_segments(Atomics(), A, job, status->is_unsorted != 0 ? 0 : status->segments);
}

// A push and the collecting of y in one launch, for a product so small that launches would be most
// of its time. Grid barriers separate the phases, and each block collects one range of rows.

constexpr int small_threads = 1024;
constexpr int small_warps = small_threads / warp_lanes;
constexpr int most_words = spmspv::small_product_chunks * chunk_words;
constexpr int words_a_thread = most_words / small_threads;
static_assert(small_threads % push_segment == 0 && most_words % small_threads == 0);

/// The rows of a block's range that have a sum.
class RowBlockBits {
 public:
  /// Takes `count` words and leaves them clear. Returns how many rows they have.
  __device__ __forceinline__ int take(std::uint32_t* bits, int count) {
    const int first = static_cast<int>(threadIdx.x) * words_a_thread;
    std::uint32_t words[words_a_thread];
    int ends[words_a_thread];
#pragma unroll
    for (int i = 0; i < words_a_thread; ++i) words[i] = first + i < count ? bits[first + i] : 0;
#pragma unroll
    for (int i = 0; i < words_a_thread; ++i) ends[i] = __popc(words[i]);
    int total = 0;
    Scan(scan_).InclusiveSum(ends, ends, total);
#pragma unroll
    for (int i = 0; i < words_a_thread; ++i) {
      words_[first + i] = words[i];
      ends_[first + i] = ends[i];
      if (words[i] != 0) bits[first + i] = 0;
    }
    return total;
  }

  /// The `n`th of those rows, counted within the range. It needs a __syncthreads after `take`.
  __device__ __forceinline__ int row(int n) const {
    int word = 0;
#pragma unroll
    for (int step = most_words / 2; step > 0; step /= 2) {
      if (ends_[word + step - 1] <= n) word += step;
    }
    return word * word_bits + nth_one(words_[word], n - ends_[word] + __popc(words_[word]));
  }

 private:
  using Scan = cub::BlockScan<int, small_threads, cub::BLOCK_SCAN_WARP_SCANS>;

  Scan::TempStorage scan_;
  std::uint32_t words_[most_words];
  int ends_[most_words];
};

/// What a push counts. Where x is out of order, the count of segments may wrap.
enum PushCount { rows_found, segments_listed, unsorted_seen };
using PushCounts = unsigned[barrier_sums];

/// Counts the rows that get their first term. That tells y's size one barrier sooner than counting
/// bits would, and the host's next launch then hides the rest of this one.
struct CountingAtomics : Atomics {
  unsigned* rows;

  __device__ __forceinline__ void set_bits(std::uint32_t& word, std::uint32_t bit) const {
    if ((atomicOr(&word, bit) & bit) == 0) atomicAdd(rows, 1);
  }
};

/// Adds up the block's counts with those of all others.
__device__ __forceinline__ void add_up(GridBarrier& barrier, const PushCounts& own,
                                       PushCounts& all) {
  __syncthreads();
  if (threadIdx.x < warp_lanes) {
    const bool has_total = lane_id() < barrier_sums;
    const Index sum = barrier.arrive_and_sum(has_total ? own[lane_id()] : 0);
    if (has_total) all[lane_id()] = static_cast<unsigned>(sum);
  }
  __syncthreads();
}

/// Returns y's size, or `unsorted`.
template <class Scalar, class Ordinal, class Offset>
__device__ __forceinline__ Index push_all(const MatrixLayout<Scalar, Ordinal, Offset>& A,
                                          const Job<Scalar, Ordinal>& job, ProductStatus* status,
                                          GridBarrier& barrier, int columns_a_warp) {
  __shared__ PushCounts own;
  __shared__ PushCounts all;
  if (threadIdx.x < barrier_sums) own[threadIdx.x] = 0;
  __syncthreads();
  const CountingAtomics atomics = {{}, &own[rows_found]};
  // Neighbouring warps are on different multiprocessors.
  const Index warp = threadIdx.x / warp_lanes * gridDim.x + blockIdx.x;
  const Index stride = Index{gridDim.x} * small_warps * columns_a_warp;
  int is_unsorted = 0;
  for (Index position = warp * columns_a_warp; position < job.x.size; position += stride) {
    const int segments =
        push_columns(atomics, A, job, position, columns_a_warp, status->segments, is_unsorted);
    if (segments > 0 && lane_id() == 0) atomicAdd(&own[segments_listed], segments);
  }
  if (is_unsorted != 0) atomicOr(&own[unsorted_seen], 1);
  add_up(barrier, own, all);
  if (all[unsorted_seen] != 0) return spmspv::unsorted;
  if (all[segments_listed] > 0) {
    push_segments(atomics, A, job, all[segments_listed]);
    add_up(barrier, own, all);
  }
  return all[rows_found];
}

/// Where in y a block's `count` rows start. This is the last grid barrier, and the last block to
/// leave it clears what they all share.
__device__ __forceinline__ int find_start(int count, GridBarrier& barrier, ProductStatus* status,
                                          const SmallProductSpace& space) {
  __shared__ int start;
  if (threadIdx.x == 0) space.counts[blockIdx.x] = count;
  barrier.wait_for_all();
  if (threadIdx.x < warp_lanes) {
    int before = 0;
    for (unsigned block = lane_id(); block < blockIdx.x; block += warp_lanes) {
      before += space.counts[block];
    }
    before = group_sum(before, warp_lanes);
    if (lane_id() == 0) start = before;
  } else if (threadIdx.x == warp_lanes && atomicAdd(&status->counted_blocks, 1) == gridDim.x - 1) {
    *status = {};
    *space.counters = {};
  }
  __syncthreads();
  return start;
}

template <class Scalar, class Ordinal, class Offset>
__global__ void __launch_bounds__(small_threads)
    small_product_kernel(const MatrixLayout<Scalar, Ordinal, Offset> A,
                         const Job<Scalar, Ordinal> job, ProductStatus* status,
                         const SmallProductSpace space, int columns_a_warp, int words_a_block) {
  __shared__ RowBlockBits run;
  GridBarrier barrier(space.counters);
  const Index size = push_all(A, job, status, barrier, columns_a_warp);
  if (global_thread() == 0) *space.size = size;

  const auto& sums = job.sums;
  const Index words = sums.chunks * chunk_words;
  const Index first_word = min(Index{blockIdx.x} * words_a_block, words);
  const int count = run.take(sums.bits + first_word,
                             static_cast<int>(min<Index>(words - first_word, words_a_block)));
  const int start = find_start(count, barrier, status, space);
  const bool writes = size != spmspv::unsorted && size <= job.y.size;
  for (auto n = static_cast<int>(threadIdx.x); n < count; n += small_threads) {
    const Index row = first_word * word_bits + run.row(n);
    const Scalar value = sums.take(row);
    if (!writes) continue;
    job.y.indices[start + n] = static_cast<Ordinal>(row);
    job.y.values[start + n] = value;
  }
}

}  // namespace

template <class Scalar, class Ordinal, class Offset>
cudaError_t small_product(cudaStream_t stream, const MatrixLayout<Scalar, Ordinal, Offset>& A,
                          const Job<Scalar, Ordinal>& job, ProductStatus* status,
                          const SmallProductSpace& space) {
  const Index words = job.sums.chunks * chunk_words;
  int processors = 0;
  if (const cudaError_t error = stream_processors(stream, processors)) return error;
  const Index blocks = min<Index>(space.blocks, processors);
  const int columns_a_warp = columns_for_a_warp(A.csr.pattern, job.x.size, blocks * small_warps);
  const Grid grid = {blocks * small_threads, small_threads, 0, Start::together};
  return launch(small_product_kernel<Scalar, Ordinal, Offset>, grid, stream, A, job, status, space,
                columns_a_warp, static_cast<int>(ceil_div(words, blocks)));
}

template <class Scalar, class Ordinal, class Offset>
cudaError_t push(cudaStream_t stream, const MatrixLayout<Scalar, Ordinal, Offset>& A,
                 const Job<Scalar, Ordinal>& job, ProductStatus* status) {
  const int columns_a_warp = columns_for_a_warp(A.csr.pattern, job.x.size, resident_warps);
  const Index threads = ceil_div(job.x.size, columns_a_warp) * warp_lanes;
  if (const cudaError_t error =
          launch(push_kernel<Scalar, Ordinal, Offset>, {threads, push_threads}, stream, A, job,
                 status, columns_a_warp)) {
    return error;
  }
  const Index segment_threads = min(A.segment_count * push_segment, resident_warps * warp_lanes);
  return launch(push_segments_kernel<Scalar, Ordinal, Offset>, {segment_threads, push_segment},
                stream, A, job, status);
}

#define QUINTET_INSTANTIATE(Scalar, Ordinal, Offset)                                             \
  template cudaError_t push(cudaStream_t, const MatrixLayout<Scalar, Ordinal, Offset>&,          \
                            const Job<Scalar, Ordinal>&, ProductStatus*);                        \
  template cudaError_t small_product(cudaStream_t, const MatrixLayout<Scalar, Ordinal, Offset>&, \
                                     const Job<Scalar, Ordinal>&, ProductStatus*,                \
                                     const SmallProductSpace&);
QUINTET_FOR_SCALAR_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::cuda_backend
