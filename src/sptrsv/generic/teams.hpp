// The generic solves on a GPU: a team for each task or slice.
#pragma once

#include "backends/common/sptrsv/rows.hpp"
#include "backends/common/sptrsv/slice_lane.hpp"
#include "sptrsv/generic/team_crew.hpp"

namespace quintet::detail::sptrsv::generic {

template <class Exec, class Scalar, class Ordinal, class Offset>
struct SolveTask {
  RowsLayout<Scalar, Ordinal, Offset> A;
  System<Scalar> io;

  KOKKOS_FUNCTION void operator()(const Team<Exec>& team) const {
    const TeamCrew<Exec> crew{team};
    solve_task<PlainLoads>(A, io, crew, crew.ticket(A.board));
  }
};

template <class Exec, class Scalar, class Ordinal>
struct SolveSlice {
  SliceArrays<Scalar, Ordinal> A;
  System<Scalar> io;
  bool draws_tickets;
  Index first_slice;

  KOKKOS_FUNCTION void operator()(const Team<Exec>& team) const {
    const TeamCrew<Exec> crew{team};
    const Slice<Ordinal> slice =
        A.slices[draws_tickets ? crew.ticket(A.board) : first_slice + team.league_rank()];
    const auto lane = start_lane<batch_slots<Scalar>, PlainLoads>(A, io, slice, crew,
                                                                  draws_tickets ? slice.gate : -1);
    lane.publish(A, io, lane.pivot.divide(crew.sum(lane.rest, 1 << slice.lane_bits)));
  }
};

struct ByTeams {
  template <class Exec, class Scalar, class Ordinal, class Offset>
  static void solve(const Exec& exec, const RowsLayout<Scalar, Ordinal, Offset>& A,
                    const System<Scalar>& io) {
    Kokkos::parallel_for(A.label, crews<Scalar>(exec, A.tasks),
                         SolveTask<Exec, Scalar, Ordinal, Offset>{A, io});
  }

  /// Bands too go slice by slice: a team's barrier would take as long as the board does.
  template <class Exec, template <class, class> class Layout, class Scalar, class Ordinal>
  static void solve(const Exec& exec, const Layout<Scalar, Ordinal>& A, const System<Scalar>& io) {
    Kokkos::parallel_for(A.label, crews<Scalar>(exec, A.arrays.count),
                         SolveSlice<Exec, Scalar, Ordinal>{A.arrays, io, true, 0});
  }

  template <class Exec, class Scalar, class Ordinal>
  static void solve(const Exec& exec, const LevelLayout<Scalar, Ordinal>& A,
                    const System<Scalar>& io) {
    Kokkos::parallel_for(A.label, crews<Scalar>(exec, A.end_slice - A.first_slice),
                         SolveSlice<Exec, Scalar, Ordinal>{A.arrays, io, false, A.first_slice});
  }
};

}  // namespace quintet::detail::sptrsv::generic
