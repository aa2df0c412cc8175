// Many vectors at once, straight from CSR.
//
// A group of lanes spans the vectors, and each lane keeps a few sums. Where the vectors lie side by
// side, a group reads whole rows of x, and its lanes load an entry each and pass them round. Where
// they lie apart, a group is one lane. Several groups may share a row. A block takes neighbouring
// rows, which find one another's part of x in the first-level cache.
#include <cstdint>

#include "backends/common/spmv/gpu_loops.hpp"
#include "backends/cuda/common/launch.cuh"
#include "backends/cuda/common/loads.cuh"
#include "backends/cuda/common/warp.cuh"
#include "backends/cuda/spmv/kernels.hpp"
#include "backends/cuda/spmv/tuning.hpp"
#include "cuda_types.hpp"

namespace quintet::detail::cuda_backend {
namespace {

constexpr int spmm_threads = tuning::Spmm::threads;
constexpr int widest_load = 16;

/// A lane takes `Runs` runs of `Width` adjacent vectors, and has `Unroll` entries in flight.
template <int Runs, int Width, int Unroll, bool Grouped, int Blocks>
struct LaneWork {
  static constexpr int runs = Runs;
  static constexpr int width = Width;
  static constexpr int sums = Runs * Width;
  static constexpr int unroll = Unroll;
  static constexpr bool is_grouped = Grouped;  // in groups of at least `Unroll` lanes
  static constexpr int resident_blocks = Blocks;
};

/// How the blocks divide the work. Neighbours take the same rows, so that they share A in the
/// cache.
struct SpmmGrid {
  int group_bits;
  unsigned panels;  // of as many vectors as a group spans
  unsigned tiles;
  int tile_size;  // in rows, or where they are uneven in rows plus entries
};

/// Adjacent elements that one instruction moves.
template <class Scalar, int Width>
struct alignas(Width > 1 ? widest_load : alignof(Scalar)) Run {
  Scalar of[Width];

  static __device__ __forceinline__ Run load(const Scalar* address) {
    if constexpr (Width == 1) {
      return {{CachedLoads::reused(address)}};
    } else {
      return __builtin_bit_cast(Run, __ldg(reinterpret_cast<const int4*>(address)));
    }
  }
};

/// The first row at or past item `target`, among rows and entries. Each half of a warp searches for
/// a target of its own, 16 ways at a time.
template <class Ordinal, class Offset>
__device__ __forceinline__ Index first_row_from(const CsrPattern<Ordinal, Offset>& A,
                                                Index target) {
  constexpr int ways = warp_lanes / 2;
  Index first = 0;
  Index last = A.rows;
  while (__any_sync(all_lanes, first < last)) {
    const Index step = (last - first + ways - 1) / ways;
    const Index row = first + step * (lane_id() % ways + 1) - 1;
    const bool is_earlier = first < last && row < last && A.offsets[row] < target - row;
    const int earlier = popcount(lanes_where(is_earlier) >> (lane_id() & ways) & 0xffffU);
    first = min(first + earlier * step, last);
    last = min(last, first + max(step - 1, Index{0}));
  }
  return first;
}

template <class Work, class Scalar, class Ordinal, class Offset>
struct SpmmLane {
  using Sums = spmv::Pack<Scalar, Work::sums>;

  const spmv::StoredCsr<Ordinal, Offset>& A;
  const spmv::Operands<Scalar>& io;
  int group;
  int first_vector;

  /// Every load is of a vector that exists, so that none needs a condition. A lane with many runs
  /// steps back from the end, and any other repeats the last.
  static constexpr bool steps_back = Work::runs > 4;

  __device__ __forceinline__ int vector_of(int run) const {
    const auto vectors = static_cast<int>(io.x.cols);
    if constexpr (steps_back) return min(first_vector, vectors - Work::runs) + run;
    return min(first_vector + run * group * Work::width, vectors - Work::width);
  }

  __device__ __forceinline__ bool owns(int run) const {
    if constexpr (steps_back) return vector_of(run) >= first_vector;
    return first_vector + run * group * Work::width < static_cast<int>(io.x.cols);
  }

  __device__ __forceinline__ void load(Index k, bool exists, Ordinal& column, Scalar& value) const {
    column = exists ? CachedLoads::once(A.pattern.columns + k) : 0;
    Scalar loaded[1];
    spmv::load_entries<CachedLoads>(loaded, A.values, k, 0, exists ? 1 : 0);
    value = loaded[0];
  }

