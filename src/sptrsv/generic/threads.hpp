// The generic solves on a CPU. A thread takes its rows one after another, in an order in which it
// never waits for itself.
#pragma once

#include <thread>

#include "backends/common/sptrsv/slice_layout.hpp"
#include "backends/common/sptrsv/sync_free.hpp"
#include "sptrsv/generic/team_group.hpp"
#include "sptrsv/model/features.hpp"

namespace quintet::detail::sptrsv::generic {

/// Gives up the core after a moment, since the writer may need it.
template <class Scalar>
[[gnu::noinline]] Scalar keep_waiting(ReadyFlags<Scalar> flags, Index position) {
  constexpr int reads_a_turn = 1024;
  for (;; std::this_thread::yield()) {
    for (int i = 0; i < reads_a_turn; ++i) {
      const Flag<Scalar> flag = flags.read(position);
      if (!flag.is_pending()) return flag.value();
    }
  }
}

template <class Scalar>
inline Scalar await_value(const ReadyFlags<Scalar>& flags, Index position) {
  const Flag<Scalar> flag = flags.read(position);
  if (flag.is_pending()) [[unlikely]] {
    return keep_waiting(flags, position);
  }
  return flag.value();
}

/// Calls body(first, end) on runs of `run` items, which the threads draw in order.
template <class Exec, class Scalar, class Body>
void for_each_ticket(const Exec& exec, const char* label, const ReadyFlags<Scalar>& flags,
                     Index count, Index run, const Body& body) {
  for_each(exec, label, exec.concurrency(), [&](Index /*thread*/) {
    for (Index first = 0; (first = draw_ticket(flags) * run) < count;) {
      body(first, min(first + run, count));
    }
  });
}

// These two take their arrays by value, so that no store to x can change them.

template <class Scalar, class Ordinal, class Offset>
void solve_rows(const CsrLayout<Scalar, Ordinal, Offset> A, const System<Scalar> io, Index first,
                Index end) {
  using Count = typename Triangular<Ordinal, Offset>::Count;
  for (Index index = first; index < end; ++index) {
    const Pivot<Scalar> pivot(diagonal_at(A.diagonal, index));
    const auto row = A.triangle.row_at(index);
    Scalar rest = io.b.data[A.triangle.flip(index) * io.b.row_stride];
    for (Count j = 0; j < row.length; ++j) {
      const Ordinal dependency = A.triangle.column_index(row, j);
      if (dependency >= index) continue;
      rest -= A.values[A.triangle.entry(row, j)] * await_value(A.flags, dependency);
    }
    publish(A, io, index, pivot.divide(rest));
  }
}

template <class Scalar, class Ordinal>
void solve_slices(const SliceArrays<Scalar, Ordinal> A, const System<Scalar> io, Index first,
                  Index end) {
  for (Index s = first; s < end; ++s) {
    const Slice<Ordinal> slice = A.slices[s];
    const int lanes = slice.lanes();
    // Slot by slot across the lanes, whose sums do not wait for one another.
    Scalar sums[group_lanes];
    for (int lane = 0; lane < lanes; ++lane) sums[lane] = Scalar(0);
    for (Index k = 0, slot = slice.first_slot; k < slice.width; ++k) {
      for (int lane = 0; lane < lanes; ++lane, ++slot) {
        const Ordinal column = A.columns[slot];
        if (column >= 0) sums[lane] += A.values[slot] * await_value(A.flags, column);
      }
    }
    const int row_lanes = 1 << slice.lane_bits;
    Index position = slice.first_position;
    for (int lane = 0; lane < lanes; lane += row_lanes, ++position) {
      const Index row = A.rows[position];
      Scalar rest = io.b.data[row * io.b.row_stride];
      for (int i = 0; i < row_lanes; ++i) rest -= sums[lane + i];
      const Scalar x = Pivot<Scalar>(diagonal_at(A.diagonal, position)).divide(rest);
      A.flags.publish(position, x);
      io.x.data[row * io.x.row_stride] = x;
    }
  }
}

struct ByThreads {
  /// With no warps, the three algorithms on CSR are one.
  template <class Exec, class Scalar, class Ordinal, class Offset>
  static void solve(const Exec& exec, const CsrLayout<Scalar, Ordinal, Offset>& A,
                    const System<Scalar>& io) {
    for_each_ticket(exec, A.label, A.flags, A.triangle.pattern.rows, host_ticket_rows,
                    [&](Index first, Index end) { solve_rows(A, io, first, end); });
  }

  template <class Exec, class Scalar, class Ordinal>
  static void solve(const Exec& exec, const SlicesLayout<Scalar, Ordinal>& A,
                    const System<Scalar>& io) {
    for_each_ticket(exec, A.label, A.arrays.flags, A.arrays.count, host_ticket_rows / group_lanes,
                    [&](Index first, Index end) { solve_slices(A.arrays, io, first, end); });
  }

  template <class Exec, class Scalar, class Ordinal>
  static void solve(const Exec& exec, const BandsLayout<Scalar, Ordinal>& A,
                    const System<Scalar>& io) {
    for_each_ticket(exec, A.label, A.arrays.flags, A.bands, 1, [&](Index band, Index next) {
      solve_slices(A.arrays, io, A.band_starts[band], A.band_starts[next]);
    });
  }

  template <class Exec, class Scalar, class Ordinal>
  static void solve(const Exec& exec, const LevelLayout<Scalar, Ordinal>& A,
                    const System<Scalar>& io) {
    for_each(exec, A.label, A.end_slice - A.first_slice, [&](Index i) {
      solve_slices(A.arrays, io, A.first_slice + i, A.first_slice + i + 1);
    });
  }
};

}  // namespace quintet::detail::sptrsv::generic
