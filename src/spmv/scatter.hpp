// The transposed product straight from CSR, for one-shot calls. Each row scatters into y.
#pragma once

#include "backends/common/bits.hpp"
#include "primitives/atomics.hpp"
#include "primitives/parallel.hpp"
#include "runtime/context.hpp"
#include "spmv/merge_path.hpp"

namespace quintet::detail::spmv {

/// The GPU form: a team to each of merge path's tiles. A few lanes take each row, so that a warp
/// adds to neighbouring elements of y, and the whole team takes each long one. A fault belongs to
/// no one element of y, so the first gets its NaN.
template <class Scalar, class Ordinal, class Offset>
struct ScatterTile {
  using Layout = MergePathLayout<Double<Scalar>, Ordinal, Offset>;
  static constexpr int threads = 256;
  static constexpr int shortest_long_row = 16;
  /// The number of long rows, and then the segment of each.
  static constexpr int list_length = 1 + merge_tile_items(threads) / shortest_long_row;

  Layout A;
  Operands<Scalar> io;
  bool conjugate;

  template <class Member>
  KOKKOS_FUNCTION void operator()(const Member& team) const {
    const int thread = team.team_rank();
    const auto tile = A.tile(team.league_rank(), io.checks);
    if (tile.entries < 0) return refuse_tile(team, tile.first_row);
    auto* list = static_cast<int*>(team.team_scratch(0).get_shmem(list_length * sizeof(int)));
    if (thread == 0) list[0] = 0;
    team.team_barrier();

    const int mean_length = tile.entries / max(tile.rows, 1);
    const int lane_bits = min(bits_for(ceil_div(mean_length, entries_in_flight)), 5);
    const int lanes = 1 << lane_bits;
    const int lane = thread & (lanes - 1);
    for (int segment = thread >> lane_bits; segment <= tile.rows; segment += threads >> lane_bits) {
      const int begin = A.segment_start(tile, segment);
      const int end = A.segment_start(tile, segment + 1);
      if (!A.is_segment(begin, end)) {
        add_to_row(0,
                   refuse_offsets<Scalar>(A.matrix.pattern, tile.first_row + segment, io.checks));
      } else if (end - begin < shortest_long_row * lanes) {
        scatter(tile.first_row + segment, tile.first_entry, begin + lane, end, lanes);
      } else if (lane == 0) {
        const int place = Kokkos::atomic_fetch_add(list, 1) + 1;
        if (place < list_length) list[place] = segment;  // as it is unless offsets are bad
      }
    }
    team.team_barrier();
    for (int place = 1; place <= list[0] && place < list_length; ++place) {
      const int segment = list[place];
      scatter(tile.first_row + segment, tile.first_entry, A.segment_start(tile, segment) + thread,
              A.segment_start(tile, segment + 1), threads);
    }
  }

  /// The row's entries `start + i`, for every `stride`th i from `first` to before `end`.
  KOKKOS_FUNCTION void scatter(Index row, Index start, int first, int end, int stride) const {
    const auto& pattern = A.matrix.pattern;
    // Only bad offsets leave entries past the last row.
    if (first >= end || row >= pattern.rows) return;
    const Scalar first_x = io.alpha * element(io.x, row);
    for (; first < end; first += entries_in_flight * stride) {
      Ordinal columns[entries_in_flight];
      int count = 0;
      QUINTET_UNROLL
      for (int u = 0; u < entries_in_flight; ++u) {
        const bool exists = first + u * stride < end;
        columns[u] = exists ? pattern.columns[start + first + u * stride] : 0;
        count += exists ? 1 : 0;
      }
      Scalar values[entries_in_flight];
      load_entries<PlainLoads>(values, A.matrix.values, start + first, stride, count);
      QUINTET_UNROLL
      for (int u = 0; u < entries_in_flight; ++u) {
        if (u < count) add_entry(row, columns[u], conjugate_if(conjugate, values[u]), first_x);
      }
    }
  }

  KOKKOS_FUNCTION void add_entry(Index row, Index column, const Scalar& value,
                                 const Scalar& first_x) const {
    if (column < 0 || column >= io.y.rows) {
      return add_to_row(0, refuse_column<Scalar>(column, io.y.rows, io.checks));
    }
    add_atomically(element(io.y, column), value * first_x);
    QUINTET_KEEP_LOOP
    for (Index v = 1; v < io.y.cols; ++v) {
      add_atomically(element(io.y, column, v), value * (io.alpha * element(io.x, row, v)));
    }
  }

