// Posts each index's level, counted from zero, on a blank flags. Like level scheduling itself, this
// needs no guarantee that one team runs while another waits.
#pragma once

#include "sptrsv/generic/team_group.hpp"

namespace quintet::detail::sptrsv::generic {

inline constexpr const char* levels_label = "quintet::sptrsv::find_levels";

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

/// A team gives up after `patience` rounds in which none of its rows came further.
template <class Exec, class Ordinal, class Offset>
struct TryLevels {
  Triangular<Ordinal, Offset> triangle;
  ReadyFlags<Ordinal> levels;
  int patience;

  KOKKOS_FUNCTION void operator()(const Team<Exec>& team) const {
    const TeamGroup<Exec> group{team};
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

template <class Exec, class Ordinal, class Offset>
void publish_levels(const Exec& exec, const Triangular<Ordinal, Offset>& triangle,
                    const ReadyFlags<Ordinal>& levels, [[maybe_unused]] int patience = 1 << 20) {
  using Ticket = typename ReadyFlags<Ordinal>::Ticket;
  const Index rows = triangle.pattern.rows;
  if constexpr (is_host<Exec>) {
    for_each(exec, levels_label, 1, LevelsInOrder<Ordinal, Offset>{triangle, levels});
  } else {
    // Each launch finishes at least the lowest blank index, and as a rule all of them.
    do {
      fill(exec, levels_label, 1, levels.last_ticket, sentinel<Ticket>);
      Kokkos::parallel_for(levels_label, team_policy<Ordinal>(exec, ceil_div(rows, group_lanes)),
                           TryLevels<Exec, Ordinal, Offset>{triangle, levels, patience});
    } while (reduce<Kokkos::Sum>(exec, levels_label, rows, CountPending<Ordinal>{levels}) > 0);
  }
}

}  // namespace quintet::detail::sptrsv::generic
