// Runs ILU(0) in a given pattern: its tasks in the order of the levels, and its kernels for CPUs
// and GPUs. elimination.hpp has the algorithm.
#pragma once

#include <algorithm>
#include <limits>

#include "backends/common/sptrsv/elimination.hpp"
#include "primitives/sort.hpp"
#include "sptrsv/analysis.hpp"
#include "sptrsv/host_elimination.hpp"
#include "sptrsv/kernels.hpp"

namespace quintet::detail::sptrsv {

template <class Exec, class Scalar, class Ordinal, class Offset>
struct EliminateTask {
  Elimination<Scalar, Ordinal, Offset> job;

  KOKKOS_FUNCTION void operator()(const Team<Exec>& team) const {
    const TeamGroup<Exec> group(team);
    for (Index task = 0; (task = group.ticket(job.factors)) < job.task_count;) {
      if (job.look_ups != nullptr) {
        eliminate<group_lanes, true, PlainLoads>(job, group, task);
      } else {
        eliminate<group_lanes, false, PlainLoads>(job, group, task);
      }
    }
  }
};

template <int Lanes, class Scalar, class Ordinal, class Offset>
struct RecordLookUps {
  Elimination<Scalar, Ordinal, Offset> job;

  KOKKOS_FUNCTION void operator()(Index thread) const {
    record_look_ups<Lanes, PlainLoads>(job, thread / Lanes, static_cast<int>(thread % Lanes));
  }
};

template <class Exec>
struct GenericFactoring {
  /// On a CPU each of the resident tasks is a thread, with `work_each` elements of `work`.
  template <class Scalar, class Ordinal, class Offset>
  static void run(const Exec& exec, const Elimination<Scalar, Ordinal, Offset>& job,
                  [[maybe_unused]] Scalar* work, [[maybe_unused]] Index work_each) {
    if constexpr (is_host<Exec>) {
      // Each thread has a few tickets for each level.
      constexpr Index longest_run = 16;
      const Index run =
          std::clamp(job.level_tasks / (2 * job.resident_tasks), Index{1}, longest_run);
      for_each(exec, job.label, job.resident_tasks, [&](Index thread) {
        RowEliminator rows(job, work + thread * work_each);
        for (Index first = 0; (first = draw_ticket(job.factors) * run) < job.task_count;) {
          const Index end = min(first + run, job.task_count);
          for (Index task = first; task < end; ++task) {
            const Index start = job.pattern.offsets[job.tasks[task].row];
            __builtin_prefetch(job.pattern.columns + start);
            __builtin_prefetch(reinterpret_cast<const Scalar*>(job.factors.words) + start, 1);
          }
          for (Index task = first; task < end; ++task) rows.eliminate(job.tasks[task].row);
        }
      });
    } else {
      Kokkos::parallel_for(job.label, team_policy(exec, job.resident_tasks),
                           EliminateTask<Exec, Scalar, Ordinal, Offset>{job});
    }
  }
};

template <class Exec>
struct TunedFactoring;

#ifdef KOKKOS_ENABLE_CUDA
template <>
struct TunedFactoring<Kokkos::Cuda> {
  template <class Scalar, class Ordinal, class Offset>
  static void run(const Kokkos::Cuda& exec, const Elimination<Scalar, Ordinal, Offset>& job,
                  Scalar* /*work*/, Index /*work_each*/) {
    run_cuda(exec, job.label,
             [&](cudaStream_t stream) { return cuda_backend::factor(stream, to_cuda(job)); });
  }
};
#endif

/// Finds each row's diagonal entry, and returns the first row that has none, or the number of rows.
template <class Exec, class Ordinal, class Offset>
Index find_pivots(const Exec& exec, const CsrPattern<Ordinal, Offset>& A, Offset* pivots) {
  const auto missing = find_first(
      exec, "quintet::sptrsv::find_pivots", A.rows, KOKKOS_LAMBDA(Index row) {
        const Index end = A.offsets[row + 1];
        const Index k =
            partition_point(A.offsets[row], end, [&](Index i) { return A.columns[i] < row; });
        pivots[row] = static_cast<Offset>(k);
        return k == end || A.columns[k] != row;
      });
  return missing.value_or(A.rows);
}

template <class Ordinal, class Offset>
struct TaskList {
  const EliminationTask<Ordinal, Offset>* tasks;
  Index count;
  Index batches;
};

/// Of A's first `rows` rows, by level.
template <class Exec, class Ordinal, class Offset>
TaskList<Ordinal, Offset> list_tasks(Context<Exec>& context, const CsrPattern<Ordinal, Offset>& A,
                                     const Offset* pivots, Index rows,
                                     const Levelled<Ordinal, Offset>& lower, int lanes, int batch) {
  constexpr const char* label = "quintet::sptrsv::factor_tasks";
  const Index count = lower.triangle.pattern.rows;
  const SortKeys format(lower.levels.count, count);
  const std::uint64_t* sorted = sorted_keys(
      context, label, format, count,
      KOKKOS_LAMBDA(Index index) { return format.pack(lower.levels.of_index[index], index); });
  auto* firsts = context.template temporary<Index>(count + 1);
  const Index total = offsets_from_sizes(
      context.exec, label, count, firsts, KOKKOS_LAMBDA(Index position) {
        const Index row = lower.row_of(format.index(sorted[position]));
        return row >= 0 && row < rows ? ceil_div(row_length(A, row), lanes) : 0;
      });
  auto* tasks = context.template persistent<EliminationTask<Ordinal, Offset>>(label, total);
  auto* batches = context.template temporary<Index>(total);
  for_each(
      context.exec, label, total, KOKKOS_LAMBDA(Index task) {
        const Index position = segment_of(firsts, count, task);
        const Ordinal row = lower.row_of(format.index(sorted[position]));
        const auto end =
            static_cast<Offset>(A.offsets[row + 1] - (firsts[position + 1] - 1 - task) * lanes);
        tasks[task] = EliminationTask<Ordinal, Offset>{0, end, row};
        batches[task] = TaskSpan<Offset>(A, pivots, row, end, lanes).batches(batch);
      });
  const Index batch_count = scan(
      context.exec, label, total, KOKKOS_LAMBDA(Index task) { return batches[task]; },
      KOKKOS_LAMBDA(Index task, Index before) {
        if (task < total) tasks[task].first_batch = before;
      });
  return {tasks, total, batch_count};
}

template <class Scalar>
KOKKOS_INLINE_FUNCTION auto real_part(const Scalar& value) {
  if constexpr (Parts<Scalar>::count == 1) {
    return value;
  } else {
    return value.real();
  }
}

template <class Scalar>
KOKKOS_INLINE_FUNCTION bool is_finite(const Scalar& value) {
  return value * Scalar(0) == Scalar(0);
}

/// The first of `rows` rows whose pivot is zero or not finite, or else not positive if it must be.
template <class Exec, class Scalar, class Offset>
std::optional<Index> find_bad_pivot(const Exec& exec, Index rows, const Offset* pivots,
                                    const Scalar* values, bool must_be_positive) {
  return find_first(
      exec, "quintet::sptrsv::check_pivots", rows, KOKKOS_LAMBDA(Index row) {
        const Scalar pivot = values[pivots[row]];
        return !is_finite(pivot) || pivot == Scalar(0) ||
               (must_be_positive && real_part(pivot) <= 0);
      });
}

template <class Exec, class Scalar, class Ordinal, class Offset>
class Factoring {
 public:
  Factoring() = default;

