// The generic thread groups, one thread or a Kokkos team, and the kernels that give each row of a
// job to one.
#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cstring>

#include "backends/common/spgemm/bitmap.hpp"
#include "backends/common/spgemm/sort.hpp"
#include "primitives/atomics.hpp"
#include "primitives/parallel.hpp"

namespace quintet::detail::spgemm::generic {

struct SingleThread {
  using Loads = PlainLoads;
  static constexpr bool is_single_thread = true;
  static constexpr int size = 1;
  static constexpr int rank = 0;

  static QUINTET_FUNCTION SingleThread subwarp() { return {}; }
  static QUINTET_FUNCTION void sync() {}
  static QUINTET_FUNCTION bool any(bool flag) { return flag; }

  template <class T, class Sum>
  static QUINTET_FUNCTION Sum scan(T value, Sum& total) {
    total = value;
    return 0;
  }

  template <class T>
  static QUINTET_FUNCTION T least(T value) {
    return value;
  }

  template <class T>
  static QUINTET_FUNCTION T sum(T value) {
    return value;
  }

  /// Only a host thread sorts alone.
  template <class Key>
  static QUINTET_FUNCTION void sort([[maybe_unused]] Key* keys, [[maybe_unused]] int count) {
#ifndef QUINTET_DEVICE_PASS
    std::sort(keys, keys + count);
#endif
  }

  template <class Ordinal>
  static QUINTET_FUNCTION Ordinal claim(Ordinal& slot, Ordinal vacant, Ordinal key) {
    const Ordinal held = slot;
    slot = held == vacant ? key : held;
    return held;
  }

  static QUINTET_FUNCTION void set_bits(std::uint32_t& word, std::uint32_t bits) { word |= bits; }

  template <class Scalar>
  static QUINTET_FUNCTION void add(Scalar& total, Scalar value) {
    total += value;
  }
};

/// Its size is a power of two.
template <class Member>
struct TeamGroup {
  using Loads = PlainLoads;
  static constexpr bool is_single_thread = false;

  const Member& team;
  int size = team.team_size();
  int rank = team.team_rank();

  static QUINTET_FUNCTION SingleThread subwarp() { return {}; }
  QUINTET_FUNCTION void sync() const { team.team_barrier(); }
  static QUINTET_FUNCTION bool any(bool flag) { return flag; }

  template <class T, class Sum>
  QUINTET_FUNCTION Sum scan(T value, Sum& total) const {
    const Sum before = team.team_scan(static_cast<Sum>(value));
    total = before + value;
    team.team_broadcast(total, size - 1);
    return before;
  }

  template <class T>
  QUINTET_FUNCTION T least(T value) const {
    team.team_reduce(Kokkos::Min<T>(value));
    return value;
  }

  template <class T>
  QUINTET_FUNCTION T sum(T value) const {
    team.team_reduce(Kokkos::Sum<T>(value));
    return value;
  }

  template <class Key>
  QUINTET_FUNCTION void sort(Key* keys, int count) const {
    for (std::uint32_t half = 1; half < static_cast<std::uint32_t>(count); half *= 2) {
      merge_halves(*this, keys, count, 2 * half, 1);
    }
  }

  template <class Ordinal>
  static QUINTET_FUNCTION Ordinal claim(Ordinal& slot, Ordinal vacant, Ordinal key) {
    return Kokkos::atomic_compare_exchange(&slot, vacant, key);
  }

  static QUINTET_FUNCTION void set_bits(std::uint32_t& word, std::uint32_t bits) {
    if ((*static_cast<volatile std::uint32_t*>(&word) & bits) == 0) Kokkos::atomic_or(&word, bits);
  }

  template <class Scalar>
  static QUINTET_FUNCTION void add(Scalar& total, Scalar value) {
    add_atomically(total, value);
  }
};

/// On a CPU. A bin's rows are about equally long, so threads take runs of them round-robin.
template <class Accumulator, class Job>
struct ByWorkers {
  Job job;

  void operator()(Index worker) const {
    constexpr Index turns = 16;
    constexpr Index longest_run = 1024;
    const Job mine = job;  // a copy, which the compiler knows that no store to C aliases
    const Index run = std::clamp(mine.rows / (mine.groups * turns), Index{1}, longest_run);
    std::byte* table = mine.tables + worker * mine.shape.table_bytes;
    if constexpr (requires { Accumulator::needs_clear_table; })
      std::memset(table, 0, mine.shape.spare_at + mine.shape.words * sizeof(std::uint32_t));
    for (Index first = worker * run; first < mine.rows; first += mine.groups * run) {
      for (Index position = first; position < min(first + run, mine.rows); ++position) {
        accumulate<Accumulator>(SingleThread(), mine, position, nullptr, table);
      }
    }
  }
};

template <class Accumulator, class Job>
struct ByThreads {
  Job job;

  KOKKOS_FUNCTION void operator()(Index position) const {
    accumulate<Accumulator>(SingleThread(), job, position, nullptr, nullptr);
  }
};

inline constexpr int scratch_alignment = 16;

template <class Member>
KOKKOS_FUNCTION std::byte* scratch_of(const Member& team, std::size_t bytes) {
  return static_cast<std::byte*>(team.team_shmem().get_shmem_aligned(bytes, scratch_alignment));
}

template <class Accumulator, bool IsInWorkspace, class Job>
struct ByTeams {
  Job job;

  KOKKOS_FUNCTION std::size_t scratch_bytes() const {
    return job.shape.traversal_bytes + (IsInWorkspace ? 0 : job.shape.table_bytes);
  }

  template <class Member>
  KOKKOS_FUNCTION void operator()(const Member& team) const {
    std::byte* b_rows = scratch_of(team, scratch_bytes());
    std::byte* table = IsInWorkspace ? job.tables + team.league_rank() * job.shape.table_bytes
                                     : b_rows + job.shape.traversal_bytes;
    for (Index position = team.league_rank(); position < job.rows; position += team.league_size()) {
      accumulate<Accumulator>(TeamGroup<Member>{team}, job, position, b_rows, table);
      team.team_barrier();
    }
  }
};

template <class Job>
struct ByParts {
  Job job;

  KOKKOS_FUNCTION std::size_t scratch_bytes() const { return job.shape.traversal_bytes; }

  template <class Member>
  KOKKOS_FUNCTION void operator()(const Member& team) const {
    run_stage(TeamGroup<Member>{team}, job, team.league_rank(), scratch_of(team, scratch_bytes()));
  }
};

template <class Exec, class Body>
void run_teams(const Exec& exec, const char* label, Index count, const Body& body) {
  if (count == 0) return;
  Teams<Exec> teams(exec, static_cast<int>(count), body.job.shape.threads);
  teams.set_scratch_size(0, Kokkos::PerTeam(body.scratch_bytes() + scratch_alignment));
  Kokkos::parallel_for(label, teams, body);
}

template <class Accumulator, bool IsInWorkspace = false, class Exec, class Job>
void run_groups(const Exec& exec, const char* label, const Job& job) {
  if constexpr (is_host<Exec>) {
    for_each(exec, label, job.groups, ByWorkers<Accumulator, Job>{job});
  } else if constexpr (requires { Accumulator::needs_no_scratch; }) {
    for_each(exec, label, job.rows, ByThreads<Accumulator, Job>{job});
  } else {
    constexpr Index most_teams = 1 << 22;
    run_teams(exec, label, IsInWorkspace ? job.groups : min(job.rows, most_teams),
              ByTeams<Accumulator, IsInWorkspace, Job>{job});
  }
}

}  // namespace quintet::detail::spgemm::generic