  /// Adds the first `count` entries. The others have columns in range too.
  __device__ __forceinline__ void add(Sums& sums, const Ordinal (&columns)[Work::unroll],
                                      const Scalar (&values)[Work::unroll], Offset count) const {
    // Adjacent vectors need no stride, which saves the registers of their addresses.
    const Index stride = Work::width > 1 ? 1 : io.x.col_stride;
    const Scalar* first = io.x.data + vector_of(0) * stride;
    Run<Scalar, Work::width> gathered[Work::unroll][Work::runs];
    QUINTET_UNROLL
    for (int u = 0; u < Work::unroll; ++u) {
      const Scalar* row = spmv::row_of(first, io.x.row_stride, columns[u]);
      QUINTET_UNROLL
      for (int run = 0; run < Work::runs; ++run) {
        const int apart = steps_back ? run : vector_of(run) - vector_of(0);
        gathered[u][run] = Run<Scalar, Work::width>::load(row + apart * stride);
      }
    }
    spmv::end_of_loads();
    QUINTET_UNROLL
    for (int u = 0; u < Work::unroll; ++u) {
      QUINTET_UNROLL
      for (int s = 0; s < Work::sums; ++s) {
        if (u < count) sums.of[s] += values[u] * gathered[u][s / Work::width].of[s % Work::width];
      }
    }
  }

  /// Sums the `length` entries from `begin` on, which `lanes` lanes share, over those of them that
  /// are in this warp. The whole warp calls this.
  __device__ __forceinline__ Sums sum(Index begin, Offset length, int lanes) const {
    const int lane = static_cast<int>(threadIdx.x) & (lanes - 1);
    spmv::ColumnClamp<Ordinal> clamp(io.x.rows);
    Sums sums;
    Ordinal columns[Work::unroll];
    Scalar values[Work::unroll];
    Index k = begin + lane;
    if constexpr (Work::is_grouped) {
      const int member = lane & (group - 1);
      Offset left = length - (lane - member);  // from the group's first entry on
      Ordinal next_column;
      Scalar next_value;
      load(k, member < left, next_column, next_value);
      QUINTET_KEEP_LOOP
      for (; __any_sync(all_lanes, left > 0); left -= lanes) {
        const Ordinal column = clamp(next_column);
        const Scalar value = next_value;
        load(k += lanes, member < left - lanes, next_column, next_value);
        int first = 0;
        QUINTET_KEEP_LOOP
        do {
          QUINTET_UNROLL
          for (int u = 0; u < Work::unroll; ++u) {
            columns[u] = from_lane(column, lane_id() - member + first + u);
            values[u] = from_lane(value, lane_id() - member + first + u);
          }
          add(sums, columns, values, left - first);
          first += Work::unroll;
        } while (first < group && __any_sync(all_lanes, first < left));
      }
    } else {
      QUINTET_KEEP_LOOP
      for (Offset left = length - lane; left > 0; left -= lanes * Work::unroll) {
        int count = 0;
        QUINTET_UNROLL
        for (int u = 0; u < Work::unroll; ++u) {
          count += u * lanes < left ? 1 : 0;
          columns[u] = u * lanes < left ? CachedLoads::once(A.pattern.columns + k + u * lanes) : 0;
        }
        spmv::load_entries<CachedLoads>(values, A.values, k, lanes, count);
        QUINTET_UNROLL
        for (Ordinal& column : columns) column = clamp(column);
        add(sums, columns, values, count);
        k += lanes * Work::unroll;
      }
    }
    if (lanes_where(clamp.has_clamped()) != 0) refuse(clamp, sums);
    QUINTET_KEEP_LOOP
    for (int distance = min(lanes, warp_lanes) / 2; distance >= group; distance /= 2) {
      QUINTET_UNROLL
      for (Scalar& own : sums.of) own += from_lane(own, lane_id() ^ distance);
    }
    return sums;
  }

  /// Spoils the sums of the groups in which a lane has met a bad column.
  __device__ __forceinline__ void refuse(const spmv::ColumnClamp<Ordinal>& clamp,
                                         Sums& sums) const {
    const unsigned faulty = lanes_where(clamp.has_clamped()) >> (lane_id() & -group);
    if (clamp.has_clamped()) clamp.template refuse<Scalar>(io.checks);
    if (faulty << (warp_lanes - group) != 0) sums = Sums::all(not_a_number<Scalar>());
  }