  /// `factors` has at least one row. Finds the levels of `lower`, its lower triangle, if the rows
  /// may be factored in parallel.
  Factoring(Context<Exec>& context, const CsrPattern<Ordinal, Offset>& pattern, Scalar* factors,
            const InitialValues<Scalar, Offset>& initial, Analysis<Ordinal, Offset>& lower,
            const DeviceProfile& profile)
      : backend_(context.backend), values_(factors), longest_(lower.features.sums.longest) {
    constexpr const char* label = "quintet::sptrsv::factor_tasks";
    const Index threads = is_host<Exec> ? context.exec.concurrency() : 0;
    const auto [pivots, counter] =
        context.template persistent_together<Offset, std::uint64_t>(label, pattern.rows, 1);
    sound_rows_ = find_pivots(context.exec, pattern, pivots);
    job_.pattern = pattern;
    job_.pivots = pivots;
    job_.initial = initial;
    job_.factors =
        ReadyFlags<Scalar>{counter, reinterpret_cast<WordOf<Scalar>*>(factors), pattern.entries};
    job_.task_count = sound_rows_;
    job_.resident_tasks = 1;
    if (threads != 1) add_levels(context, lower, profile);
    // A CPU's threads gain only if each has enough of a level to outlast a wait for another.
    constexpr Index least_entries_each = 128;
    if (!is_host<Exec> ||
        (threads > 1 && pattern.entries / lower.features.levels >= least_entries_each * threads)) {
      go_by_level(context, lower.levelled, profile);
    }
    if constexpr (is_host<Exec>) {
      std::tie(work_, places_) = context.template persistent_together<Scalar, Ordinal>(
          label, job_.resident_tasks * work_each(), job_.tasks == nullptr ? pattern.rows : 0);
    }
  }

