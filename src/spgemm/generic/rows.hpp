// The generic kernels that give each row of a job to a crew.
#pragma once

#include <cstring>

#include "backends/common/spgemm/dense.hpp"
#include "backends/common/spgemm/hash.hpp"
#include "backends/common/spgemm/merge.hpp"
#include "backends/common/spgemm/sort.hpp"
#include "backends/common/spgemm/split_bitmap.hpp"
#include "primitives/parallel.hpp"
#include "spgemm/generic/crews.hpp"

namespace quintet::detail::spgemm::generic {

/// On a CPU. A bin's rows are about equally long, so threads simply take turns at runs of them.
template <class Accumulator, class Job>
struct ByWorkers {
  Job job;

  void operator()(Index worker) const {
    constexpr Index turns = 16;
    constexpr Index longest_run = 1024;
    const Job mine = job;  // which no store to C can then be taken to change
    const Index run = std::clamp(mine.rows / (mine.crews * turns), Index{1}, longest_run);
    std::byte* table = mine.tables + worker * mine.shape.table_bytes;
    if constexpr (requires { Accumulator::needs_clear_table; })
      std::memset(table, 0, mine.shape.spare_at + mine.shape.words * sizeof(std::uint32_t));
    for (Index first = worker * run; first < mine.rows; first += mine.crews * run) {
      for (Index place = first; place < min(first + run, mine.rows); ++place) {
        accumulate<Accumulator>(Solo(), mine, place, nullptr, table);
      }
    }
  }
};

template <class Accumulator, class Job>
struct ByThreads {
  Job job;

  KOKKOS_FUNCTION void operator()(Index place) const {
    accumulate<Accumulator>(Solo(), job, place, nullptr, nullptr);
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
    return job.shape.list_bytes + (IsInWorkspace ? 0 : job.shape.table_bytes);
  }

  template <class Member>
  KOKKOS_FUNCTION void operator()(const Member& team) const {
    std::byte* lists = scratch_of(team, scratch_bytes());
    std::byte* table = IsInWorkspace ? job.tables + team.league_rank() * job.shape.table_bytes
                                     : lists + job.shape.list_bytes;
    for (Index place = team.league_rank(); place < job.rows; place += team.league_size()) {
      accumulate<Accumulator>(TeamCrew<Member>{team}, job, place, lists, table);
      team.team_barrier();
    }
  }
};

template <class Job>
struct ByParts {
  Job job;

  KOKKOS_FUNCTION std::size_t scratch_bytes() const { return job.shape.list_bytes; }

  template <class Member>
  KOKKOS_FUNCTION void operator()(const Member& team) const {
    run_stage(TeamCrew<Member>{team}, job, team.league_rank(), scratch_of(team, scratch_bytes()));
  }
};

template <class Exec, class Body>
void run_teams(const Exec& exec, const char* label, Index count, const Body& body) {
  Teams<Exec> teams(exec, static_cast<int>(count), body.job.shape.threads);
  teams.set_scratch_size(0, Kokkos::PerTeam(body.scratch_bytes() + scratch_alignment));
  Kokkos::parallel_for(label, teams, body);
}

template <class Accumulator, bool IsInWorkspace = false, class Exec, class Job>
void run_crews(const Exec& exec, const char* label, const Job& job) {
  if constexpr (is_host<Exec>) {
    for_each(exec, label, job.crews, ByWorkers<Accumulator, Job>{job});
  } else if constexpr (requires { Accumulator::needs_no_scratch; }) {
    for_each(exec, label, job.rows, ByThreads<Accumulator, Job>{job});
  } else {
    constexpr Index most_teams = 1 << 22;
    run_teams(exec, label, IsInWorkspace ? job.crews : min(job.rows, most_teams),
              ByTeams<Accumulator, IsInWorkspace, Job>{job});
  }
}

template <class Exec, class Job>
void run_job(const Exec& exec, const char* label, const Job& job) {
  switch (job.shape.algorithm) {
    case SpgemmAlgorithm::reg_spgemm:
      if (job.shape.heads == few_heads) return run_crews<DirectMerge<few_heads>>(exec, label, job);
      return run_crews<DirectMerge<thread_items>>(exec, label, job);
    case SpgemmAlgorithm::smem_spgemm:
      return run_crews<TwoLevelMerge>(exec, label, job);
    case SpgemmAlgorithm::reg_merge:
      return run_crews<StagedMerge>(exec, label, job);
    case SpgemmAlgorithm::reg_sort:
      return run_crews<SortAccumulator<std::uint64_t>>(exec, label, job);
    case SpgemmAlgorithm::bitmap:
      if constexpr (is_host<Exec>) {
        if (job.shape.capacity > 0) return run_crews<DenseAccumulator>(exec, label, job);
      } else if (job.shape.parts > 1) {
        return run_teams(exec, label, tasks_of(job), ByParts<Job>{job});
      }
      return run_crews<BitmapAccumulator>(exec, label, job);
    case SpgemmAlgorithm::global_hash:
      return run_crews<HashAccumulator, !is_host<Exec>>(exec, label, job);
    default:
      return run_crews<HashAccumulator>(exec, label, job);
  }
}

}  // namespace quintet::detail::spgemm::generic
