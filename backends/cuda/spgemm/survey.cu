// The passes around the accumulators: survey, order, and the tally of C's rows.
#include "backends/cuda/common/launch.cuh"
#include "backends/cuda/spgemm/crews.cuh"
#include "backends/cuda/spgemm/kernels.hpp"
#include "cuda_types.hpp"

namespace quintet::detail::cuda_backend {
namespace {

using namespace spgemm;

constexpr int block_threads = 256;
constexpr int blocks_per_processor = 4;
constexpr int wide_block_threads = 1024;
/// A row with more entries than this for each of its lanes is left to a block.
constexpr int long_row_steps = 48;

__device__ __forceinline__ void add_atomically(Amount& total, const Amount& amount) {
  if (amount.sum != 0) atomicAdd(reinterpret_cast<unsigned long long*>(&total.sum), amount.sum);
  if (amount.most != 0) atomicMax(reinterpret_cast<long long*>(&total.most), amount.most);
}

/// A block's tallies. A thread adds up its rows for as long as its warp's stay in their bins, and
/// the warp then combines them, so that few atomics are needed.
template <int Count, int Bins>
class BlockTallies {
 public:
  __device__ __forceinline__ explicit BlockTallies(Amount* shared) : shared_(shared) {
    for (int i = threadIdx.x; i < Count * Bins; i += blockDim.x) shared_[i] = {};
    __syncthreads();
  }

  /// A whole warp calls it. A negative bin adds nothing.
  __device__ __forceinline__ void add(int bin, const Tally<Count>& tally) {
    if (__any_sync(all_lanes, bin >= 0 && bin_ >= 0 && bin != bin_)) flush();
    if (bin < 0) return;
    bin_ = bin;
    held_.add(tally);
  }

  __device__ __forceinline__ void publish(Tallies<Count, Bins>& total) {
    flush();
    __syncthreads();
    for (int i = threadIdx.x; i < Count * Bins; i += blockDim.x) {
      add_atomically(total.bins[i / Count].of[i % Count], shared_[i]);
    }
  }

 private:
  /// Within 26 bits, as nearly all are, a warp's sum fits the word that Ampere reduces at once.
  static __device__ __forceinline__ Amount warp_total(const Amount& amount) {
#if __CUDA_ARCH__ >= 800
    if (__all_sync(all_lanes, ((amount.sum | amount.most) >> 26) == 0)) {
      return {__reduce_add_sync(all_lanes, static_cast<unsigned>(amount.sum)),
              __reduce_max_sync(all_lanes, static_cast<unsigned>(amount.most))};
    }
#endif
    const Lanes warp(warp_lanes);
    return {warp.sum(amount.sum), -warp.least(-amount.most)};
  }

  __device__ __forceinline__ void flush() {
    while (const unsigned waiting = __ballot_sync(all_lanes, bin_ >= 0)) {
      const int bin = from_lane(bin_, countr_zero(waiting));
      Amount mine;
#pragma unroll
      for (int i = 0; i < Count; ++i) {
        const Amount total = warp_total(bin_ == bin ? held_.of[i] : Amount{});
        if (lane_id() == i) mine = total;
      }
      if (lane_id() < Count) add_atomically(shared_[bin * Count + lane_id()], mine);
      if (bin_ == bin) bin_ = -1;
    }
    held_ = {};
  }