  /// Factors the caller's values, and throws SingularError for the first bad pivot. Waits.
  void run(const Exec& exec, const Scalar* given) {
    job_.initial.values = given;
    eliminate_all(exec);
    const bool is_cholesky = job_.initial.mirror != Mirror::none;
    if (const auto row = find_bad_pivot(exec, sound_rows_, job_.pivots, values_, is_cholesky)) {
      const Scalar pivot = element_at(exec, values_ + element_at(exec, job_.pivots + *row));
      throw SingularError(*row, pivot == Scalar(0) ? "a pivot of zero"
                                : is_finite(pivot) ? "a pivot that is not positive"
                                                   : "a pivot that is not finite");
    }
    if (sound_rows_ < job_.pattern.rows) throw SingularError(sound_rows_, true);
  }

 private:
  /// With a gap, so that no two threads share a line of the cache.
  Index work_each() const { return longest_ + 2 * Index{spare_places}; }

  void eliminate_all(const Exec& exec) const {
    if constexpr (is_host<Exec>) {
      if (places_ != nullptr) {
        return for_each(exec, job_.label, 1,
                        [&](Index /*alone*/) { eliminate_alone(job_, values_, work_, places_); });
      }
    }
    fill(exec, reset_label, 1, job_.factors.last_ticket, sentinel<std::uint64_t>);
    fill(exec, reset_label, job_.pattern.entries * Parts<Scalar>::count, job_.factors.words,
         sentinel<WordOf<Scalar>>);
    with_backend<Exec, TunedFactoring, GenericFactoring>(
        backend_, [&](auto kernels) { kernels.run(exec, job_, work_, work_each()); });
  }

  void go_by_level(Context<Exec>& context, const Levelled<Ordinal, Offset>& lower,
                   [[maybe_unused]] const DeviceProfile& profile) {
    const auto& A = job_.pattern;
    if constexpr (is_host<Exec>) {
      job_.tasks = list_tasks(context, A, job_.pivots, sound_rows_, lower,
                              std::numeric_limits<int>::max(), 1)
                       .tasks;
      job_.resident_tasks = context.exec.concurrency();
      job_.level_tasks = sound_rows_ / lower.levels.count;
    } else {
      const bool can_record = longest_ <= longest_recorded_row;
      const bool is_short =
          can_record && backend_ == Backend::tuned && A.entries <= short_task_lanes * A.rows;
      job_.lanes = is_short ? short_task_lanes : group_lanes;
      const int batch = elimination_batch<Scalar>(job_.lanes);
      const auto list = list_tasks(context, A, job_.pivots, sound_rows_, lower, job_.lanes, batch);
      job_.tasks = list.tasks;
      job_.task_count = list.count;
      // Enough levels to hide a task's loads, and no more than a GPU holds.
      constexpr Index levels_ahead = 48;
      constexpr Index gate_levels = 7;
      const Index level_tasks = ceil_div(list.count, lower.levels.count);
      constexpr Index threads_a_processor = 2048;
      const Index most = profile.processors * threads_a_processor / job_.lanes;
      job_.resident_tasks = std::clamp(levels_ahead * level_tasks, most / 16, most);
      job_.gate_distance = max(gate_levels * level_tasks, Index{1});
      if (can_record) record(context, (list.batches * batch / 4 + 1) * job_.lanes);
    }
  }

  void record(Context<Exec>& context, Index words) {
    constexpr const char* label = "quintet::sptrsv::look_ups";
    job_.look_ups = context.template persistent<std::uint32_t>(label, words);
    const Index threads = job_.task_count * job_.lanes;
    if (job_.lanes == group_lanes) {
      for_each(context.exec, label, threads,
               RecordLookUps<group_lanes, Scalar, Ordinal, Offset>{job_});
    } else {
      for_each(context.exec, label, threads,
               RecordLookUps<short_task_lanes, Scalar, Ordinal, Offset>{job_});
    }
  }

  Backend backend_ = Backend::generic;
  Elimination<Scalar, Ordinal, Offset> job_ = {};
  Scalar* values_ = nullptr;
  Index sound_rows_ = 0;  // before the first with no diagonal entry, which are all that is factored
  Index longest_ = 0;
  Scalar* work_ = nullptr;
  Ordinal* places_ = nullptr;  // if one thread of a CPU takes all the rows
};

}  // namespace quintet::detail::sptrsv
