// What the solves and the search for level sets share: a Kokkos team as a thread group, tickets,
// and the reset of ready flags.
#pragma once

#include <limits>

#include "backends/common/sptrsv/ready_flags.hpp"
#include "backends/common/sptrsv/triangular.hpp"
#include "primitives/parallel.hpp"
#include "runtime/launch.hpp"

namespace quintet::detail::sptrsv {

template <class T>
KOKKOS_INLINE_FUNCTION Index draw_ticket(const ReadyFlags<T>& flags) {
  using Ticket = typename ReadyFlags<T>::Ticket;
  return static_cast<Index>(Kokkos::atomic_fetch_add(flags.last_ticket, Ticket{1}) + 1);
}

inline constexpr std::size_t lane_scratch_bytes = 16;

/// A team has a warp or wavefront to itself, whatever their size, so one thread group never waits
/// in lockstep with another.
template <class Exec>
struct TeamGroup {
  const Team<Exec>& team;
  void* scratch;

  KOKKOS_FUNCTION explicit TeamGroup(const Team<Exec>& member)
      : team(member),
        scratch(member.team_scratch(0).get_shmem_aligned(group_lanes * lane_scratch_bytes,
                                                         lane_scratch_bytes)) {}

  KOKKOS_FUNCTION int lane() const { return team.team_rank(); }

  KOKKOS_FUNCTION bool all(bool holds) const {
    int failures = holds ? 0 : 1;
    team.team_reduce(Kokkos::Sum<int>(failures));
    return failures == 0;
  }

  /// A vote would take longer here than diverged lanes do.
  KOKKOS_FUNCTION bool keeps_waiting(bool waits) const {
#ifdef __HIP_DEVICE_COMPILE__
    // Or the compiler joins the waiting loop with the one in it, which it then cannot unroll.
    asm volatile("");
#endif
    return waits;
  }

  template <class... Arguments>
  KOKKOS_FUNCTION void pause(const Arguments&... /*arguments*/) const {}

  /// In the order of the lanes.
  template <class Scalar>
  KOKKOS_FUNCTION Scalar sum(const Scalar& value, int lanes) const {
    if (lanes == 1) return value;
    const Scalar* values = share(value);
    Scalar total = value;
    if (lane() % lanes != 0) return total;
    for (int i = 1; i < lanes; ++i) total += values[lane() + i];
    return total;
  }

  template <class T>
  KOKKOS_FUNCTION T from_lane(const T& value, int source) const {
    return share(value)[source];
  }

  template <class T>
  KOKKOS_FUNCTION const T* share(const T& value) const {
    static_assert(sizeof(T) <= lane_scratch_bytes);
    team.team_barrier();
    static_cast<T*>(scratch)[lane()] = value;
    team.team_barrier();
    return static_cast<T*>(scratch);
  }

  template <class T>
  KOKKOS_FUNCTION Index ticket(const ReadyFlags<T>& flags) const {
    Index drawn = lane() == 0 ? draw_ticket(flags) : 0;
    team.team_broadcast(drawn, 0);
    return drawn;
  }
};

/// `count` thread groups, with their scratch memory.
template <class Exec>
Teams<Exec> team_policy(const Exec& exec, Index count) {
  if (count > std::numeric_limits<int>::max()) {
    throw OverflowError("the solve needs ", count, " teams, more than Kokkos can launch at once");
  }
  return Teams<Exec>(exec, static_cast<int>(count), group_lanes)
      .set_scratch_size(0, Kokkos::PerTeam((group_lanes + 1) * lane_scratch_bytes));
}

inline constexpr const char* reset_label = "quintet::sptrsv::reset_flags";

template <class Exec>
struct GenericReset {
  template <class T>
  static void run(const Exec& exec, const ReadyFlags<T>& flags) {
    using Word = WordOf<T>;
    fill(exec, reset_label, flags.bytes() / Index{sizeof(Word)},
         reinterpret_cast<Word*>(flags.last_ticket), sentinel<Word>);
  }
};

template <class Exec>
struct TunedReset;

#ifdef KOKKOS_ENABLE_CUDA
template <>
struct TunedReset<Kokkos::Cuda> {
  template <class T>
  static void run(const Kokkos::Cuda& exec, const ReadyFlags<T>& flags) {
    run_cuda(exec, reset_label, [&](cudaStream_t stream) {
      const auto bytes = static_cast<std::size_t>(flags.bytes());
      return cudaMemsetAsync(flags.last_ticket, sentinel<std::uint8_t>, bytes, stream);
    });
  }
};
#endif

/// Sets every flag, and the ticket counter, to the sentinel.
template <class Exec, class T>
void reset_flags(const Exec& exec, Backend backend, const ReadyFlags<T>& flags) {
  with_backend<Exec, TunedReset, GenericReset>(backend,
                                               [&](auto reset) { reset.run(exec, flags); });
}

}  // namespace quintet::detail::sptrsv
