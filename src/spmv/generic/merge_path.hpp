#pragma once

#include "backends/common/spmv/merge_layout.hpp"
#include "primitives/load_balance.hpp"
#include "spmv/generic/host_loops.hpp"
#include "spmv/generic/tile_products.hpp"

namespace quintet::detail::spmv::generic {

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
    const StagedProducts<Scalar> products(team, A.matrix.pattern.columns + tile.first_entry,
                                          A.matrix.values + tile.first_entry, tile.entries, io);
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
    const Operands<Scalar> own = io;  // a local copy, which stores to y cannot alias
    const MergeTile<Scalar, Ordinal, Offset> work{A, own, t};
    const auto& tile = work.tile;
    if (tile.entries < 0 || !has_sound_columns(A.matrix.pattern.columns, tile.first_entry,
                                               tile.first_entry + tile.entries, own)) {
      return A.refuse_tile(t, 0, 1, own);
    }
    const Offset* ends = A.matrix.pattern.offsets + tile.first_row + 1;
    const auto sum = [&](Index begin, Index end) {
      return dot(A.matrix.pattern.columns, A.matrix.values, begin, end, x).of[0];
    };
    if (tile.rows > 0) work.write_segment(0, sum(tile.first_entry, ends[0]));
    for (int r = 1; r < tile.rows; ++r) store(own, tile.first_row + r, sum(ends[r - 1], ends[r]));
    work.write_segment(tile.rows, sum(tile.first_entry + A.segment_start(tile, tile.rows),
                                      tile.first_entry + tile.entries));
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
void multiply(const Exec& exec, const MergePathLayout<Scalar, Ordinal, Offset>& A,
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

}  // namespace quintet::detail::spmv::generic
