// Posts each rank's level, counted from zero, on a blank board. Like level scheduling itself, this
// needs no guarantee that one team runs while another waits.
#pragma once

#include "sptrsv/generic/team_crew.hpp"

namespace quintet::detail::sptrsv::generic {

inline constexpr const char* levels_label = "quintet::sptrsv::find_levels";

template <class Ordinal, class Offset>
struct PostLevelsInOrder {
  Triangular<Ordinal, Offset> triangle;
  Board<Ordinal> levels;

  KOKKOS_FUNCTION void operator()(Index /*thread*/) const {
    for (Index rank = 0; rank < triangle.pattern.rows; ++rank) {
      Ordinal level = 0;
      triangle.for_each_dependency(rank, [&](Offset /*entry*/, Ordinal dependency) {
        level = max<Ordinal>(level, levels.read(dependency).value() + 1);
      });
      levels.post(rank, level);
    }
  }
};

/// A team gives up after `patience` rounds in which none of its rows came further.
template <class Exec, class Ordinal, class Offset>
struct TryLevels {
  Triangular<Ordinal, Offset> triangle;
  Board<Ordinal> levels;
  int patience;

  KOKKOS_FUNCTION void operator()(const Team<Exec>& team) const {
    const TeamCrew<Exec> crew{team};
    const Index rank = crew.ticket(levels) * crew_lanes + crew.lane();
    bool is_done = rank >= triangle.pattern.rows || !levels.read(rank).is_blank();
    const auto row = triangle.row_at(is_done ? 0 : rank);
    typename Triangular<Ordinal, Offset>::Count next = 0;
    Ordinal level = 0;
    for (int idle = 0; idle < patience && !crew.all(is_done);) {
      const auto before = next;
      for (; !is_done && next < row.length; ++next) {
        const Ordinal dependency = triangle.rank_of(row, next);
        if (dependency >= rank) continue;
        const Note<Ordinal> note = levels.read(dependency);
        if (note.is_blank()) break;
        level = max<Ordinal>(level, note.value() + 1);
      }
      if (!is_done && next == row.length) {
        levels.post(rank, level);
        is_done = true;
      }
      idle = crew.all(next == before) ? idle + 1 : 0;
    }
  }
};

template <class Ordinal>
struct CountBlanks {
  Board<Ordinal> levels;

  KOKKOS_FUNCTION void operator()(Index rank, Index& blanks) const {
    blanks += levels.read(rank).is_blank() ? 1 : 0;
  }
};

template <class Exec, class Ordinal, class Offset>
void post_levels(const Exec& exec, const Triangular<Ordinal, Offset>& triangle,
                 const Board<Ordinal>& levels, [[maybe_unused]] int patience = 1 << 20) {
  using Ticket = typename Board<Ordinal>::Ticket;
  const Index rows = triangle.pattern.rows;
  if constexpr (is_host<Exec>) {
    for_each(exec, levels_label, 1, PostLevelsInOrder<Ordinal, Offset>{triangle, levels});
  } else {
    // Each launch finishes at least the lowest blank rank, and as a rule all of them.
    do {
      fill(exec, levels_label, 1, levels.last_ticket, blank_word<Ticket>);
      Kokkos::parallel_for(levels_label, crews<Ordinal>(exec, ceil_div(rows, crew_lanes)),
                           TryLevels<Exec, Ordinal, Offset>{triangle, levels, patience});
    } while (reduce<Kokkos::Sum>(exec, levels_label, rows, CountBlanks<Ordinal>{levels}) > 0);
  }
}

}  // namespace quintet::detail::sptrsv::generic
