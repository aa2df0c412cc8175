// From a layout to its kernel: the generic kernels for CPUs and for GPUs, and the tuned ones.
#pragma once

#include <thread>
#include <type_traits>

#include "backends/common/sptrsv/slice_lane.hpp"
#include "backends/common/sptrsv/sync_free.hpp"
#include "runtime/launch.hpp"
#include "sptrsv/model.hpp"
#include "sptrsv/teams.hpp"

#ifdef KOKKOS_ENABLE_CUDA
#include "backends/cuda/sptrsv/kernels.hpp"
#endif

namespace quintet::detail::sptrsv {

// On a CPU a thread takes its rows one after another, in an order in which it never waits for
// itself.

/// Spins on a flag, but yields the core now and then, since the writer may need it.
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

template <class Stored, class Scalar, class Ordinal, class Offset>
void solve_rows(const CsrLayout<Stored, Scalar, Ordinal, Offset> A, const System<Scalar> io,
                Index first, Index end) {
  using Count = typename Triangular<Ordinal, Offset>::Count;
  for (Index index = first; index < end; ++index) {
    const Pivot<Scalar> pivot(diagonal_at(A.diagonal, index));
    const auto row = A.triangle.row_at(index);
    Scalar rest = io.b.data[A.triangle.flip(index) * io.b.row_stride];
    for (Count j = 0; j < row.length; ++j) {
      const Ordinal dependency = A.triangle.column_index(row, j);
      if (dependency >= index) continue;
      rest -= widen<Scalar>(A.values[A.triangle.entry(row, j)]) * await_value(A.flags, dependency);
    }
    publish(A, io, index, pivot.divide(rest));
  }
}

template <class Stored, class Scalar, class Ordinal>
void solve_slices(const SliceArrays<Stored, Scalar, Ordinal> A, const System<Scalar> io,
                  Index first, Index end) {
  for (Index s = first; s < end; ++s) {
    const Slice<Ordinal> slice = A.slices[s];
    const int lanes = slice.lanes();
    // Slot by slot across the lanes, whose sums do not wait for one another.
    Scalar sums[group_lanes];
    for (int lane = 0; lane < lanes; ++lane) sums[lane] = Scalar(0);
    for (Index k = 0, slot = slice.first_slot; k < slice.width; ++k) {
      for (int lane = 0; lane < lanes; ++lane, ++slot) {
        const Ordinal column = A.columns[slot];
        if (column >= 0) sums[lane] += widen<Scalar>(A.values[slot]) * await_value(A.flags, column);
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
  template <class Exec, class Stored, class Scalar, class Ordinal, class Offset>
  static void solve(const Exec& exec, const CsrLayout<Stored, Scalar, Ordinal, Offset>& A,
                    const System<Scalar>& io) {
    for_each_ticket(exec, A.label, A.flags, A.triangle.pattern.rows, host_ticket_rows,
                    [&](Index first, Index end) { solve_rows(A, io, first, end); });
  }

  template <class Exec, class Stored, class Scalar, class Ordinal>
  static void solve(const Exec& exec, const SlicesLayout<Stored, Scalar, Ordinal>& A,
                    const System<Scalar>& io) {
    for_each_ticket(exec, A.label, A.arrays.flags, A.arrays.count, host_ticket_rows / group_lanes,
                    [&](Index first, Index end) { solve_slices(A.arrays, io, first, end); });
  }

  template <class Exec, class Stored, class Scalar, class Ordinal>
  static void solve(const Exec& exec, const BandsLayout<Stored, Scalar, Ordinal>& A,
                    const System<Scalar>& io) {
    for_each_ticket(exec, A.label, A.arrays.flags, A.bands, 1, [&](Index band, Index next) {
      solve_slices(A.arrays, io, A.band_starts[band], A.band_starts[next]);
    });
  }

  template <class Exec, class Stored, class Scalar, class Ordinal>
  static void solve(const Exec& exec, const LevelLayout<Stored, Scalar, Ordinal>& A,
                    const System<Scalar>& io) {
    for_each(exec, A.label, A.end_slice - A.first_slice, [&](Index i) {
      solve_slices(A.arrays, io, A.first_slice + i, A.first_slice + i + 1);
    });
  }
};

// On a GPU a team takes one task or slice.

template <class Exec, class Stored, class Scalar, class Ordinal, class Offset>
struct SolveTask {
  CsrLayout<Stored, Scalar, Ordinal, Offset> A;
  System<Scalar> io;

  KOKKOS_FUNCTION void operator()(const Team<Exec>& team) const {
    const TeamGroup<Exec> group{team};
    solve_task<PlainLoads>(A, io, group, group.ticket(A.flags));
  }
};

template <class Exec, class Stored, class Scalar, class Ordinal>
struct SolveSlice {
  SliceArrays<Stored, Scalar, Ordinal> A;
  System<Scalar> io;
  bool draws_tickets;
  Index first_slice;

  KOKKOS_FUNCTION void operator()(const Team<Exec>& team) const {
    const TeamGroup<Exec> group{team};
    const Slice<Ordinal> slice =
        A.slices[draws_tickets ? group.ticket(A.flags) : first_slice + team.league_rank()];
    const auto lane = start_lane<batch_slots<Scalar>, PlainLoads>(A, io, slice, group,
                                                                  draws_tickets ? slice.gate : -1);
    lane.publish(A, io, lane.pivot.divide(group.sum(lane.rest, 1 << slice.lane_bits)));
  }
};

struct ByTeams {
  template <class Exec, class Stored, class Scalar, class Ordinal, class Offset>
  static void solve(const Exec& exec, const CsrLayout<Stored, Scalar, Ordinal, Offset>& A,
                    const System<Scalar>& io) {
    Kokkos::parallel_for(A.label, team_policy<Scalar>(exec, A.tasks),
                         SolveTask<Exec, Stored, Scalar, Ordinal, Offset>{A, io});
  }

  /// Bands too go slice by slice: a team's barrier would take as long as a ready flag does.
  template <class Exec, template <class, class, class> class Layout, class Stored, class Scalar,
            class Ordinal>
  static void solve(const Exec& exec, const Layout<Stored, Scalar, Ordinal>& A,
                    const System<Scalar>& io) {
    Kokkos::parallel_for(A.label, team_policy<Scalar>(exec, A.arrays.count),
                         SolveSlice<Exec, Stored, Scalar, Ordinal>{A.arrays, io, true, 0});
  }

  template <class Exec, class Stored, class Scalar, class Ordinal>
  static void solve(const Exec& exec, const LevelLayout<Stored, Scalar, Ordinal>& A,
                    const System<Scalar>& io) {
    Kokkos::parallel_for(
        A.label, team_policy<Scalar>(exec, A.end_slice - A.first_slice),
        SolveSlice<Exec, Stored, Scalar, Ordinal>{A.arrays, io, false, A.first_slice});
  }
};

template <class Exec>
struct GenericKernels : std::conditional_t<is_host<Exec>, ByThreads, ByTeams> {
  static constexpr Backend backend = Backend::generic;
};

template <class Exec>
struct TunedKernels;

#ifdef KOKKOS_ENABLE_CUDA
template <>
struct TunedKernels<Kokkos::Cuda> {
  static constexpr Backend backend = Backend::tuned;

  template <template <class...> class Layout, class Stored, class Scalar, class... Indices>
  static void solve(const Kokkos::Cuda& exec, const Layout<Stored, Scalar, Indices...>& A,
                    const System<Scalar>& io) {
    using CudaLayout = Layout<CudaScalar<Stored>, CudaScalar<Scalar>, Indices...>;
    run_cuda(exec, A.label, [&](cudaStream_t stream) {
      return cuda_backend::solve(stream, retype_pointers<CudaLayout>(A), to_cuda_system(io));
    });
  }
};
#endif

/// For a kernel whose threads wait for one another on `flags`. With two buffers, the solve before
/// has reset one.
template <class Kernels, class Exec, class Layout, class Scalar>
void reset_and_solve(const Exec& exec, const ReadyFlags<Scalar>& flags, const Layout& A,
                     const System<Scalar>& io) {
  if (flags.buffers == 1) reset_flags(exec, Kernels::backend, flags);
  Kernels::solve(exec, A, io);
}

/// Makes flags for reset_and_solve in `memory`, which has their bytes_for(rows, buffers).
template <class Scalar, class Exec>
ReadyFlags<Scalar> make_flags(Context<Exec>& context, std::byte* memory, Index rows, int buffers) {
  const auto flags = ReadyFlags<Scalar>::in(memory, rows, buffers);
  if (buffers == 2) reset_flags(context.exec, context.backend, flags);
  return flags;
}

}  // namespace quintet::detail::sptrsv
