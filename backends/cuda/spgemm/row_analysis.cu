// The tuned kernels around the accumulators: row analysis, the ordering of rows by bin, and the
// histogram and scan of C's row sizes.
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <cub/device/device_scan.cuh>

#include "backends/cuda/common/launch.cuh"
#include "backends/cuda/spgemm/kernels.hpp"
#include "backends/cuda/spgemm/thread_groups.cuh"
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

/// A block's histogram. A thread adds up its rows for as long as its warp's stay in their bins, and
/// the warp then combines them, so that few atomics are needed.
template <int Count, int Bins>
class BlockHistogram {
 public:
  __device__ __forceinline__ explicit BlockHistogram(Amount* shared) : shared_(shared) {
    for (int i = threadIdx.x; i < Count * Bins; i += blockDim.x) shared_[i] = {};
    __syncthreads();
  }

  /// A whole warp calls it. A negative bin adds nothing.
  __device__ __forceinline__ void add(int bin, const Totals<Count>& totals) {
    if (__any_sync(all_lanes, bin >= 0 && bin_ >= 0 && bin != bin_)) flush();
    if (bin < 0) return;
    bin_ = bin;
    held_.add(totals);
  }

  __device__ __forceinline__ void publish(Histogram<Count, Bins>& total) {
    flush();
    __syncthreads();
    for (int i = threadIdx.x; i < Count * Bins; i += blockDim.x) {
      add_atomically(total.bins[i / Count].of[i % Count], shared_[i]);
    }
  }

 private:
  /// Nearly all amounts fit in 26 bits, and Ampere then sums a warp's in one 32-bit instruction.
  static __device__ __forceinline__ Amount warp_total(const Amount& amount) {
#if __CUDA_ARCH__ >= 800
    if (__all_sync(all_lanes, ((amount.sum | amount.most) >> 26) == 0)) {
      return {__reduce_add_sync(all_lanes, static_cast<unsigned>(amount.sum)),
              __reduce_max_sync(all_lanes, static_cast<unsigned>(amount.most))};
    }
#endif
    const Subwarp warp(warp_lanes);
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
  Totals<Count> held_;
};

__device__ __forceinline__ Amount* shared_amounts() {
  extern __shared__ Amount amounts[];
  return amounts;
}

template <class Ordinal, class Offset>
__global__ void __launch_bounds__(block_threads, blocks_per_processor)
    analyse_rows_kernel(const AnalysisJob<Ordinal, Offset> job, int lanes, SpgemmCounters* counters,
                        Ordinal* queue) {
  BlockHistogram<quantities, bin_count + 1> histogram(shared_amounts());
  const Index threads = Index{gridDim.x} * blockDim.x;
  if (job.inspects_b) {
    RowTotals found;
    constexpr int each = 8;
    for (Index first = each * (global_thread() - threadIdx.x) + threadIdx.x; first < job.B.entries;
         first += each * threads) {
      job.template inspect_entries<each>(first, block_threads, found);
    }
#pragma unroll 2
    for (Index i = global_thread(); i < job.B.rows; i += threads) job.inspect_row(i, found);
    histogram.add(findings_bin, found);
  }
  const Subwarp group(lanes);
  for (Index thread = global_thread(); group.any(thread < job.rows * lanes); thread += threads) {
    const Index row = thread >> countr_zero(lanes);
    const auto span = row < job.rows ? span_of(job.A, job.first_row + row) : RowSpan{};
    const bool is_long = span.end - span.begin > long_row_steps * lanes;
    const auto extent = measure_row(group, job, span.begin, is_long ? span.begin : span.end);
    RowTotals totals;
    int bin = -1;
    if (row < job.rows && group.rank == 0) {
      if (is_long) queue[atomicAdd(&counters->long_rows, 1)] = static_cast<Ordinal>(row);
      if (!is_long) bin = job.bin_row(row, span, extent, totals);
    }
    histogram.add(bin, totals);
  }
  histogram.publish(counters->histogram);
}

/// Adds a block's part of a row. The last block to do so gets the whole, and returns true.
template <class Ordinal>
__device__ bool combine(RowExtent<Ordinal>& extent, Index sharers, SharedExtent& all) {
  using Word = unsigned long long;
  atomicAdd(&all.products, extent.products);
  atomicMax(&all.lowest_complement, ~static_cast<Word>(extent.lowest));
  atomicMax(&all.highest, static_cast<Word>(extent.highest));
  __threadfence();
  if (atomicAdd(&all.arrivals, 1) + 1 < static_cast<Word>(sharers)) return false;
  __threadfence();
  extent = {__ldcg(&all.products), static_cast<Ordinal>(~__ldcg(&all.lowest_complement)),
            static_cast<Ordinal>(__ldcg(&all.highest))};
  return true;
}

/// A block takes a row, but several share each if there are only a few.
template <class Ordinal, class Offset>
__global__ void __launch_bounds__(wide_block_threads)
    analyse_long_rows_kernel(const AnalysisJob<Ordinal, Offset> job, SpgemmCounters* counters,
                             const Ordinal* queue) {
  __shared__ Index exchange[warp_lanes];
  const WholeBlock group(reinterpret_cast<std::byte*>(exchange));
  const auto rows = static_cast<Index>(counters->long_rows);
  const Index parts = rows > 0 && rows <= most_shared_rows ? max(gridDim.x / rows, Index{1}) : 1;
  for (Index task = blockIdx.x; task < rows * parts; task += gridDim.x) {
    const Index position = task % rows;
    const auto span = span_of(job.A, job.first_row + queue[position]);
    const Index share = max(ceil_div(span.end - span.begin, parts), Index{8 * wide_block_threads});
    const Index first = span.begin + task / rows * share;
    if (first >= span.end) continue;
    auto extent = measure_row(group, job, first, min(first + share, span.end));
    const Index sharers = ceil_div(span.end - span.begin, share);
    if (group.rank != 0 ||
        (sharers > 1 && !combine(extent, sharers, counters->shared_rows[position])))
      continue;
    RowTotals totals;
    RowTotals& total = counters->histogram.bins[job.bin_row(queue[position], span, extent, totals)];
    for (int i = 0; i < quantities; ++i) add_atomically(total.of[i], totals.of[i]);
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
  int position = 0;
  if (bin >= 0 && lane_id() == leader) position = atomicAdd(&counts[bin], __popc(alike));
  position = from_lane(position, leader) + __popc(alike & ((1U << lane_id()) - 1));
  __syncthreads();
  if (const unsigned i = threadIdx.x; i < bin_count && counts[i] > 0) {
    firsts[i] = starts.of[i] + static_cast<Index>(atomicAdd(&counters->ordered[i], counts[i]));
  }
  __syncthreads();
  if (bin >= 0) order[firsts[bin] + position] = static_cast<Ordinal>(row);
}

__global__ void __launch_bounds__(block_threads)
    histogram_sizes_kernel(const std::uint8_t* bins, const int* sizes, Index rows,
                           SpgemmCounters* counters) {
  constexpr int ahead = 4;
  BlockHistogram<1, bin_count> histogram(shared_amounts());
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
    for (int i = 0; i < ahead; ++i) histogram.add(bin[i], {{{size[i], size[i]}}});
  }
  histogram.publish(counters->sizes);
}

/// The input of the scan: the first offset, and then the sizes.
template <class Offset>
struct Increment {
  const int* sizes;
  Offset first;