  __device__ __forceinline__ void store(Index row, const Sums& sums) const {
    QUINTET_UNROLL
    for (int run = 0; run < Work::runs; ++run) {
      const int vector = vector_of(run);
      if (!owns(run)) continue;
      Run<Scalar, Work::width> results;
      QUINTET_UNROLL
      for (int i = 0; i < Work::width; ++i) {
        results.of[i] = spmv::finished(io, row, sums.of[run * Work::width + i], vector + i);
      }
      *reinterpret_cast<decltype(results)*>(&spmv::element(io.y, row, vector)) = results;
    }
  }

  /// The whole block calls this.
  __device__ __forceinline__ void multiply_long_row(Index row) const {
    __shared__ Scalar partials[spmm_threads];
    const Offset begin = A.pattern.offsets[row];
    Sums sums = sum(begin, A.pattern.offsets[row + 1] - begin, spmm_threads);
    QUINTET_UNROLL
    for (Scalar& own : sums.of) {
      partials[threadIdx.x] = own;
      __syncthreads();
      for (int warp = 1; warp < spmm_threads / warp_lanes && threadIdx.x < warp_lanes; ++warp) {
        own += partials[warp * warp_lanes + threadIdx.x];
      }
      __syncthreads();
    }
    if (static_cast<int>(threadIdx.x) < group) store(row, sums);
  }

  /// The row's length, or -1 if its offsets are bad.
  __device__ __forceinline__ Offset checked_length(Index row, Offset& begin) const {
    begin = A.pattern.offsets[row];
    const Offset end = A.pattern.offsets[row + 1];
    const bool is_sound =
        !spmv::starts_wrong(A.pattern, io.checks) && spmv::is_span_within(begin, end, io.checks);
    return is_sound ? end - begin : -1;
  }