  KOKKOS_FUNCTION void add_to_row(Index row, const Scalar& number) const {
    QUINTET_KEEP_LOOP
    for (Index v = 0; v < io.y.cols && row < io.y.rows; ++v) {
      add_atomically(element(io.y, row, v), number);
    }
  }

  /// After a wrong first offset no element of y can be trusted.
  template <class Member>
  KOKKOS_FUNCTION void refuse_tile(const Member& team, Index first_row) const {
    const auto refused = refuse_offsets<Scalar>(A.matrix.pattern, first_row, io.checks);
    if (!starts_wrong(A.matrix.pattern, io.checks)) return add_to_row(0, refused);
    for (Index row = Index{team.league_rank()} * threads + team.team_rank(); row < io.y.rows;
         row += Index{team.league_size()} * threads) {
      add_to_row(row, refused);
    }
  }
};

template <class Exec, class Scalar, class Ordinal, class Offset>
void scatter_atomically(Context<Exec>& context, const StoredCsr<Ordinal, Offset>& A, bool conjugate,
                        const Operands<Scalar>& io) {
  using Scatter = ScatterTile<Scalar, Ordinal, Offset>;
  const Features unknown = {};
  const Choice choice = {{.algorithm = MergePath::id, .block_threads = Scatter::threads}};
  const Conversion<Ordinal, Offset> from = {A.pattern, unknown, choice, A.pattern.entries};
  store_zero_sums(context.exec, io);
  if (io.y.cols == 0) return;
  MergePathFormat<Exec, Double<Scalar>, Ordinal, Offset> tiled(context, from);
  tiled.load_values(context.exec, A);
  const auto tiles = static_cast<int>(tiled.layout().carries.tiles);
  Kokkos::parallel_for(
      "quintet::spmv::scatter",
      Blocks<Exec>(context.exec, tiles, Scatter::threads)
          .set_scratch_size(0, Kokkos::PerTeam(2 * Scatter::list_length * sizeof(int))),
      Scatter{tiled.layout(), io, conjugate});
}

/// The host form: each thread has its own copy of y, since atomics on a CPU are slow, and slowest
/// on a thin matrix. The copies are limited to the size of A's values.
template <class Exec, class Stored, class Scalar, class Ordinal, class Offset>
void scatter_privately(Context<Exec>& context, const CsrArrays<Stored, Ordinal, Offset>& A,
                       bool conjugate, const Operands<Scalar>& io) {
  const auto& pattern = A.pattern;
  const Index copies =
      min(Index{context.exec.concurrency()}, max(pattern.entries / pattern.cols, Index{1}));
  const Index thread_entries = ceil_div(pattern.entries, copies);
  auto* partial = context.template temporary<Scalar>(copies * pattern.cols);

  for (Index v = 0; v < io.y.cols; ++v) {
    for_each(context.exec, "quintet::spmv::scatter", copies, [=](Index part) {
      Scalar* mine = partial + part * pattern.cols;
      for (Index col = 0; col < pattern.cols; ++col) mine[col] = Scalar(0);
      const Index end = min((part + 1) * thread_entries, pattern.entries);
      Index k = part * thread_entries;
      for (Index row = segment_of(pattern.offsets, pattern.rows, k); k < end; ++row) {
        const Scalar x = io.x.data[row * io.x.row_stride + v * io.x.col_stride];
        for (const Index row_end = min(Index{pattern.offsets[row + 1]}, end); k < row_end; ++k) {
          const Index column = pattern.columns[k];
          if (column < 0 || column >= pattern.cols) {
            mine[0] = refuse_column<Scalar>(column, pattern.cols, io.checks);
          } else {
            mine[column] += conjugate_if(conjugate, converted<Scalar>(A.values[k])) * x;
          }
        }
      }
    });
    for_each(context.exec, "quintet::spmv::scatter_sum", pattern.cols, [=](Index col) {
      Scalar sum(0);
      for (Index part = 0; part < copies; ++part) sum += partial[part * pattern.cols + col];
      store(io, col, sum, v);
    });
  }
}

/// A has a row. On a host it has an entry and a column too, and its offsets have been checked.
template <class Exec, class Scalar, class Ordinal, class Offset>
void scatter(Context<Exec>& context, const StoredCsr<Ordinal, Offset>& A, bool conjugate,
             const Operands<Scalar>& io) {
  if constexpr (is_host<Exec>) {
    with_values<Scalar>(A.values, [&]<class Stored>(Stored* values) {
      scatter_privately(context, CsrArrays<Stored, Ordinal, Offset>{A.pattern, values}, conjugate,
                        io);
    });
  } else {
    scatter_atomically(context, A, conjugate, io);
  }
}

}  // namespace quintet::detail::spmv
