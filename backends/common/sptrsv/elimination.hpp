// Sync-free ILU(0) on a GPU, row by row (the IKJ order), with a lane for each entry.
//
// Each value of the factors is its own ready flag, as in ready_flags.hpp. A task is a row, or for a
// longer row as many consecutive entries as a thread group has lanes. Tasks are numbered by level.
// For each column k of the row's part in L, every later entry (i, j) looks up j in row k of U, and
// subtracts L(i, k) * U(k, j). The look-ups need no values, so the analysis records them.
#pragma once

#include "backends/common/sptrsv/arithmetic.hpp"

namespace quintet::detail::sptrsv {

/// In IC(0), the triangle that is not read, but taken as the conjugate transpose of the other.
enum class Mirror { none, upper, lower };

/// The values to be factored, in the factors' pattern.
template <class Scalar, class Offset>
struct InitialValues {
  const Scalar* values = nullptr;   // the caller's
  const Offset* sources = nullptr;  // in those; null if they have the factors' own pattern
  const Offset* starts = nullptr;   // of each entry's sources; null if each has one
  Mirror mirror = Mirror::none;
  double shift = 0;

  QUINTET_FUNCTION Scalar at(Index entry, Index row, Index column) const {
    using Real = typename Parts<Scalar>::Part;
    Scalar sum(column == row ? static_cast<Real>(shift) : Real{0});
    const Index end = starts == nullptr ? entry + 1 : Index{starts[entry + 1]};
    for (Index k = starts == nullptr ? entry : Index{starts[entry]}; k < end; ++k) {
      sum += values[sources == nullptr ? k : Index{sources[k]}];
    }
    if constexpr (Parts<Scalar>::count == 2) {
      if (mirror == Mirror::upper ? column > row : mirror == Mirror::lower && column < row) {
        return Scalar(sum.real(), -sum.imag());
      }
    }
    return sum;
  }
};

/// The lanes of a task in the tuned kernel, where most rows have no more entries than this.
inline constexpr int short_task_lanes = 8;

/// The entries of L that a task takes at a time.
template <class Scalar>
constexpr QUINTET_FUNCTION int elimination_batch(int lanes) {
  return lanes <= short_task_lanes || sizeof(Scalar) > sizeof(double) ? 4 : 8;
}

template <class Ordinal, class Offset>
struct EliminationTask {
  Index first_batch;  // among all tasks' batches
  Offset end;         // of its entries. Only a row's first task has fewer than there are lanes.
  Ordinal row;
};

/// The rows of U may be this long for look-ups to be recorded.
inline constexpr Index longest_recorded_row = 255;

template <class Scalar, class Ordinal, class Offset>
struct Elimination {
  static constexpr const char* label = "quintet::sptrsv::factor";

  CsrPattern<Ordinal, Offset> pattern;  // sorted, with no repeats
  const Offset* pivots;                 // each row's diagonal entry
  InitialValues<Scalar, Offset> initial;
  ReadyFlags<Scalar> factors;
  const EliminationTask<Ordinal, Offset>* tasks;
  Index task_count;
  int lanes;
  Index resident_tasks;  // more would only wait
  Index level_tasks;     // on average, on a CPU
  Index gate_distance;   // in tasks: one that must wait first polls the task so far before it
  /// For each batch and lane, a byte for each entry of L: how far past that row's pivot the lane's
  /// column is, or zero. If null, every factorisation searches again.
  std::uint32_t* look_ups;
};

/// The entries of a task, and those of L that it must subtract.
template <class Offset>
struct TaskSpan {
  Offset row_start;
  Offset first;
  Offset lower_end;

  template <class Ordinal>
  QUINTET_FUNCTION TaskSpan(const CsrPattern<Ordinal, Offset>& A, const Offset* pivots, Ordinal row,
                            Offset end, int lanes)
      : row_start(A.offsets[row]),
        first(max<Offset>(row_start, end - lanes)),
        lower_end(min(pivots[row], end)) {}

