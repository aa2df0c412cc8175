// Finds level sets in one sequential pass on a CPU, and sync-free on a GPU, where each row
// publishes its level as a solve publishes its result.
#include "sptrsv/level_sets.hpp"

#include "instances.hpp"
#include "sptrsv/teams.hpp"

#ifdef KOKKOS_ENABLE_CUDA
#include "backends/cuda/sptrsv/kernels.hpp"
#endif

namespace quintet::detail::sptrsv {
namespace {

constexpr const char* levels_label = "quintet::sptrsv::find_levels";

template <class Ordinal, class Offset>
struct LevelsInOrder {
  Triangular<Ordinal, Offset> triangle;
  ReadyFlags<Ordinal> levels;

  KOKKOS_FUNCTION void operator()(Index /*thread*/) const {
    for (Index index = 0; index < triangle.pattern.rows; ++index) {
      Ordinal level = 0;
      triangle.for_each_dependency(index, [&](Offset /*entry*/, Ordinal dependency) {
        level = max<Ordinal>(level, levels.read(dependency).value() + 1);
      });
      levels.publish(index, level);
    }
  }
};

/// A lane to a row. It leaves pending the rows that it gives up on.
template <class Exec, class Ordinal, class Offset>
struct TryLevels {
  Triangular<Ordinal, Offset> triangle;
  ReadyFlags<Ordinal> levels;
  int patience;

  KOKKOS_FUNCTION void operator()(const Team<Exec>& team) const {
    const TeamGroup<Exec> group(team);
    const Index index = group.ticket(levels) * group_lanes + group.lane();
    bool is_done = index >= triangle.pattern.rows || !levels.read(index).is_pending();
    const auto row = triangle.row_at(is_done ? 0 : index);
    typename Triangular<Ordinal, Offset>::Count next = 0;
    Ordinal level = 0;
    for (int idle = 0; idle < patience && !group.all(is_done);) {
      const auto before = next;
      for (; !is_done && next < row.length; ++next) {
        const Ordinal dependency = triangle.column_index(row, next);
        if (dependency >= index) continue;
        const Flag<Ordinal> flag = levels.read(dependency);
        if (flag.is_pending()) break;
        level = max<Ordinal>(level, flag.value() + 1);
      }
      if (!is_done && next == row.length) {
        levels.publish(index, level);
        is_done = true;
      }
      idle = group.all(next == before) ? idle + 1 : 0;
    }
  }
};

template <class Ordinal>
struct CountPending {
  ReadyFlags<Ordinal> levels;

  KOKKOS_FUNCTION void operator()(Index index, Index& pending) const {
    pending += levels.read(index).is_pending() ? 1 : 0;
  }
};

template <class Exec>
struct GenericLevels {
  template <class Ordinal, class Offset>
  static void publish(const Exec& exec, const Triangular<Ordinal, Offset>& triangle,
                      const ReadyFlags<Ordinal>& levels, [[maybe_unused]] int patience) {
    using Ticket = typename ReadyFlags<Ordinal>::Ticket;
    const Index rows = triangle.pattern.rows;
    if constexpr (is_host<Exec>) {
      for_each(exec, levels_label, 1, LevelsInOrder<Ordinal, Offset>{triangle, levels});
    } else {
      // Each launch finishes at least the lowest pending row, and as a rule all of them.
      do {
        fill(exec, levels_label, 1, levels.last_ticket, sentinel<Ticket>);
        Kokkos::parallel_for(levels_label, team_policy(exec, ceil_div(rows, group_lanes)),
                             TryLevels<Exec, Ordinal, Offset>{triangle, levels, patience});
      } while (reduce<Kokkos::Sum>(exec, levels_label, rows, CountPending<Ordinal>{levels}) > 0);
    }
  }
};

template <class Exec>
struct TunedLevels;

#ifdef KOKKOS_ENABLE_CUDA
template <>
struct TunedLevels<Kokkos::Cuda> {
  template <class Ordinal, class Offset>
  static void publish(const Kokkos::Cuda& exec, const Triangular<Ordinal, Offset>& triangle,
                      const ReadyFlags<Ordinal>& levels, int /*patience*/) {
    run_cuda(exec, levels_label, [&](cudaStream_t stream) {
      return cuda_backend::publish_levels(stream, triangle, levels);
    });
  }
};
#endif

}  // namespace

template <class Exec, class Ordinal, class Offset>
LevelSets<Ordinal> find_level_sets(Context<Exec>& context,
                                   const Triangular<Ordinal, Offset>& triangle, int patience) {
  const Index rows = triangle.pattern.rows;
  const auto flags = ReadyFlags<Ordinal>::in(
      context.template temporary<std::byte>(ReadyFlags<Ordinal>::bytes_for(rows)), rows);
  reset_flags(context.exec, context.backend, flags);
  with_backend<Exec, TunedLevels, GenericLevels>(context.backend, [&](auto kernels) {
    kernels.publish(context.exec, triangle, flags, patience);
  });
  const auto* levels = reinterpret_cast<const Ordinal*>(flags.words);
  const Index last_level = reduce<Kokkos::Max>(
      context.exec, "quintet::sptrsv::count_levels", rows,
      KOKKOS_LAMBDA(Index index, Index & last) { last = max(last, Index{levels[index]}); });
  return {levels, last_level + 1};
}

#define QUINTET_INSTANTIATE(Exec, Ordinal, Offset)                                                \
  template LevelSets<Ordinal> find_level_sets(Context<Exec>&, const Triangular<Ordinal, Offset>&, \
                                              int);
QUINTET_FOR_SPACE_ORDINAL_OFFSET(QUINTET_INSTANTIATE)

}  // namespace quintet::detail::sptrsv
