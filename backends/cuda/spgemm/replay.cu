// Numeric reuse from a recording, for its light rows. A subwarp takes a row's runs in order, with
// its lanes across each. No two lanes meet in an entry, so sums need no atomics and repeat.
#include "backends/cuda/common/checksums.cuh"
#include "backends/cuda/common/loads.cuh"
#include "backends/cuda/spgemm/kernels.hpp"
#include "cuda_types.hpp"

namespace quintet::detail::cuda_backend {
namespace {

constexpr int replay_threads = 128;
constexpr int runs_in_flight = 4;

template <class Scalar, class Offset>
struct Run {
  Scalar a;
  Offset start;
  std::uint32_t first_product;
  int length;
};

/// Adds the runs that the lanes from `source` on hold. The whole warp calls this.
template <class Position, class Scalar, class Offset>
__device__ __forceinline__ void add_runs(const spgemm::Replay<Scalar, Offset>& job,
                                         const Run<Scalar, Offset>& held, int source,
                                         std::uint32_t& product, Scalar* sums) {
  const int lanes = job.recording.lanes;
  const int lane = lane_id() & (lanes - 1);
  const auto* positions = static_cast<const Position*>(job.recording.positions);
  Run<Scalar, Offset> runs[runs_in_flight];
  int longest = 0;
#pragma unroll
  for (auto& run : runs) {
    run.a = from_lane(held.a, source);
    run.start = from_lane(held.start, source);
    run.length = from_lane(held.length, source++);
    run.first_product = product;
    product += run.length;
    longest = max(longest, run.length);
  }
#pragma unroll 1
  for (int i = lane; __any_sync(all_lanes, i < longest); i += lanes) {
    Scalar b[runs_in_flight];
    unsigned at[runs_in_flight];
#pragma unroll
    for (int u = 0; u < runs_in_flight; ++u) {
      if (i >= runs[u].length) continue;
      b[u] = CachedLoads::reused(job.b + (runs[u].start + i));
      at[u] = CachedLoads::reused(positions + (runs[u].first_product + i));
    }
#pragma unroll
    for (int u = 0; u < runs_in_flight; ++u) {
      if (i < runs[u].length) sums[at[u]] += runs[u].a * b[u];
      __syncwarp();
    }
  }
}

template <class Position, class Scalar, class Offset>
__global__ void __launch_bounds__(replay_threads)
    replay_kernel(const spgemm::Replay<Scalar, Offset> job,
                  const __grid_constant__ PatternBlocks checks) {
  extern __shared__ double replay_memory[];
  const OverlapScope overlap;
  if (checks.take_this_block()) return;
  const spgemm::Recording<Offset>& recording = job.recording;
  const int lanes = recording.lanes;
  const int lane_bits = countr_zero(lanes);
  const int lane = lane_id() & (lanes - 1);
  Scalar* sums = reinterpret_cast<Scalar*>(replay_memory) +
                 (threadIdx.x >> lane_bits) * (recording.most_entries | 1);

  const Index own_row = global_thread(checks.other_block()) >> lane_bits;
  const Index last = min(own_row, recording.rows - 1);
  const Index row = recording.order.data == nullptr ? last : offset_at(recording.order, last);
  const bool works = (own_row == last) & recording.is_light(row);
  const auto entries = static_cast<int>(works ? recording.entries(row) : 0);
  Offset k = recording.a_offsets[row];
  const Offset end = works ? recording.a_offsets[row + 1] : k;
  std::uint32_t product = recording.first_products[k];
  const auto load_run = [&] {
    if (end - k <= lane) return Run<Scalar, Offset>{Scalar(0), 0, 0, 0};
    const std::uint32_t* firsts = recording.first_products + k + lane;
    return Run<Scalar, Offset>{
        CachedLoads::once(job.a + k + lane), CachedLoads::once(recording.run_starts + k + lane), 0,
        static_cast<int>(CachedLoads::once(firsts + 1) - CachedLoads::once(firsts))};
  };
  Run<Scalar, Offset> next = load_run();
  for (int i = lane; i < entries; i += lanes) sums[i] = Scalar(0);
  __syncwarp();

#pragma unroll 1
  while (__any_sync(all_lanes, k < end)) {
    const Run<Scalar, Offset> held = next;
    const auto count = static_cast<int>(min<Offset>(end - k, lanes));
    k += count;
    next = load_run();
#pragma unroll 1
    for (int first = 0; __any_sync(all_lanes, first < count); first += runs_in_flight) {
      add_runs<Position>(job, held, lane_id() - lane + first, product, sums);
    }
  }
  Scalar* c = job.c + recording.c_offsets[row];
  for (int i = lane; i < entries; i += lanes) c[i] = sums[i];
}

}  // namespace

template <class Scalar, class Offset>
cudaError_t replay_light_rows(cudaStream_t stream, const spgemm::Replay<Scalar, Offset>& job,
                              bool follows_heavy_rows, ChecksumJobs* pending_checks) {
  const spgemm::Recording<Offset>& recording = job.recording;
  Grid grid = {recording.rows * recording.lanes, replay_threads,
               replay_threads / recording.lanes * (recording.most_entries | 1) * sizeof(Scalar),
               follows_heavy_rows ? Start::beside : Start::in_turn};
  const auto checks = PatternBlocks::take(pending_checks, grid);
  return recording.with_positions([&]<class Position>(Position* /*positions*/) {
    return launch(replay_kernel<Position, Scalar, Offset>, grid, stream, job, checks);
  });
}

#define QUINTET_INSTANTIATE(Scalar, Offset)                                                   \
  template cudaError_t replay_light_rows(cudaStream_t, const spgemm::Replay<Scalar, Offset>&, \
                                         bool, ChecksumJobs*);
QUINTET_FOR_SCALAR_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::cuda_backend