  /// A batch's entries are all the task's own, or all of earlier tasks.
  QUINTET_FUNCTION Index batches(int batch) const {
    const Offset split = min(first, lower_end);
    return ceil_div(split - row_start, batch) + ceil_div(lower_end - split, batch);
  }

  /// Of the batch from `next`. The last is full, as it is the likeliest to wait.
  QUINTET_FUNCTION int count_from(Offset next, int batch) const {
    const Offset end = next >= first ? lower_end : min(first, lower_end);
    return static_cast<int>((end - next - 1) & (batch - 1)) + 1;
  }
};

/// Sets each found[t] to where `column` is in the row of U that the entry first + t names, as far
/// past that row's pivot, or to zero. The binary searches advance together.
template <class Loads, int Count, class Ordinal, class Offset>
QUINTET_FUNCTION void look_up(const CsrPattern<Ordinal, Offset>& A, const Offset* pivots,
                              Offset first, int count, Ordinal column, Offset (&found)[Count]) {
  const auto middle = [](Offset low, Offset high) { return low + ((high - low) >> 1); };
  Offset low[Count];
  Offset high[Count];
  QUINTET_UNROLL
  for (int t = 0; t < Count; ++t) {
    const Ordinal row = Loads::reused(A.columns + first + min(t, count - 1));
    found[t] = Loads::reused(pivots + row);
    low[t] = found[t] + 1;
    high[t] = t < count && row < column ? Loads::reused(A.offsets + row + 1) : low[t];
  }
  unsigned hits = 0;
  for (bool is_open = true; is_open;) {
    Ordinal met[Count];
    QUINTET_UNROLL
    for (int t = 0; t < Count; ++t) {
      met[t] = low[t] < high[t] ? Loads::reused(A.columns + middle(low[t], high[t])) : column + 1;
    }
    is_open = false;
    QUINTET_UNROLL
    for (int t = 0; t < Count; ++t) {
      const Offset at = middle(low[t], high[t]);
      if (met[t] == column) hits |= 1U << t;
      if (met[t] <= column) low[t] = met[t] == column ? at : at + 1;
      if (met[t] >= column) high[t] = at;
      is_open |= low[t] < high[t];
    }
  }
  QUINTET_UNROLL
  for (int t = 0; t < Count; ++t) found[t] = (hits >> t & 1) != 0 ? low[t] - found[t] : 0;
}

/// Writes one lane's look-ups for all of a task's batches.
template <int Lanes, class Loads, class Scalar, class Ordinal, class Offset>
QUINTET_FUNCTION void record_look_ups(const Elimination<Scalar, Ordinal, Offset>& job, Index task,
                                      int lane) {
  constexpr int batch = elimination_batch<Scalar>(Lanes);
  const auto [first_batch, end, row] = job.tasks[task];
  const TaskSpan span(job.pattern, job.pivots, row, end, Lanes);
  const Ordinal column = lane < end - span.first ? job.pattern.columns[span.first + lane] : 0;
  std::uint32_t* words = job.look_ups + first_batch * (batch / 4 * Lanes) + lane;
  for (Offset next = span.row_start; next < span.lower_end; next += span.count_from(next, batch)) {
    Offset found[batch];
    look_up<Loads>(job.pattern, job.pivots, next, span.count_from(next, batch), column, found);
    QUINTET_UNROLL
    for (int t = 0; t < batch; t += 4, words += Lanes) {
      *words = static_cast<std::uint32_t>(found[t] | found[t + 1] << 8 | found[t + 2] << 16) |
               static_cast<std::uint32_t>(found[t + 3]) << 24;
    }
  }
}

/// `group` has `Lanes` lanes, and is otherwise as in slice_lane.hpp.
template <int Lanes, bool IsRecorded, class Loads, class Scalar, class Ordinal, class Offset,
          class Group>
QUINTET_FUNCTION void eliminate(const Elimination<Scalar, Ordinal, Offset>& job, const Group& group,
                                Index task) {
  constexpr int batch = elimination_batch<Scalar>(Lanes);
  const auto& A = job.pattern;
  const auto [first_batch, end, row] = job.tasks[task];
  const TaskSpan span(A, job.pivots, row, end, Lanes);
  const int lane = group.lane();
  const bool exists = lane < end - span.first;
  const Offset own = exists ? span.first + lane : span.first;
  const Ordinal column = exists ? Loads::reused(A.columns + own) : 0;
  Scalar value = job.initial.at(own, row, column);
  // The pivots of the rows that a task's worth of L names, and the next batch's look-ups, are
  // loaded ahead, so that a batch after a wait takes one trip to memory.
  const Offset own_pivot = own < span.lower_end ? Loads::reused(job.pivots + column) : 0;
  const std::uint32_t* words = job.look_ups + first_batch * (batch / 4 * Lanes) + lane;
  std::uint32_t recorded[batch / 4];
  const auto recall = [&](Offset next) {
    QUINTET_UNROLL
    for (std::uint32_t& word : recorded) {
      word = IsRecorded && next < span.lower_end ? Loads::once(words) : 0;
      words += Lanes;
    }
  };
  recall(span.row_start);
  Index gate = task - job.gate_distance;

  for (Offset next = span.row_start; next < span.lower_end;) {
    // One lane for each entry of L awaits its pivot, or if an earlier task has it, its value.
    const bool is_own = next >= span.first;
    const int count = span.count_from(next, batch);
    const int first_lane = is_own ? static_cast<int>(next - span.first) : 0;
    const bool holds_one = lane >= first_lane && lane < first_lane + count;
    const Offset pivot_at =
        is_own || !holds_one ? own_pivot
                             : Loads::reused(job.pivots + Loads::reused(A.columns + next + lane));
    const Offset awaited = is_own ? pivot_at : next + lane;
    Offset found[batch];
    if constexpr (IsRecorded) {
      QUINTET_UNROLL
      for (int t = 0; t < batch; ++t) found[t] = recorded[t / 4] >> (t % 4 * 8) & 0xffU;
      recall(next + count);
    } else {
      look_up<Loads>(A, job.pivots, next, count, column, found);
    }

    Flag<Scalar> head = holds_one ? job.factors.read(awaited) : Flag<Scalar>::of(Scalar(1));
    Flag<Scalar> u[batch];
    QUINTET_UNROLL
    for (int t = 0; t < batch; ++t) {
      const Offset start = group.from_lane(pivot_at, first_lane + min(t, count - 1));
      if (found[t] > 0) u[t] = job.factors.read(found[t] += start);
    }
    for (;;) {
      std::uint32_t mark = head.mark();
      QUINTET_UNROLL
      for (int t = 0; t < batch; ++t) mark = max(mark, u[t].mark());
      if (!group.keeps_waiting(mark == sentinel<std::uint32_t>)) break;
      if (gate >= 0) {
        const Offset last = job.tasks[gate].end - 1;
        while (job.factors.read(last).is_pending()) continue;
        gate = -1;
      }
      if (head.is_pending()) head = job.factors.read(awaited);
      QUINTET_UNROLL
      for (int t = 0; t < batch; ++t) {
        if (u[t].is_pending()) u[t] = job.factors.read(found[t]);
      }
    }

    const Pivot<Scalar> pivot(is_own ? head.value() : Scalar(1));
    QUINTET_UNROLL
    for (int t = 0; t < batch; ++t) {
      if (t >= count) break;
      const Scalar l = group.from_lane(is_own ? pivot.divide(value) : head.value(), first_lane + t);
      if (found[t] > 0) subtract_product(value, l, u[t].value());
    }
    if (is_own && holds_one) value = pivot.divide(value);
    next += count;
  }
  if (exists) job.factors.publish(own, value);
}

}  // namespace quintet::detail::sptrsv
