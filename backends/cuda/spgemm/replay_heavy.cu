// Numeric reuse from a recording, for its heavy rows. A block takes a chunk of one row's products,
// and sums them in shared memory if the row fits there. Its warps take equal shares of the chunk.
#include "backends/common/spgemm/sum_cache.hpp"
#include "backends/cuda/common/launch.cuh"
#include "backends/cuda/spgemm/kernels.hpp"
#include "backends/cuda/spgemm/thread_groups.cuh"
#include "cuda_types.hpp"

namespace quintet::detail::cuda_backend {
namespace {

constexpr int most_chunk_threads = spgemm::most_chunk_warps * warp_lanes;

/// Blocks on a multiprocessor. Wider types need more registers, and sm_75 holds 1,024 threads.
template <class Scalar>
constexpr int resident_chunks =
#if __CUDA_ARCH__ == 750
    2;
#else
    sizeof(Scalar) > sizeof(double) ? 2 : 3;
#endif

template <class Scalar>
constexpr int cache_bytes = spgemm::sum_cache_bytes(spgemm::warp_cached_sums, sizeof(Scalar));

/// Calls add(position, product) for the products from `first` to `end`, which start in run `run`.
/// The lanes hold the next 32 runs, and find their products' by a binary search among themselves.
template <class Position, class Scalar, class Offset, class Add>
__device__ __forceinline__ void for_each_product(const spgemm::Replay<Scalar, Offset>& job,
                                                 Index run, Index end_run, std::uint32_t first,
                                                 std::uint32_t end, const Add& add) {
  constexpr int in_flight = 4;
  const auto& recording = job.recording;
  const auto* positions = static_cast<const Position*>(recording.positions);
  for (; first < end; run += warp_lanes) {
    const Index own = min(run + lane_id(), end_run - 1);
    const std::uint32_t own_end = recording.first_products[own + 1];
    const Offset to_b =
        recording.run_starts[own] - static_cast<Offset>(recording.first_products[own]);
    const Scalar own_a = job.a[own];
    const std::uint32_t stop = min(from_lane(own_end, warp_lanes - 1), end);
#pragma unroll 1
    for (; first < stop; first += in_flight * warp_lanes) {
      Scalar a[in_flight];
      Scalar b[in_flight];
      int at[in_flight];
#pragma unroll
      for (int i = 0; i < in_flight; ++i) {
        at[i] = -1;
        if (first + i * warp_lanes >= stop) continue;
        const std::uint32_t product = first + i * warp_lanes + lane_id();
        int owner = 0;
#pragma unroll
        for (int step = warp_lanes / 2; step > 0; step /= 2) {
          if (from_lane(own_end, owner + step - 1) <= product) owner += step;
        }
        a[i] = from_lane(own_a, owner);
        const Offset shift = from_lane(to_b, owner);
        if (product >= stop) continue;
        b[i] = CachedLoads::reused(job.b + (shift + static_cast<Offset>(product)));
        at[i] = CachedLoads::once(positions + product);
      }
#pragma unroll
      for (int i = 0; i < in_flight; ++i) {
        if (at[i] >= 0) add(at[i], a[i] * b[i]);
      }
    }
    first = stop;
  }
}

template <class Position, class Scalar, class Offset>
__global__ void __launch_bounds__(most_chunk_threads, resident_chunks<Scalar>)
    replay_chunks_kernel(const spgemm::Replay<Scalar, Offset> job,
                         const spgemm::HeavyChunks<Offset> chunks) {
  extern __shared__ double chunk_memory[];
  auto* memory = reinterpret_cast<std::byte*>(chunk_memory);
  const OverlapScope overlap;
  const spgemm::HeavyChunk<Offset>& chunk = chunks.list[blockIdx.x];
  const int warp = static_cast<int>(threadIdx.x / warp_lanes);
  const auto threads = static_cast<int>(blockDim.x);
  const auto add_share_to = [&](Scalar* row) {
    const Subwarp lanes(warp_lanes);
    const spgemm::SumCache<Scalar, spgemm::warp_cached_sums> cache(memory +
                                                                   warp * cache_bytes<Scalar>);
    const bool caches = chunk.has_short_runs;
    if (caches) cache.clear(lanes);
    for_each_product<Position>(
        job, chunk.runs[warp], chunk.end_run, chunk.share_start(warp, chunks.warps),
        chunk.share_start(warp + 1, chunks.warps), [&](int position, Scalar product) {
          caches ? cache.template add<Subwarp>(row, position, product)
                 : Atomics::add(row[position], product);
        });
    lanes.sync();
    if (caches) cache.flush(lanes, row);
  };
  Scalar* c = job.c + chunk.first_entry;
  const int entries = chunk.entries;
  if (entries > chunks.most_sums) return add_share_to(c);

  auto* sums = reinterpret_cast<Scalar*>(memory + chunks.warps * cache_bytes<Scalar>);
  for (auto i = static_cast<int>(threadIdx.x); i < entries; i += threads) sums[i] = Scalar(0);
  __syncthreads();
  add_share_to(sums);
  __syncthreads();
  for (auto i = static_cast<int>(threadIdx.x); i < entries; i += threads) {
    if (chunk.is_whole_row) {
      c[i] = sums[i];
    } else if (!(sums[i] == Scalar(0))) {
      Atomics::add(c[i], sums[i]);
    }
  }
}

}  // namespace

template <class Scalar, class Offset>
cudaError_t replay_heavy_rows(cudaStream_t stream, const spgemm::Replay<Scalar, Offset>& job,
                              const spgemm::HeavyChunks<Offset>& chunks) {
  const int chunk_threads = chunks.warps * warp_lanes;
  const Grid grid = {chunks.count * chunk_threads, chunk_threads,
                     chunks.warps * cache_bytes<Scalar> + chunks.most_sums * sizeof(Scalar)};
  return job.recording.with_positions([&]<class Position>(Position* /*positions*/) {
    return launch(replay_chunks_kernel<Position, Scalar, Offset>, grid, stream, job, chunks);
  });
}

#define QUINTET_INSTANTIATE(Scalar, Offset)                                                   \
  template cudaError_t replay_heavy_rows(cudaStream_t, const spgemm::Replay<Scalar, Offset>&, \
                                         const spgemm::HeavyChunks<Offset>&);
QUINTET_FOR_SCALAR_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::cuda_backend
