// From a layout to its kernel: the generic kernels for CPUs and for GPUs, and the tuned ones.
#pragma once

#include <type_traits>

#include "backends/common/sptrsv/slice_lane.hpp"
#include "backends/common/sptrsv/sync_free.hpp"
#include "runtime/launch.hpp"
#include "sptrsv/host_kernels.hpp"
#include "sptrsv/teams.hpp"

#ifdef KOKKOS_ENABLE_CUDA
#include "backends/cuda/sptrsv/kernels.hpp"
#endif

namespace quintet::detail::sptrsv {

// On a GPU a team takes one task or slice, for one group of vectors.

template <class Exec, class Vectors, class Scalar, class Ordinal, class Offset>
struct SolveTask {
  CsrLayout<Scalar, Ordinal, Offset> A;
  Exchange<Scalar> exchange;

  KOKKOS_FUNCTION void operator()(const Team<Exec>& team) const {
    const TeamGroup<Exec> group(team);
    const Assignment<Vectors> drawn(exchange, group.ticket(exchange.flags));
    solve_task<PlainLoads>(A, drawn.vectors, group, drawn.piece);
  }
};

template <class Exec, class Vectors, class Scalar, class Ordinal>
struct SolveSlice {
  LevelLayout<Scalar, Ordinal> A;
  Exchange<Scalar> exchange;
  bool draws_tickets;

  KOKKOS_FUNCTION void operator()(const Team<Exec>& team) const {
    const TeamGroup<Exec> group(team);
    const Assignment<Vectors> own(
        exchange, draws_tickets ? group.ticket(exchange.flags) : team.league_rank());
    const Slice<Ordinal> slice = A.arrays.slices[A.first_slice + own.piece];
    solve_slice<0, batch_slots<Scalar>, true, PlainLoads>(
        A.arrays, slice, own.vectors, group, NoRing(), draws_tickets ? slice.gate : -1);
  }
};

struct ByTeams {
  template <class Exec, class Scalar, class Ordinal, class Offset>
  static void solve(const Exec& exec, const CsrLayout<Scalar, Ordinal, Offset>& A,
                    const Exchange<Scalar>& exchange) {
    with_vectors(exchange, [&]<class Vectors>(std::type_identity<Vectors>) {
      Kokkos::parallel_for(A.label, team_policy(exec, A.tasks * exchange.groups()),
                           SolveTask<Exec, Vectors, Scalar, Ordinal, Offset>{A, exchange});
    });
  }

  /// Bands too go slice by slice: a team's barrier would take as long as a ready flag does.
  template <class Exec, template <class, class> class Layout, class Scalar, class Ordinal>
  static void solve(const Exec& exec, const Layout<Scalar, Ordinal>& A,
                    const Exchange<Scalar>& exchange) {
    const LevelLayout<Scalar, Ordinal> all = {A.arrays, 0, A.arrays.count};
    solve_slices(exec, A.label, all, exchange, true);
  }

  template <class Exec, class Scalar, class Ordinal>
  static void solve(const Exec& exec, const LevelLayout<Scalar, Ordinal>& A,
                    const Exchange<Scalar>& exchange) {
    solve_slices(exec, A.label, A, exchange, false);
  }

  template <class Exec, class Scalar, class Ordinal>
  static void solve_slices(const Exec& exec, const char* label,
                           const LevelLayout<Scalar, Ordinal>& A, const Exchange<Scalar>& exchange,
                           bool draws_tickets) {
    const Index teams = (A.end_slice - A.first_slice) * exchange.groups();
    with_vectors(exchange, [&]<class Vectors>(std::type_identity<Vectors>) {
      Kokkos::parallel_for(label, team_policy(exec, teams),
                           SolveSlice<Exec, Vectors, Scalar, Ordinal>{A, exchange, draws_tickets});
    });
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

  template <class Layout, class Scalar>
  static void solve(const Kokkos::Cuda& exec, const Layout& A, const Exchange<Scalar>& exchange) {
    run_cuda(exec, A.label, [&](cudaStream_t stream) {
      return cuda_backend::solve(stream, to_cuda(A), to_cuda(exchange));
    });
  }
};
#endif

/// For a kernel whose threads wait for one another. Of two buffers of flags, the solve before has
/// reset one, but several vectors do not take part in that.
template <class Kernels, class Exec, class Layout, class Scalar>
void reset_and_solve(const Exec& exec, const Layout& A, Exchange<Scalar> exchange) {
  const ReadyFlags<Scalar> flags = exchange.flags;
  if (flags.buffers == 2 && !exchange.has_several()) return Kernels::solve(exec, A, exchange);
  exchange.flags.buffers = 1;
  reset_flags(exec, Kernels::backend, exchange.flags);
  Kernels::solve(exec, A, exchange);
  if (flags.buffers == 2) reset_flags(exec, Kernels::backend, flags);
}

/// Makes flags for reset_and_solve in `memory`, which has their bytes_for(rows, buffers).
template <class Scalar, class Exec>
ReadyFlags<Scalar> make_flags(Context<Exec>& context, std::byte* memory, Index rows, int buffers) {
  const auto flags = ReadyFlags<Scalar>::in(memory, rows, buffers);
  if (buffers == 2) reset_flags(context.exec, context.backend, flags);
  return flags;
}

}  // namespace quintet::detail::sptrsv
