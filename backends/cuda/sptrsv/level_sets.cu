// Sync-free level-set analysis, with a lane for each row. Only dependencies on other warps go
// through the ready flags. Those within the warp, which on a grid form chains of 32, are kept as a
// mask and resolved by shuffles.
#include "backends/cuda/common/launch.cuh"
#include "backends/cuda/common/loads.cuh"
#include "backends/cuda/sptrsv/kernels.hpp"
#include "backends/cuda/sptrsv/tickets.cuh"
#include "cuda_types.hpp"

namespace quintet::detail::cuda_backend {
namespace {

constexpr int level_block_threads = 256;
// The more rows are resident, the more chains advance at once. That is worth a few spills.
#if __CUDA_ARCH__ == 700 || __CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900
constexpr int resident_threads = 2048;
#else
constexpr int resident_threads = 1024;
#endif
constexpr int batch = 4;
/// The whole warp reads a row that has more entries left than this.
constexpr unsigned long_row = 64;

__device__ __forceinline__ unsigned warp_or(unsigned bits) {
  for (int distance = warp_lanes / 2; distance > 0; distance /= 2) {
    bits |= from_lane(bits, lane_id() ^ distance);
  }
  return bits;
}

/// What is known of a row so far.
template <class Ordinal>
struct RowState {
  Ordinal level = 0;
  Ordinal awaited = -1;  // a dependency that was pending
  unsigned lanes = 0;    // of this warp, on which it depends
};

template <class Ordinal, class Offset>
class LevelFinder {
  using Triangle = sptrsv::Triangular<Ordinal, Offset>;
  using Row = typename Triangle::Row;
  using Count = typename Triangle::Count;

 public:
  __device__ LevelFinder(const Triangle& triangle, const sptrsv::ReadyFlags<Ordinal>& flags,
                         Index first)
      : triangle_(triangle), flags_(flags), first_(static_cast<Ordinal>(first)) {
    const bool exists = first + lane_id() < triangle.pattern.rows;
    row_ = exists ? triangle.row_at(first + lane_id()) : Row{0, 0};
    published_ = lanes_where(!exists);
  }

  __device__ void run() {
    do {
      for (unsigned rows = lanes_where(can_read() && row_.length - next_ > long_row); rows != 0;
           rows &= rows - 1) {
        read_together(countr_zero(rows));
      }
      while (can_read()) {
        const int pending = read_batch(row_, next_, 1, lane_id(), own_);
        // One pending dependency is remembered as awaited, so its batch need not be read again.
        if (pending <= 1) next_ = min<Count>(next_ + batch, row_.length);
      }
      publish_finished();
    } while (published_ != all_lanes && wait_for_dependency());
  }

 private:
  __device__ bool can_read() const { return own_.awaited < 0 && next_ < row_.length; }

  /// Reads from the row of lane `owner`. Returns the number of pending dependencies.
  __device__ int read_batch(const Row& row, Count first, int stride, int owner,
                            RowState<Ordinal>& found) const {
    Ordinal indices[batch];
    Ordinal levels[batch];
#pragma unroll
    for (int i = 0; i < batch; ++i) {
      const Count j = first + i * stride;
      indices[i] =
          j < row.length ? triangle_.template column_index<CachedLoads>(row, j) : first_ + owner;
    }
#pragma unroll
    for (int i = 0; i < batch; ++i) {
      levels[i] = indices[i] < first_ ? flags_.read(indices[i]).value() : 0;
    }
    int pending = 0;
#pragma unroll
    for (int i = 0; i < batch; ++i) {
      if (indices[i] < first_) {
        found.level = max<Ordinal>(found.level, levels[i] + 1);
      } else if (indices[i] - first_ < owner) {
        found.lanes |= 1U << (indices[i] - first_);
      }
      if (levels[i] < 0) {
        found.awaited = indices[i];
        ++pending;
      }
    }
    return pending;
  }

  __device__ void read_together(int owner) {
    const Row row = {from_lane(row_.first, owner), from_lane(row_.length, owner)};
    Count next = from_lane(next_, owner);
    RowState<Ordinal> found;
    while (next < row.length &&
           lanes_where(read_batch(row, next + lane_id(), warp_lanes, owner, found) > 0) == 0) {
      next += batch * warp_lanes;
    }
    found = {warp_max(found.level), warp_max(found.awaited), warp_or(found.lanes)};
    if (lane_id() != owner) return;
    own_ = {max(own_.level, found.level), found.awaited, own_.lanes | found.lanes};
    next_ = min(next, row.length);
  }

