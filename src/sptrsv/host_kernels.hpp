// The solves on a CPU. A thread takes its rows one after another, in an order in which it never
// waits for itself.
#pragma once

#include <thread>

#include "backends/common/sptrsv/slice_layout.hpp"
#include "backends/common/sptrsv/sync_free.hpp"
#include "sptrsv/model.hpp"
#include "sptrsv/teams.hpp"

namespace quintet::detail::sptrsv {

/// Spins on a flag, but yields the core now and then, since the writer may need it.
template <class Poll>
[[gnu::noinline]] auto keep_waiting(Poll poll) {
  constexpr int reads_a_turn = 1024;
  for (;; std::this_thread::yield()) {
    for (int i = 0; i < reads_a_turn; ++i) {
      if (const auto seen = poll(); !seen.is_pending()) return seen;
    }
  }
}

template <class Poll>
inline auto await(const Poll& poll) {
  const auto seen = poll();
  if (seen.is_pending()) [[unlikely]] {
    return keep_waiting(poll);
  }
  return seen;
}

template <class Vectors>
inline auto await_result(const Vectors& vectors, Index position, Index row) {
  const auto seen = await([vectors, position] { return vectors.poll(position); });
  vectors.acquire();
  return vectors.result(seen, row);
}

/// Calls body(vectors, first, end) on runs of `run` items, which the threads draw in order.
template <class Exec, class Scalar, class Body>
void for_each_ticket(const Exec& exec, const char* label, const Exchange<Scalar>& exchange,
                     Index count, Index run, const Body& body) {
  with_vectors(exchange, [&]<class Vectors>(std::type_identity<Vectors>) {
    for_each(exec, label, exec.concurrency(), [&](Index /*thread*/) {
      for (;;) {
        const Assignment<Vectors> drawn(exchange, draw_ticket(exchange.flags));
        const Index first = drawn.piece * run;
        if (first >= count) return;
        body(drawn.vectors, first, min(first + run, count));
      }
    });
  });
}

// These two take their arrays by value, so that no store to x can change them.

template <class Scalar, class Ordinal, class Offset, class Vectors>
void solve_rows(const CsrLayout<Scalar, Ordinal, Offset> A, const Vectors vectors, Index first,
                Index end) {
  for (Index index = first; index < end; ++index) {
    const auto pivot = Pivot<Scalar>::at(A.diagonal, index, vectors.omega());
    const Index row = A.triangle.flip(index);
    auto rest = vectors.right_side(row);
    A.triangle.for_each_dependency(index, [&](Offset entry, Ordinal dependency) {
      rest.subtract(A.values.at(entry),
                    await_result(vectors, dependency, A.triangle.flip(dependency)));
    });
    vectors.publish(index, row, rest.over(pivot));
  }
}

template <class Scalar, class Ordinal, class Vectors>
void solve_slices(const SliceArrays<Scalar, Ordinal> A, const Vectors vectors, Index first,
                  Index end) {
  using Row = typename Vectors::Row;
  for (Index s = first; s < end; ++s) {
    const Slice<Ordinal> slice = A.slices[s];
    const int lanes = slice.lanes();
    // Slot by slot across the lanes, whose sums do not wait for one another.
    Row sums[group_lanes];
    for (int lane = 0; lane < lanes; ++lane) sums[lane] = Row::zero();
    Index slot = slice.first_slot;
    for (int left = slice.width; left > 0; --left) {
      for (int lane = 0; lane < lanes; ++lane, ++slot) {
        const Ordinal column = A.columns[slot];
        if (column < 0) continue;
        const Index row = Vectors::count > 1 ? A.rows[column] : 0;
        sums[lane].subtract(A.values.at(slot), await_result(vectors, column, row));
      }
    }
    const int row_lanes = 1 << slice.lane_bits;
    for (int r = 0, head = 0; r < slice.rows; ++r) {
      const Index position = slice.first_position + r;
      const Index row = A.rows[position];
      Row rest = vectors.right_side(row);
      for (int i = 0; i < row_lanes; ++i) rest.add(sums[r * row_lanes + i]);
      if ((slice.block_heads >> r & 1) != 0) head = r;
      slice.for_each_block_slot(r, [&](int j, Index block_slot) {
        if (j < r - head) rest.subtract(A.values.at(block_slot), sums[head + j]);
      });
      // The sums up to here have been used, and make room for the results.
      sums[r] = rest.over(Pivot<Scalar>::at(A.diagonal, position, vectors.omega()));
      vectors.publish(position, row, sums[r]);
    }
  }
}

struct ByThreads {
  /// With no warps, the three algorithms on CSR are one.
  template <class Exec, class Scalar, class Ordinal, class Offset>
  static void solve(const Exec& exec, const CsrLayout<Scalar, Ordinal, Offset>& A,
                    const Exchange<Scalar>& exchange) {
    for_each_ticket(
        exec, A.label, exchange, A.triangle.pattern.rows, host_ticket_rows,
        [&](const auto& vectors, Index first, Index end) { solve_rows(A, vectors, first, end); });
  }

  template <class Exec, class Scalar, class Ordinal>
  static void solve(const Exec& exec, const SlicesLayout<Scalar, Ordinal>& A,
                    const Exchange<Scalar>& exchange) {
    for_each_ticket(exec, A.label, exchange, A.arrays.count, host_ticket_rows / group_lanes,
                    [&](const auto& vectors, Index first, Index end) {
                      solve_slices(A.arrays, vectors, first, end);
                    });
  }

  template <class Exec, class Scalar, class Ordinal>
  static void solve(const Exec& exec, const BandsLayout<Scalar, Ordinal>& A,
                    const Exchange<Scalar>& exchange) {
    for_each_ticket(exec, A.label, exchange, A.bands, 1,
                    [&](const auto& vectors, Index band, Index next) {
                      solve_slices(A.arrays, vectors, A.band_starts[band], A.band_starts[next]);
                    });
  }

  template <class Exec, class Scalar, class Ordinal>
  static void solve(const Exec& exec, const LevelLayout<Scalar, Ordinal>& A,
                    const Exchange<Scalar>& exchange) {
    with_vectors(exchange, [&]<class Vectors>(std::type_identity<Vectors>) {
      for_each(exec, A.label, (A.end_slice - A.first_slice) * exchange.groups(), [&](Index i) {
        const Assignment<Vectors> own(exchange, i);
        const Index slice = A.first_slice + own.piece;
        solve_slices(A.arrays, own.vectors, slice, slice + 1);
      });
    });
  }
};

}  // namespace quintet::detail::sptrsv