  QUINTET_FUNCTION Offset operator()(Index i) const { return i == 0 ? first : sizes[i - 1]; }
};

Index resident(Index threads, int processors) {
  return min<Index>(threads, Index{processors} * blocks_per_processor * block_threads);
}

}  // namespace

template <class Ordinal, class Offset>
cudaError_t analyse_rows(cudaStream_t stream, const AnalysisJob<Ordinal, Offset>& job,
                         int processors, SpgemmCounters* counters, Ordinal* queue) {
  constexpr int entries_per_lane = 8;
  const auto lanes = static_cast<int>(min<Index>(
      power_of_two_from(ceil_div(job.A.entries, job.A.rows * entries_per_lane)), warp_lanes));
  const Index threads = max(job.rows * lanes, job.inspects_b ? job.B.entries / 8 : 0);
  if (const auto status = cudaMemsetAsync(counters, 0, sizeof(*counters), stream)) return status;
  if (const auto status =
          launch(analyse_rows_kernel<Ordinal, Offset>,
                 {resident(threads, processors), block_threads, sizeof(RowHistogram)}, stream, job,
                 lanes, counters, queue)) {
    return status;
  }
  const Index most_long_rows = job.A.entries / (long_row_steps * lanes);
  return launch(analyse_long_rows_kernel<Ordinal, Offset>,
                {resident(most_long_rows * wide_block_threads, processors), wide_block_threads},
                stream, job, counters, queue);
}

template <class Ordinal>
cudaError_t order_rows(cudaStream_t stream, const std::uint8_t* bins, Index rows,
                       const BinStarts& starts, SpgemmCounters* counters, Ordinal* order) {
  return launch(order_kernel<Ordinal>, {rows, wide_block_threads}, stream, bins, rows, starts,
                counters, order);
}

cudaError_t histogram_sizes(cudaStream_t stream, const std::uint8_t* bins, const int* sizes,
                            Index rows, int processors, SpgemmCounters* counters) {
  return launch(histogram_sizes_kernel,
                {resident(rows, processors), block_threads, sizeof(SizeHistogram)}, stream, bins,
                sizes, rows, counters);
}

cudaError_t scan_sizes(cudaStream_t stream, void* scratch, const int* sizes, Index rows,
                       Index first, AnyOffsets offsets) {
  auto scratch_bytes = static_cast<std::size_t>(scan_bytes(rows));
  const auto scan = [&]<class Offset>(Offset* out) {
    const auto increments = thrust::make_transform_iterator(
        thrust::counting_iterator<Index>(0), Increment<Offset>{sizes, static_cast<Offset>(first)});
    return cub::DeviceScan::InclusiveSum(scratch, scratch_bytes, increments, out, rows + 1, stream);
  };
  if (offsets.is_wide) return scan(static_cast<std::int64_t*>(offsets.data));
  return scan(static_cast<std::int32_t*>(offsets.data));
}

#define QUINTET_INSTANTIATE(Ordinal, Offset)                                                \
  template cudaError_t analyse_rows(cudaStream_t, const AnalysisJob<Ordinal, Offset>&, int, \
                                    SpgemmCounters*, Ordinal*);
QUINTET_FOR_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

#define QUINTET_INSTANTIATE_ORDER(Ordinal)                                                    \
  template cudaError_t order_rows(cudaStream_t, const std::uint8_t*, Index, const BinStarts&, \
                                  SpgemmCounters*, Ordinal*);
QUINTET_FOR_ORDINAL(QUINTET_INSTANTIATE_ORDER)

}  // namespace quintet::detail::cuda_backend
