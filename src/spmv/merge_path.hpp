// Merge-path CSR, after Merrill and Garland: tiles of equal rows plus entries, straight from CSR. A
// GPU gives each tile a team, and a CPU gives each thread a range of tiles.
#pragma once

#include <cmath>
#include <cstdint>

#include "backends/common/spmv/merge_layout.hpp"
#include "primitives/load_balance.hpp"
#include "spmv/format.hpp"
#include "spmv/host_loops.hpp"
#include "spmv/table_row.hpp"
#include "spmv/tiles.hpp"

namespace quintet::detail::spmv {

template <class Scalar, class Ordinal, class Offset>
struct MergeTile {
  using Layout = MergePathLayout<Scalar, Ordinal, Offset>;

  const Layout& A;
  const Operands<Scalar>& io;
  Index index;
  typename Layout::Tile tile = A.tile(index, io.checks);

  KOKKOS_INLINE_FUNCTION void write_segment(int segment, const Scalar& sum) const {
    const bool is_carry = segment == tile.rows;
    if (A.arrivals.runs != nullptr && (is_carry || segment == 0)) {
      const TileRun run = A.arrivals.runs[is_carry ? index + 1 : index];
      if (run.is_cut()) return add_partial(run, tile.first_row + segment, sum);
    }
    if (is_carry) {
      A.carries.sums[index] = sum;
    } else {
      store(io, tile.first_row + segment, sum);
    }
  }

  /// See Arrivals. Kokkos' atomics are relaxed, so fences give the order.
  KOKKOS_INLINE_FUNCTION void add_partial(const TileRun& run, Index row,
                                          const Scalar& partial) const {
    A.partial(run, index) = partial;
    Kokkos::memory_fence();
    unsigned* count = A.arrivals.counts + run.last;
    if (Kokkos::atomic_fetch_add(count, 1U) != run.others()) return;
    Kokkos::memory_fence();
    Kokkos::atomic_exchange(count, 0U);
    Scalar sum = A.arrivals.last_partials[run.last];
    for (Index t = run.first; t < run.last; ++t) sum += A.carries.sums[t];
    store(io, row, sum);
  }

  /// The GPU form. Every thread of the team takes part.
  template <class Member>
  KOKKOS_INLINE_FUNCTION void multiply(const Member& team) const {
    if (tile.entries < 0) return A.refuse_tile(index, team.team_rank(), team.team_size(), io);
    // Requested ahead of the products, so that the latencies overlap.
    int segment = team.team_rank();
    int begin = A.segment_start(tile, segment);
    int end = A.segment_start(tile, segment + 1);
    const StagedProducts<Scalar> products(team, A.matrix.pattern.columns, A.matrix.values,
                                          tile.first_entry, tile.entries, io);
    while (segment <= tile.rows) {
      write_segment(segment, A.is_segment(begin, end)
                                 ? products.sum(begin, end)
                                 : refuse_offsets<Scalar>(A.matrix.pattern,
                                                          tile.first_row + segment, io.checks));
      segment += team.team_size();
      begin = A.segment_start(tile, segment);
      end = A.segment_start(tile, segment + 1);
    }
  }
};

template <class Exec, class Scalar, class Ordinal, class Offset, class Reader>
void merge_by_threads(const Exec& exec, const MergePathLayout<Scalar, Ordinal, Offset>& A,
                      const Reader& x, const Operands<Scalar>& io) {
  const auto multiply_tile = [=](Index t) {
    const MergeTile<Scalar, Ordinal, Offset> work{A, io, t};
    const auto& tile = work.tile;
    if (tile.entries < 0 || !has_sound_columns(A.matrix.pattern.columns, tile.first_entry,
                                               tile.first_entry + tile.entries, io)) {
      return A.refuse_tile(t, 0, 1, io);
    }
    const Offset* ends = A.matrix.pattern.offsets + tile.first_row + 1;
    with_values<Scalar>(A.matrix.values, [&](const auto* values) {
      const auto sum = [&](Index begin, Index end) {
        return dot(A.matrix.pattern.columns, values, begin, end, x).of[0];
      };
      if (tile.rows > 0) work.write_segment(0, sum(tile.first_entry, ends[0]));
      multiply_csr_rows(A.matrix.pattern, values, tile.first_row + 1, tile.first_row + tile.rows, x,
                        io);
      work.write_segment(tile.rows, sum(tile.first_entry + A.segment_start(tile, tile.rows),
                                        tile.first_entry + tile.entries));
    });
  };
  const Index stride = merge_tile_stride(A.shape.block_threads);
  for_each_balanced(
      exec, A.label, A.tile_starts, A.carries.tiles, A.carries.tiles * stride,
      [=](Index t) { return t * stride; },
      [=](Index first, Index end) {
        for (Index t = first; t < end; ++t) multiply_tile(t);
      });
}

template <class Scalar, class Ordinal, class Offset>
struct MergeByTeams {
  MergePathLayout<Scalar, Ordinal, Offset> A;
  Operands<Scalar> io;