  /// Some lane waits for another warp, or all would have been published. Each polls one word only,
  /// since thousands of warps share the cache's bandwidth.
  __device__ bool wait_for_dependency() {
    for (;;) {
      const Ordinal level = own_.awaited >= 0 ? flags_.read(own_.awaited).value() : -1;
      if (level >= 0) own_ = {max<Ordinal>(own_.level, level + 1), -1, own_.lanes};
      if (lanes_where(level >= 0) != 0) return true;
    }
  }

  __device__ void publish_finished() {
    const int lane = lane_id();
    const bool is_read = own_.awaited < 0 && next_ == row_.length;
    const unsigned read = lanes_where(is_read);
    // The lanes just below this one, of which each depends on the one before.
    const unsigned chained = lanes_where(lane > 0 && (own_.lanes >> (lane - 1) & 1) != 0);
    const int chain_length = __clz(static_cast<int>(~chained << (warp_lanes - 1 - lane)));
    const unsigned chain = ((1U << chain_length) - 1) << (lane - chain_length);

    const bool only_chains = __all_sync(all_lanes, !is_read || (own_.lanes & ~chain) == 0);
    const bool is_finished = only_chains
                                 ? follow_chains(chain_length, is_read && (chain & ~read) == 0)
                                 : follow_lanes(read);
    if (is_finished && (published_ >> lane & 1) == 0) flags_.publish(first_ + lane, own_.level);
    published_ = lanes_where(is_finished);
  }

  /// Resolves chains of neighbouring lanes by a scan, in five rounds.
  __device__ bool follow_chains(int chain_length, bool is_finished) {
    Ordinal level = own_.level;
    for (int distance = 1; distance < warp_lanes; distance *= 2) {
      const Ordinal earlier = from_lane(level, lane_id() - distance);
      if (distance <= chain_length) level = max<Ordinal>(level, earlier + distance);
    }
    if (is_finished) own_.level = level;
    return is_finished;
  }

  /// Resolves any dependencies: a round for each lane on which another depends, from the lowest.
  __device__ bool follow_lanes(unsigned read) {
    const bool is_read = (read >> lane_id() & 1) != 0;
    unsigned left = (published_ >> lane_id() & 1) != 0 ? 0 : own_.lanes;
    for (unsigned needed = warp_or(is_read ? left : 0) & read; needed != 0; needed &= needed - 1) {
      const int lane = countr_zero(needed);
      const Ordinal level = from_lane(left == 0 ? own_.level : Ordinal{-1}, lane);
      if (level >= 0 && (left >> lane & 1) != 0) {
        left &= ~(1U << lane);
        own_.level = max<Ordinal>(own_.level, level + 1);
      }
    }
    return is_read && left == 0;
  }

  const Triangle& triangle_;
  const sptrsv::ReadyFlags<Ordinal>& flags_;
  Ordinal first_;
  Row row_;
  Count next_ = 0;
  RowState<Ordinal> own_;
  unsigned published_;
};

template <class Ordinal, class Offset>
__global__ void __launch_bounds__(level_block_threads, resident_threads / level_block_threads)
    levels_kernel(const sptrsv::Triangular<Ordinal, Offset> triangle,
                  const sptrsv::ReadyFlags<Ordinal> flags) {
  const Index first = global_thread(block_ticket(flags)) - lane_id();
  if (first < triangle.pattern.rows) LevelFinder(triangle, flags, first).run();
}

}  // namespace

template <class Ordinal, class Offset>
cudaError_t publish_levels(cudaStream_t stream, const sptrsv::Triangular<Ordinal, Offset>& triangle,
                           const sptrsv::ReadyFlags<Ordinal>& levels) {
  return launch(levels_kernel<Ordinal, Offset>, {triangle.pattern.rows, level_block_threads},
                stream, triangle, levels);
}

#define QUINTET_INSTANTIATE(Ordinal, Offset)                                                    \
  template cudaError_t publish_levels(cudaStream_t, const sptrsv::Triangular<Ordinal, Offset>&, \
                                      const sptrsv::ReadyFlags<Ordinal>&);
QUINTET_FOR_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::cuda_backend