  /// Takes the row, if it `exists`, with `lanes` lanes. Leaves it if it has more than `most`
  /// entries, and then returns true. The whole warp calls this.
  __device__ __forceinline__ bool multiply_row(Index row, bool exists, int lanes,
                                               Offset most) const {
    Offset begin = 0;
    const Offset length = exists ? checked_length(row, begin) : 0;
    const bool is_long = length > most;
    Sums sums = sum(begin, is_long ? 0 : length, lanes);
    if (length < 0) sums = Sums::all(spmv::refuse_offsets<Scalar>(A.pattern, row, io.checks));
    if (exists && !is_long && (lane_id() & (lanes - 1)) < group) store(row, sums);
    return is_long;
  }
};

template <class Work, bool IsUneven, class Scalar, class Ordinal, class Offset>
__global__ void __launch_bounds__(spmm_threads,
                                  (tuning::spmm_blocks<Work::resident_blocks, Scalar>))
    spmm_kernel(const spmv::StoredCsr<Ordinal, Offset> A, const spmv::Operands<Scalar> io,
                const SpmmGrid grid) {
  const int thread = static_cast<int>(threadIdx.x);
  const int group = Work::is_grouped ? 1 << grid.group_bits : 1;
  const unsigned tile = grid.panels == 1 ? blockIdx.x : blockIdx.x / grid.panels;
  const auto panel = static_cast<int>(blockIdx.x - tile * grid.panels);
  const SpmmLane<Work, Scalar, Ordinal, Offset> lane = {
      A, io, group, (panel * group * Work::runs + (thread & (group - 1))) * Work::width};

  if constexpr (!IsUneven) {
    const int lane_bits = countr_zero(spmm_threads) - countr_zero(grid.tile_size);
    const Index row = Index{tile} * grid.tile_size + (thread >> lane_bits);
    constexpr auto any_length = static_cast<Offset>(~std::make_unsigned_t<Offset>{0} >> 1);
    lane.multiply_row(row, row < A.pattern.rows, 1 << lane_bits, any_length);
  } else {
    const Index bound =
        first_row_from(A.pattern, Index{tile + lane_id() / (warp_lanes / 2)} * grid.tile_size);
    const Index first = tile == 0 ? 0 : from_lane(bound, 0);
    const Index end = tile + 1 == grid.tiles ? A.pattern.rows : from_lane(bound, warp_lanes - 1);
    if (first >= end) return;

    // As many lanes to a row as still let the block take all its rows at once.
    const int lane_bits =
        min(max(countr_zero(spmm_threads) - bits_for(end - first), grid.group_bits),
            countr_zero(warp_lanes));
    const Offset most = tuning::Spmm::group_entries << (lane_bits - grid.group_bits);
    bool has_long_row = false;
    QUINTET_KEEP_LOOP
    for (Index start = first; start < end; start += spmm_threads >> lane_bits) {
      const Index row = start + (thread >> lane_bits);
      has_long_row |= lane.multiply_row(row, row < end, 1 << lane_bits, most);
    }
    if (__syncthreads_or(has_long_row) == 0) return;
    // Every warp finds the same long rows.
    for (Index start = first; start < end; start += warp_lanes) {
      Offset begin = 0;
      const Index row = start + lane_id();
      for (unsigned waiting = lanes_where(row < end && lane.checked_length(row, begin) > most);
           waiting != 0; waiting &= waiting - 1) {
        lane.multiply_long_row(start + countr_zero(waiting));
      }
    }
  }
}

template <class Work, class Scalar, class Ordinal, class Offset>
cudaError_t launch_spmm(cudaStream_t stream, const spmv::SpmmLayout<Ordinal, Offset>& A,
                        const spmv::Operands<Scalar>& io) {
  const auto& pattern = A.matrix.pattern;
  SpmmGrid grid = {};
  if constexpr (Work::is_grouped) {
    grid.group_bits = min(max(bits_for(ceil_div(io.y.cols, Work::sums)), bits_for(Work::unroll)),
                          bits_for(warp_lanes));
  }
  const int group = 1 << grid.group_bits;
  const int along_row = tuning::Spmm::row_lanes(ceil_div(pattern.entries, pattern.rows));
  grid.panels = static_cast<unsigned>(ceil_div(io.y.cols, Index{group} * Work::sums));
  grid.tile_size =
      A.is_uneven ? tuning::Spmm::tile_items(group) : spmm_threads / max(group, along_row);
  grid.tiles = static_cast<unsigned>(
      ceil_div(pattern.rows + (A.is_uneven ? pattern.entries : 0), grid.tile_size));
  const auto kernel = A.is_uneven ? spmm_kernel<Work, true, Scalar, Ordinal, Offset>
                                  : spmm_kernel<Work, false, Scalar, Ordinal, Offset>;
  return launch(kernel, {Index{grid.tiles} * grid.panels * spmm_threads, spmm_threads}, stream,
                A.matrix, io, grid);
}

/// Whether the array is made of aligned runs of `width` vectors.
template <class T>
bool has_runs(const DenseArray<T>& array, int width) {
  return array.col_stride == 1 && array.cols % width == 0 && array.row_stride % width == 0 &&
         reinterpret_cast<std::uintptr_t>(array.data) % widest_load == 0;
}

}  // namespace

template <class Scalar, class Ordinal, class Offset>
cudaError_t multiply(cudaStream_t stream, const spmv::SpmmLayout<Ordinal, Offset>& A,
                     const spmv::Operands<Scalar>& io) {
  const Index vectors = io.y.cols;
  if (vectors <= 2) return launch_spmm<LaneWork<2, 1, 4, false, 9>>(stream, A, io);
  if (vectors <= 4 || !spmv::is_row_major(io.x)) {
    return vectors < 8 ? launch_spmm<LaneWork<4, 1, 2, false, 10>>(stream, A, io)
                       : launch_spmm<LaneWork<8, 1, 2, false, 7>>(stream, A, io);
  }
  if constexpr (constexpr int width = widest_load / sizeof(Scalar); width > 1) {
    if (has_runs(io.x, width) && has_runs(io.y, width)) {
      return vectors <= 8 * width ? launch_spmm<LaneWork<1, width, 4, true, 10>>(stream, A, io)
                                  : launch_spmm<LaneWork<2, width, 4, true, 7>>(stream, A, io);
    }
  }
  return launch_spmm<LaneWork<2, 1, 4, true, 9>>(stream, A, io);
}

#define QUINTET_INSTANTIATE(Scalar, Ordinal, Offset)                                    \
  template cudaError_t multiply(cudaStream_t, const spmv::SpmmLayout<Ordinal, Offset>&, \
                                const spmv::Operands<Scalar>&);
QUINTET_FOR_SCALAR_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::cuda_backend