  template <class Member>
  KOKKOS_FUNCTION void operator()(const Member& team) const {
    MergeTile<Scalar, Ordinal, Offset>{A, io, team.league_rank()}.multiply(team);
  }
};

template <class Exec, class Scalar, class Ordinal, class Offset>
void multiply_generic(const Exec& exec, const MergePathLayout<Scalar, Ordinal, Offset>& A,
                      const Operands<Scalar>& io) {
  if constexpr (is_host<Exec>) {
    with_csr_reader<1>(A.matrix.pattern, A.shape.hints, io.x,
                       [&](const auto& x) { merge_by_threads(exec, A, x, io); });
  } else {
    Kokkos::parallel_for(
        A.label, StagedProducts<Scalar>::policy(exec, A.carries.tiles, A.shape.block_threads),
        MergeByTeams<Scalar, Ordinal, Offset>{A, io});
  }
}

/// The arrays that say where the tiles start. The last two may be null.
template <class Ordinal, class Offset>
struct TileArrays {
  Ordinal* rows;
  Offset* starts;
  TileRun* runs;
  unsigned* counts;
};

/// A's offsets need not have been validated. Whatever they are, the tiles' rows rise from the first
/// to the last, and every run lies among the tiles.
template <class Exec, class Ordinal, class Offset>
void find_tiles(const Exec& exec, const CsrPattern<Ordinal, Offset>& A, Index tiles, Index stride,
                const TileArrays<Ordinal, Offset>& out) {
  for_each(
      exec, "quintet::spmv::find_tiles", tiles + 1, KOKKOS_LAMBDA(Index tile) {
        const auto items_before = [&](Index r) { return Index{A.offsets[r]} - A.offsets[0] + r; };
        const Index items = tile * stride;
        const auto is_earlier = [&](Index r) { return items_before(r + 1) <= items; };
        const Index row = tile == 0       ? 0
                          : tile == tiles ? A.rows
                                          : partition_point(0, A.rows, is_earlier);
        const Index into_row = items - items_before(row);
        const bool cuts = row < A.rows && into_row > merge_snap_entries;
        out.rows[tile] = static_cast<Ordinal>(row);
        out.starts[tile] = static_cast<Offset>(A.offsets[row] + (cuts ? into_row : 0));
        if (out.runs == nullptr) return;
        const auto tile_of = [&](Index item) {
          return static_cast<std::int32_t>(max<Index>(min(item / stride, tiles - 1), 0));
        };
        TileRun run{};
        if (cuts) {
          run = {tile_of(items_before(row) + merge_snap_entries),
                 tile_of(items_before(row + 1) - 1)};
        }
        out.runs[tile] = run;
        if (tile < tiles) out.counts[tile] = 0;
      });
}

template <class Exec, class Scalar, class Ordinal, class Offset>
class MergePathFormat final : public FormatOf<MergePathFormat, Exec, Scalar, Ordinal, Offset> {
  using Matrix = StoredCsr<Ordinal, Offset>;

 public:
  MergePathFormat(Context<Exec>& context, const Conversion<Ordinal, Offset>& from) {
    const LaunchShape shape = from.shape();
    const bool one_launch = from.choice.setting.one_launch;
    const Index stride = merge_tile_stride(shape.block_threads);
    const Index tiles = ceil_div(from.pattern.rows + from.pattern.entries, stride);
    const bool cuts_rows = tiles > 1 && from.longest_row > merge_snap_entries;
    const Index counted = cuts_rows && one_launch ? tiles : 0;
    TileArrays<Ordinal, Offset> arrays = {};
    Scalar* sums = nullptr;
    Scalar* last_partials = nullptr;
    std::tie(arrays.rows, arrays.starts, sums, arrays.runs, last_partials, arrays.counts) =
        context.template persistent_together<Ordinal, Offset, Scalar, TileRun, Scalar, unsigned>(
            "quintet::spmv::tiles", tiles + 1, tiles + 1, tiles, counted > 0 ? tiles + 1 : 0,
            counted, counted);
    find_tiles(context.exec, from.pattern, tiles, stride, arrays);
    layout_ = {{from.pattern},
               arrays.starts,
               {tiles, arrays.rows, sums},
               {arrays.runs, last_partials, arrays.counts},
               shape};
    adds_carries_ = cuts_rows && !one_launch;
  }

  void load_values(const Exec& /*exec*/, const Matrix& A) override { layout_.matrix = A; }

