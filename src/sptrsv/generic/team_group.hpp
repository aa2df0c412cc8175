// A Kokkos team as a group. A team has a warp or wavefront to itself, whatever their size, so one
// group never waits in lockstep with another.
#pragma once

#include "backends/common/sptrsv/ready_flags.hpp"
#include "backends/common/sptrsv/triangular.hpp"
#include "primitives/parallel.hpp"

namespace quintet::detail::sptrsv::generic {

template <class T>
KOKKOS_INLINE_FUNCTION Index draw_ticket(const ReadyFlags<T>& flags) {
  using Ticket = typename ReadyFlags<T>::Ticket;
  return static_cast<Index>(Kokkos::atomic_fetch_add(flags.last_ticket, Ticket{1}) + 1);
}

template <class Exec>
struct TeamGroup {
  const Team<Exec>& team;

  KOKKOS_FUNCTION int lane() const { return team.team_rank(); }

  KOKKOS_FUNCTION bool all(bool holds) const { return count(!holds) == 0; }

  KOKKOS_FUNCTION int count(bool holds) const {
    int lanes = holds ? 1 : 0;
    team.team_reduce(Kokkos::Sum<int>(lanes));
    return lanes;
  }

  /// A vote would take longer here than lanes that go on apart.
  KOKKOS_FUNCTION bool keeps_waiting(bool waits) const {
#ifdef __HIP_DEVICE_COMPILE__
    // Or the compiler joins the waiting loop with the one in it, which it then cannot unroll.
    asm volatile("");
#endif
    return waits;
  }

  /// Gives a lane the sum of `lanes` from itself on, in their order. Once in a team's life.
  template <class Scalar>
  KOKKOS_FUNCTION Scalar sum(const Scalar& value, int lanes = group_lanes) const {
    auto* values = static_cast<Scalar*>(
        team.team_scratch(0).get_shmem_aligned(group_lanes * sizeof(Scalar), alignof(Scalar)));
    values[lane()] = value;
    team.team_barrier();
    Scalar total = value;
    if (lane() % lanes != 0) return total;
    for (int i = 1; i < lanes; ++i) total += values[lane() + i];
    return total;
  }

  template <class T>
  KOKKOS_FUNCTION Index ticket(const ReadyFlags<T>& flags) const {
    Index drawn = lane() == 0 ? draw_ticket(flags) : 0;
    team.team_broadcast(drawn, 0);
    return drawn;
  }
};

/// With room for TeamGroup::sum.
template <class Scalar, class Exec>
Teams<Exec> team_policy(const Exec& exec, Index count) {
  if (count > std::numeric_limits<int>::max()) {
    throw OverflowError("the solve needs ", count, " teams, more than Kokkos can launch at once");
  }
  return Teams<Exec>(exec, static_cast<int>(count), group_lanes)
      .set_scratch_size(0, Kokkos::PerTeam((group_lanes + 1) * sizeof(Scalar)));
}

}  // namespace quintet::detail::sptrsv::generic
