// The generic kernels that give each row of a job to a crew.
#pragma once

#include "backends/common/spgemm/bitmap.hpp"
#include "backends/common/spgemm/hash.hpp"
#include "backends/common/spgemm/merge.hpp"
#include "backends/common/spgemm/sort.hpp"
#include "core/parallel.hpp"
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
    for (Index first = worker * run; first < mine.rows; first += mine.crews * run) {
      for (Index place = first; place < smaller(first + run, mine.rows); ++place) {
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

template <class Accumulator, bool IsInWorkspace, class Job>
struct ByTeams {
  static constexpr int alignment = 16;

  Job job;

  KOKKOS_FUNCTION std::size_t scratch_bytes() const {
    return job.shape.list_bytes + (IsInWorkspace ? 0 : job.shape.table_bytes);
  }

  template <class Member>
  KOKKOS_FUNCTION void operator()(const Member& team) const {
    auto* lists =
        static_cast<std::byte*>(team.team_shmem().get_shmem_aligned(scratch_bytes(), alignment));
    std::byte* table = IsInWorkspace ? job.tables + team.league_rank() * job.shape.table_bytes
                                     : lists + job.shape.list_bytes;
    for (Index place = team.league_rank(); place < job.rows; place += team.league_size()) {
      accumulate<Accumulator>(TeamCrew<Member>{team}, job, place, lists, table);
      team.team_barrier();
    }
  }
};

template <class Accumulator, bool IsInWorkspace = false, class Exec, class Job>
void run_crews(const Exec& exec, const char* label, const Job& job) {
  if constexpr (is_host<Exec>) {
    for_each(exec, label, job.crews, ByWorkers<Accumulator, Job>{job});
  } else if constexpr (requires { Accumulator::needs_no_scratch; }) {
    for_each(exec, label, job.rows, ByThreads<Accumulator, Job>{job});
  } else {
    constexpr Index most_teams = 1 << 22;
    const ByTeams<Accumulator, IsInWorkspace, Job> body = {job};
    Teams<Exec> teams(exec,
                      static_cast<int>(IsInWorkspace ? job.crews : smaller(job.rows, most_teams)),
                      job.shape.threads);
    teams.set_scratch_size(0, Kokkos::PerTeam(body.scratch_bytes() + body.alignment));
    Kokkos::parallel_for(label, teams, body);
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
      return run_crews<BitmapAccumulator>(exec, label, job);
    case SpgemmAlgorithm::global_hash:
      return run_crews<HashAccumulator, !is_host<Exec>>(exec, label, job);
    default:
      return run_crews<HashAccumulator>(exec, label, job);
  }
}

}  // namespace quintet::detail::spgemm::generic
