// The tuned SpGEMM kernels, which enqueue their work on `stream`.
#pragma once

#include <cuda_runtime_api.h>

#include "backends/common/spgemm/recording.hpp"
#include "backends/common/spgemm/row_analysis.hpp"
#include "backends/cuda/common/complex.hpp"

namespace quintet::detail::cuda_backend {

/// The shared memory in which the warps of a block exchange one value each.
inline constexpr int exchange_bytes = 256;

/// What the blocks that share one long row have found. All fields start at zero.
struct SharedExtent {
  unsigned long long products;
  unsigned long long lowest_complement;
  unsigned long long highest;
  unsigned long long arrivals;
};

inline constexpr int most_shared_rows = 32;

/// The device counters of the kernels below. `analyse_rows` clears them.
struct SpgemmCounters {
  spgemm::RowHistogram histogram;
  spgemm::SizeHistogram sizes;
  unsigned long long long_rows;
  SharedExtent shared_rows[most_shared_rows];
  unsigned long long ordered[spgemm::bin_count];
};

/// `queue` has room for the job's rows.
template <class Ordinal, class Offset>
cudaError_t analyse_rows(cudaStream_t stream, const spgemm::AnalysisJob<Ordinal, Offset>& job,
                         int processors, SpgemmCounters* counters, Ordinal* queue);

template <class Ordinal>
cudaError_t order_rows(cudaStream_t stream, const std::uint8_t* bins, Index rows,
                       const spgemm::BinStarts& starts, SpgemmCounters* counters, Ordinal* order);

cudaError_t histogram_sizes(cudaStream_t stream, const std::uint8_t* bins, const int* sizes,
                            Index rows, int processors, SpgemmCounters* counters);

/// More than CUB's scan needs, which is a few words for each tile of a thousand rows or so.
inline Index scan_bytes(Index rows) { return 4096 + rows / 8; }

/// Writes `rows + 1` offsets that start at `first`. `scratch` has scan_bytes.
cudaError_t scan_sizes(cudaStream_t stream, void* scratch, const int* sizes, Index rows,
                       Index first, AnyOffsets offsets);

/// Runs the accumulator on the job's rows.
template <SpgemmAlgorithm Algorithm, class Scalar, class Ordinal, class Offset>
cudaError_t launch_accumulator(cudaStream_t stream,
                               const spgemm::Job<Scalar, Ordinal, Offset>& job);

/// The rows that are in several chunks, or too long for shared memory, must be clear.
template <class Scalar, class Offset>
cudaError_t replay_heavy_rows(cudaStream_t stream, const spgemm::Replay<Scalar, Offset>& job,
                              const spgemm::HeavyChunks<Offset>& chunks);

/// Takes along the comparisons in `pending_checks`, unless that is null, and clears them. If it
/// `follows_heavy_rows`, it runs beside them.
template <class Scalar, class Offset>
cudaError_t replay_light_rows(cudaStream_t stream, const spgemm::Replay<Scalar, Offset>& job,
                              bool follows_heavy_rows, ChecksumJobs* pending_checks);

}  // namespace quintet::detail::cuda_backend
