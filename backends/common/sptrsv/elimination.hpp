// Sync-free ILU(0) on a GPU, row by row (the IKJ order), with a lane for each entry.
//
// Each value of the factors is its own ready flag, as in ready_flags.hpp. A task is a row, or for a
// longer row as many consecutive entries as a thread group has lanes. Tasks are numbered by level.
// For each column k of the row's part in L, every later entry (i, j) looks up j in row k of U, and
// subtracts L(i, k) * U(k, j). The look-ups need no values, so they are done before the wait.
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

template <class Ordinal, class Offset>
struct EliminationTask {
  Offset end;  // of its entries. Only a row's first task has fewer than there are lanes.
  Ordinal row;
};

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
  Index resident_tasks;  // more would only poll
};

/// Where one column lies in each of `Count` rows of U, or -1.
template <int Count, class Ordinal, class Offset>
struct LookUps {
  Offset found[Count];

  /// In the rows that `count` entries from `first` name. The binary searches advance together.
  template <class Loads>
  QUINTET_FUNCTION void search(const CsrPattern<Ordinal, Offset>& A, const Offset* pivots,
                               Offset first, int count, Ordinal column) {
    Offset low[Count];
    Offset high[Count];
    QUINTET_UNROLL
    for (int t = 0; t < Count; ++t) {
      const Ordinal row = Loads::reused(A.columns + first + max(min(t, count - 1), 0));
      low[t] = Loads::reused(pivots + row) + 1;
      high[t] = Loads::reused(A.offsets + row + 1);
      if (t >= count) high[t] = 0;
      found[t] = -1;
    }
    for (bool is_open = true; is_open;) {
      Ordinal met[Count];
      QUINTET_UNROLL
      for (int t = 0; t < Count; ++t) {
        met[t] = low[t] < high[t] ? Loads::reused(A.columns + middle(low[t], high[t])) : -1;
      }
      is_open = false;
      QUINTET_UNROLL
      for (int t = 0; t < Count; ++t) {
        const Offset at = middle(low[t], high[t]);
        if (met[t] == column) found[t] = at;
        if (met[t] >= column) high[t] = at;
        if (met[t] <= column) low[t] = at + 1;
        is_open |= low[t] < high[t];
      }
    }
  }

 private:
  static QUINTET_FUNCTION Offset middle(Offset low, Offset high) {
    using Unsigned = std::make_unsigned_t<Offset>;
    return static_cast<Offset>((static_cast<Unsigned>(low) + static_cast<Unsigned>(high)) / 2);
  }
};

/// `group` has `Lanes` lanes, and is otherwise as in slice_lane.hpp.
template <int Lanes, class Loads, class Scalar, class Ordinal, class Offset, class Group>
QUINTET_FUNCTION void eliminate(const Elimination<Scalar, Ordinal, Offset>& job, const Group& group,
                                Index task) {
  constexpr int batch = Lanes <= short_task_lanes || sizeof(Scalar) > sizeof(double) ? 4 : 8;
  const auto& A = job.pattern;
  const auto [end, row] = job.tasks[task];
  const Offset row_start = Loads::reused(A.offsets + row);
  const Offset first = max<Offset>(row_start, end - Lanes);
  const Offset lower_end = min(Loads::reused(job.pivots + row), end);
  const int lane = group.lane();
  const bool exists = lane < end - first;
  const Offset own = exists ? first + lane : first;
  const Ordinal column = Loads::reused(A.columns + own);
  Scalar value = job.initial.at(own, row, column);

  for (Offset next = row_start; next < lower_end;) {
    // A batch's entries of L are all this task's own, or all of earlier ones. The last is full.
    const bool is_own = next >= first;
    const int count =
        static_cast<int>(((is_own ? lower_end : min(first, lower_end)) - next - 1) % batch) + 1;
    const int first_lane = is_own ? static_cast<int>(next - first) : 0;
    LookUps<batch, Ordinal, Offset> in_u;
    in_u.template search<Loads>(A, job.pivots, next, exists ? count : 0, column);
    // One lane for each entry of L awaits its pivot, or if another task has it, its value.
    const bool holds_one = lane >= first_lane && lane < first_lane + count;
    const Offset awaited = is_own && holds_one ? Loads::reused(job.pivots + column) : next + lane;

    Flag<Scalar> head = holds_one ? Flag<Scalar>::pending() : Flag<Scalar>::of(Scalar(1));
    Flag<Scalar> u[batch];
    QUINTET_UNROLL
    for (int t = 0; t < batch; ++t) {
      if (in_u.found[t] >= 0) u[t] = Flag<Scalar>::pending();
    }
    for (bool waits = true; group.keeps_waiting(waits);) {
      if (head.is_pending()) head = job.factors.read(awaited);
      QUINTET_UNROLL
      for (int t = 0; t < batch; ++t) {
        if (u[t].is_pending()) u[t] = job.factors.read(in_u.found[t]);
      }
      waits = head.is_pending();
      QUINTET_UNROLL
      for (int t = 0; t < batch; ++t) waits |= u[t].is_pending();
    }

    const Pivot<Scalar> pivot(is_own ? head.value() : Scalar(1));
    QUINTET_UNROLL
    for (int t = 0; t < batch; ++t) {
      if (t >= count) break;
      const Scalar l = group.from_lane(is_own ? pivot.divide(value) : head.value(), first_lane + t);
      if (in_u.found[t] >= 0) subtract_product(value, l, u[t].value());
    }
    if (is_own && holds_one) value = pivot.divide(value);
    next += count;
  }
  if (exists) job.factors.publish(own, value);
}

}  // namespace quintet::detail::sptrsv
