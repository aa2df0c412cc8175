// The generic solves on a GPU: a team for each task or slice.
#pragma once

#include "backends/common/sptrsv/slice_lane.hpp"
#include "backends/common/sptrsv/sync_free.hpp"
#include "sptrsv/generic/team_group.hpp"

namespace quintet::detail::sptrsv::generic {

template <class Exec, class Scalar, class Ordinal, class Offset>
struct SolveTask {
  CsrLayout<Scalar, Ordinal, Offset> A;
  System<Scalar> io;

  KOKKOS_FUNCTION void operator()(const Team<Exec>& team) const {
    const TeamGroup<Exec> group{team};
    solve_task<PlainLoads>(A, io, group, group.ticket(A.flags));
  }
};

template <class Exec, class Scalar, class Ordinal>
struct SolveSlice {
  SliceArrays<Scalar, Ordinal> A;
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
  template <class Exec, class Scalar, class Ordinal, class Offset>
  static void solve(const Exec& exec, const CsrLayout<Scalar, Ordinal, Offset>& A,
                    const System<Scalar>& io) {
    Kokkos::parallel_for(A.label, team_policy<Scalar>(exec, A.tasks),
                         SolveTask<Exec, Scalar, Ordinal, Offset>{A, io});
  }

  /// Bands too go slice by slice: a team's barrier would take as long as the flags does.
  template <class Exec, template <class, class> class Layout, class Scalar, class Ordinal>
  static void solve(const Exec& exec, const Layout<Scalar, Ordinal>& A, const System<Scalar>& io) {
    Kokkos::parallel_for(A.label, team_policy<Scalar>(exec, A.arrays.count),
                         SolveSlice<Exec, Scalar, Ordinal>{A.arrays, io, true, 0});
  }

  template <class Exec, class Scalar, class Ordinal>
  static void solve(const Exec& exec, const LevelLayout<Scalar, Ordinal>& A,
                    const System<Scalar>& io) {
    Kokkos::parallel_for(A.label, team_policy<Scalar>(exec, A.end_slice - A.first_slice),
                         SolveSlice<Exec, Scalar, Ordinal>{A.arrays, io, false, A.first_slice});
  }
};

}  // namespace quintet::detail::sptrsv::generic