  Amount* shared_;
  int bin_ = -1;
  Tally<Count> held_;
};

__device__ __forceinline__ Amount* shared_amounts() {
  extern __shared__ Amount amounts[];
  return amounts;
}

template <class Ordinal, class Offset>
__global__ void __launch_bounds__(block_threads, blocks_per_processor)
    survey_kernel(const SurveyJob<Ordinal, Offset> job, int lanes, SpgemmCounters* counters,
                  Ordinal* queue) {
  BlockTallies<quantities, bin_count + 1> tallies(shared_amounts());
  const Index threads = Index{gridDim.x} * blockDim.x;
  if (job.inspects_b) {
    RowTally found;
    constexpr int each = 8;
    for (Index first = each * (global_thread() - threadIdx.x) + threadIdx.x; first < job.B.entries;
         first += each * threads) {
      job.template inspect_entries<each>(first, block_threads, found);
    }
#pragma unroll 2
    for (Index i = global_thread(); i < job.B.rows; i += threads) job.inspect_row(i, found);
    tallies.add(findings_bin, found);
  }
  const Lanes crew(lanes);
  for (Index thread = global_thread(); crew.any(thread < job.rows * lanes); thread += threads) {
    const Index row = thread >> countr_zero(lanes);
    const auto span = row < job.rows ? span_of(job.A, job.first_row + row) : RowSpan{};
    const bool is_long = span.end - span.begin > long_row_steps * lanes;
    const auto reach = reach_of(crew, job, span.begin, is_long ? span.begin : span.end);
    RowTally tally;
    int bin = -1;
    if (row < job.rows && crew.rank == 0) {
      if (is_long) queue[atomicAdd(&counters->long_rows, 1)] = static_cast<Ordinal>(row);
      if (!is_long) bin = job.file(row, span, reach, tally);
    }
    tallies.add(bin, tally);
  }
  tallies.publish(counters->survey);
}

template <class Ordinal, class Offset>
__global__ void __launch_bounds__(wide_block_threads)
    survey_long_rows_kernel(const SurveyJob<Ordinal, Offset> job, SpgemmCounters* counters,
                            const Ordinal* queue) {
  __shared__ Index exchange[warp_lanes];
  const WholeBlock crew(reinterpret_cast<std::byte*>(exchange));
  for (std::uint64_t place = blockIdx.x; place < counters->long_rows; place += gridDim.x) {
    const auto span = span_of(job.A, job.first_row + queue[place]);
    const auto reach = reach_of(crew, job, span.begin, span.end);
    if (crew.rank != 0) continue;
    RowTally tally;
    RowTally& total = counters->survey.bins[job.file(queue[place], span, reach, tally)];
    for (int i = 0; i < quantities; ++i) add_atomically(total.of[i], tally.of[i]);
  }
}

/// A block's rows of one bin stay together, and a warp's in order, so neighbours still share B.
template <class Ordinal>
__global__ void __launch_bounds__(wide_block_threads)
    order_kernel(const std::uint8_t* bins, Index rows, const __grid_constant__ BinStarts starts,
                 SpgemmCounters* counters, Ordinal* order) {
  __shared__ int counts[bin_count];
  __shared__ Index firsts[bin_count];
  if (threadIdx.x < bin_count) counts[threadIdx.x] = 0;
  __syncthreads();
  const Index row = global_thread();
  const int bin = row < rows ? bins[row] : -1;
  const unsigned alike = __match_any_sync(all_lanes, bin);
  const int leader = countr_zero(alike);
  int place = 0;
  if (bin >= 0 && lane_id() == leader) place = atomicAdd(&counts[bin], __popc(alike));
  place = from_lane(place, leader) + __popc(alike & ((1U << lane_id()) - 1));
  __syncthreads();
  if (const unsigned i = threadIdx.x; i < bin_count && counts[i] > 0) {
    firsts[i] = starts.of[i] + static_cast<Index>(atomicAdd(&counters->ordered[i], counts[i]));
  }
  __syncthreads();
  if (bin >= 0) order[firsts[bin] + place] = static_cast<Ordinal>(row);
}

__global__ void __launch_bounds__(block_threads)
    tally_sizes_kernel(const std::uint8_t* bins, const int* sizes, Index rows,
                       SpgemmCounters* counters) {
  constexpr int ahead = 4;
  BlockTallies<1, bin_count> tallies(shared_amounts());
  const Index threads = Index{gridDim.x} * blockDim.x;
  for (Index first = global_thread(); __any_sync(all_lanes, first < rows);
       first += ahead * threads) {
    int bin[ahead];
    int size[ahead];
#pragma unroll
    for (int i = 0; i < ahead; ++i) {
      const Index row = first + i * threads;
      bin[i] = row < rows ? bins[row] : -1;
      size[i] = row < rows ? sizes[row] : 0;
    }
#pragma unroll
    for (int i = 0; i < ahead; ++i) tallies.add(bin[i], {{{size[i], size[i]}}});
  }
  tallies.publish(counters->sizes);
}

Index resident(Index threads, int processors) {
  return min<Index>(threads, Index{processors} * blocks_per_processor * block_threads);
}

}  // namespace

template <class Ordinal, class Offset>
cudaError_t survey(cudaStream_t stream, const SurveyJob<Ordinal, Offset>& job, int processors,
                   SpgemmCounters* counters, Ordinal* queue) {
  constexpr int entries_per_lane = 8;
  const auto lanes = static_cast<int>(min<Index>(
      power_of_two_from(ceil_div(job.A.entries, job.A.rows * entries_per_lane)), warp_lanes));
  const Index threads = max(job.rows * lanes, job.inspects_b ? job.B.entries / 8 : 0);
  if (const auto status = cudaMemsetAsync(counters, 0, sizeof(*counters), stream)) return status;
  if (const auto status = launch(survey_kernel<Ordinal, Offset>,
                                 {resident(threads, processors), block_threads, sizeof(Survey)},
                                 stream, job, lanes, counters, queue)) {
    return status;
  }
  const Index most_long_rows = job.A.entries / (long_row_steps * lanes);
  return launch(survey_long_rows_kernel<Ordinal, Offset>,
                {resident(most_long_rows * wide_block_threads, processors), wide_block_threads},
                stream, job, counters, queue);
}

template <class Ordinal>
cudaError_t order_rows(cudaStream_t stream, const std::uint8_t* bins, Index rows,
                       const BinStarts& starts, SpgemmCounters* counters, Ordinal* order) {
  return launch(order_kernel<Ordinal>, {rows, wide_block_threads}, stream, bins, rows, starts,
                counters, order);
}

cudaError_t tally_sizes(cudaStream_t stream, const std::uint8_t* bins, const int* sizes, Index rows,
                        int processors, SpgemmCounters* counters) {
  return launch(tally_sizes_kernel, {resident(rows, processors), block_threads, sizeof(Sizes)},
                stream, bins, sizes, rows, counters);
}

#define QUINTET_INSTANTIATE(Ordinal, Offset)                                        \
  template cudaError_t survey(cudaStream_t, const SurveyJob<Ordinal, Offset>&, int, \
                              SpgemmCounters*, Ordinal*);
QUINTET_FOR_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

#define QUINTET_INSTANTIATE_ORDER(Ordinal)                                                    \
  template cudaError_t order_rows(cudaStream_t, const std::uint8_t*, Index, const BinStarts&, \
                                  SpgemmCounters*, Ordinal*);
QUINTET_FOR_ORDINAL(QUINTET_INSTANTIATE_ORDER)

}  // namespace quintet::detail::cuda_backend
