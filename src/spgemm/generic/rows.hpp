// The generic kernels that give each row of a job to a thread group.
#pragma once

#include <cstring>

#include "backends/common/spgemm/dense.hpp"
#include "backends/common/spgemm/hash.hpp"
#include "backends/common/spgemm/merge.hpp"
#include "backends/common/spgemm/sort.hpp"
#include "backends/common/spgemm/split_bitmap.hpp"
#include "primitives/parallel.hpp"
#include "spgemm/generic/thread_groups.hpp"

namespace quintet::detail::spgemm::generic {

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

template <class Exec, class Job>
void run_job(const Exec& exec, const char* label, const Job& job) {
  switch (job.shape.algorithm) {
    case SpgemmAlgorithm::reg_spgemm:
      if (job.shape.heads == few_heads) return run_groups<DirectMerge<few_heads>>(exec, label, job);
      return run_groups<DirectMerge<thread_items>>(exec, label, job);
    case SpgemmAlgorithm::smem_spgemm:
      return run_groups<TwoLevelMerge>(exec, label, job);
    case SpgemmAlgorithm::reg_merge:
      return run_groups<StagedMerge>(exec, label, job);
    case SpgemmAlgorithm::reg_sort:
      return run_groups<SortAccumulator<std::uint64_t>>(exec, label, job);
    case SpgemmAlgorithm::bitmap:
      if constexpr (is_host<Exec>) {
        if (job.shape.capacity > 0) return run_groups<DenseAccumulator>(exec, label, job);
      } else if (job.shape.parts > 1) {
        return run_teams(exec, label, tasks_of(job), ByParts<Job>{job});
      }
      return run_groups<BitmapAccumulator>(exec, label, job);
    case SpgemmAlgorithm::global_hash:
      return run_groups<HashAccumulator, !is_host<Exec>>(exec, label, job);
    default:
      return run_groups<HashAccumulator>(exec, label, job);
  }
}

}  // namespace quintet::detail::spgemm::generic