  template <class Vector>
  void enqueue(const Exec& exec, Backend backend, const Operands<Vector>& io) const {
    launch(exec, backend, layout_, io);
    if (adds_carries_) launch(exec, backend, layout_.carries, io);
  }

  int vectors_at_once() const override { return 1; }

  const MergePathLayout<Scalar, Ordinal, Offset>& layout() const { return layout_; }

  std::optional<PartLayout<Scalar, Ordinal, Offset>> as_part() const override {
    PartLayout<Scalar, Ordinal, Offset> part{};
    if (adds_carries_) return std::nullopt;
    part.format = PartFormat::merge_path;
    part.blocks = layout_.carries.tiles;
    part.merge_path = layout_;
    return part;
  }

  std::string describe(const Exec& /*exec*/) const override {
    return concat(layout_.carries.tiles, " tiles of up to ",
                  merge_tile_items(layout_.shape.block_threads), " rows plus entries");
  }

 private:
  MergePathLayout<Scalar, Ordinal, Offset> layout_{};
  bool adds_carries_ = false;
};

namespace kernels {
inline QUINTET_KERNEL(spmv, merge_path);
inline QUINTET_KERNEL(spmv, merge_path_counted);
inline QUINTET_KERNEL(spmv, part_merge_path);
inline QUINTET_KERNEL(spmv, make_tiles);
}  // namespace kernels

struct MergePath : TableRow<SpmvAlgorithm::merge_path> {
  static constexpr const char* name = "merge_path";
  template <class... Types>
  using Converted = MergePathFormat<Types...>;
  static constexpr bool runs_from_csr = true;

  static std::vector<Setting> settings(const Problem& problem, const RowStats& rows) {
    if (rows.longest_row <= merge_snap_entries) return {Setting{id}};
    const std::optional<bool> forced = problem.options.one_launch;
    if (forced) return {Setting{.algorithm = id, .one_launch = *forced}};
    return {Setting{id}, Setting{.algorithm = id, .one_launch = true}};
  }

  static std::string parameters(const Setting& setting, const RowStats& rows,
                                const Features& /*features*/) {
    if (rows.longest_row <= merge_snap_entries) return "";
    return setting.one_launch ? "launches=1" : "launches=2";
  }

  static Index tiles(const Workload& job) {
    return ceil_div(job.stats.rows + job.stats.entries, merge_tile_stride(job.block_threads));
  }

  static bool cuts_rows(const Workload& job) {
    return tiles(job) > 1 && job.stats.longest_row > merge_snap_entries;
  }

  static bool counts_arrivals(const Workload& job) {
    return cuts_rows(job) && job.setting.one_launch;
  }

  static std::size_t tile_bytes(const Workload& job, Index count) {
    return together_bytes(
        {(count + 1) * job.bytes.ordinal, (count + 1) * job.bytes.offset, count * job.bytes.sum});
  }

  static Work work_of(const Workload& job, const Kernel& kernel) {
    Work work = job.vectors(kernel);
    work.bytes += job.csr_bytes();
    if (!job.problem.is_gpu()) {
      work.threads = job.rows;
      work.steps = job.entries;
      work.branches = real(job.stats.length_changes);
      return work;
    }
    work.threads = real(tiles(job)) * job.block_threads;
    work.steps = job.rows;
    work.lines = job.stats.locality.row_lines;
    // A tile's longest segment keeps its block waiting.
    const double segment =
        real(std::min(job.stats.longest_row, merge_tile_stride(job.block_threads)));
    work.longest_chain = std::sqrt(segment);
    if (counts_arrivals(job))
      work.longest_chain += job.carry_chain(merge_tile_stride(job.block_threads));
    return work;
  }

  static Work main_work(const Workload& job, bool shares_launch) {
    return work_of(job, shares_launch          ? kernels::part_merge_path
                        : counts_arrivals(job) ? kernels::merge_path_counted
                                               : kernels::merge_path);
  }

  static void add_cost(Candidate& sum, const Workload& job) {
    sum.call.push_back(main_work(job, false));
    if (cuts_rows(job) && !job.setting.one_launch) {
      sum.call.push_back(job.carries(tiles(job), merge_tile_stride(job.block_threads)));
    }
    // A one-shot call draws on its workspace.
    const int arrays = job.features.knows_longest_row ? 1 : 0;
    sum.setup.push_back({.kernel = job.name(kernels::make_tiles),
                         .threads = real(tiles(job)),
                         .allocations = arrays});
    sum.bytes += tile_bytes(job, tiles(job));
    if (!counts_arrivals(job)) return;
    sum.bytes += together_bytes({(tiles(job) + 1) * Index{sizeof(TileRun)},
                                 tiles(job) * job.bytes.sum, tiles(job) * Index{sizeof(unsigned)}});
  }
};

}  // namespace quintet::detail::spmv
