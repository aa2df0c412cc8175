// Sync-free solves straight from CSR: the two-phase, writing-first and hybrid kernels of Su et al.,
// "CapelliniSpTRSV" (ICPP 2020).
//
// A Group is as in slice_lane.hpp, and also has the collective all(bool).
#pragma once

#include "backends/common/sptrsv/triangular.hpp"
#include "backends/common/sptrsv/vectors.hpp"

namespace quintet::detail::sptrsv {

/// In a run of 32 rows that are this long on average, the hybrid gives each row a thread group.
inline constexpr int hybrid_row_length = 10;

template <class Ordinal, class Offset>
QUINTET_FUNCTION bool has_long_rows(const Triangular<Ordinal, Offset>& triangle, Index run_start) {
  const Index end = min(run_start + group_lanes, triangle.pattern.rows);
  return triangle.entries_before(end) - triangle.entries_before(run_start) >=
         hybrid_row_length * (end - run_start);
}

/// A row's ready flag is at its index.
template <class Scalar, class Ordinal, class Offset>
struct CsrLayout {
  const char* label = nullptr;
  Triangular<Ordinal, Offset> triangle = {};
  StoredValues<Scalar> values = {};
  const Scalar* diagonal = nullptr;  // by index
  Index tasks = 0;
  /// For the hybrid, each task's first index, and an end. Otherwise a task is a run of 32 rows.
  const Ordinal* task_starts = nullptr;
  bool is_two_phase = false;
};

/// Subtracts a row's products in the order of its entries, whenever they become known, so that the
/// result does not depend on timing.
template <class Loads, class Vectors, class Ordinal, class Offset>
class RowCursor {
  using Scalar = typename Vectors::Scalar;
  using Row = typename Vectors::Row;
  using Seen = typename Vectors::Seen;
  using Layout = CsrLayout<Scalar, Ordinal, Offset>;
  using Count = typename Triangular<Ordinal, Offset>::Count;
  static constexpr int batch = sizeof(Scalar) > sizeof(double) ? 2 : 4;
  static constexpr Ordinal nothing = -1;

 public:
  /// Takes the row's entries `first`, `first + stride` and so on.
  QUINTET_FUNCTION RowCursor(const Layout& A, const Vectors& vectors, Ordinal index, int first,
                             int stride)
      : A_(A),
        vectors_(vectors),
        row_(A.triangle.row_at(index)),
        index_(index),
        next_(first),
        stride_(stride) {}

  /// Consumes the dependencies in [low, high) as far as it can without waiting, and returns whether
  /// the row is finished.
  QUINTET_FUNCTION bool advance(Ordinal low, Ordinal high, Row& rest) {
    // A waiting lane asks for one word only, since thousands of them share the cache's bandwidth.
    if (awaited_ != nothing) {
      const Seen seen = vectors_.poll(awaited_);
      if (seen.is_pending()) return false;
      vectors_.acquire();
      rest.subtract(awaited_value_, vectors_.result(seen, A_.triangle.flip(awaited_)));
      awaited_ = nothing;
    }
    while (next_ < row_.length) {
      if (!take_batch(low, high, rest)) return false;
    }
    return true;
  }

 private:
  QUINTET_FUNCTION bool take_batch(Ordinal low, Ordinal high, Row& rest) {
    Ordinal indices[batch];
    Scalar values[batch];
    Seen seen[batch];
    QUINTET_UNROLL
    for (int i = 0; i < batch; ++i) {
      const Count j = min<Count>(next_ + i * stride_, row_.length - 1);
      const Ordinal index = A_.triangle.template column_index<Loads>(row_, j);
      indices[i] = next_ + i * stride_ < row_.length ? index : index_;
      values[i] = A_.values.template at<Loads>(A_.triangle.entry(row_, j));
    }
    QUINTET_UNROLL
    for (int i = 0; i < batch; ++i) {
      if (indices[i] >= low && indices[i] < high) seen[i] = vectors_.poll(indices[i]);
    }
    vectors_.acquire();
    QUINTET_UNROLL
    for (int i = 0; i < batch; ++i) {
      next_ += stride_;
      if (seen[i].is_pending()) {
        awaited_ = indices[i];
        awaited_value_ = values[i];
        return false;
      }
      if (indices[i] >= low && indices[i] < high) {
        rest.subtract(values[i], vectors_.result(seen[i], A_.triangle.flip(indices[i])));
      }
    }
    if (A_.triangle.is_split && indices[batch - 1] >= index_) next_ = row_.length;
    return true;
  }

  const Layout& A_;
  const Vectors& vectors_;
  typename Triangular<Ordinal, Offset>::Row row_;
  Ordinal index_;
  Count next_;
  int stride_;
  Ordinal awaited_ = nothing;
  Scalar awaited_value_ = Scalar(0);
};

/// A thread group to a row, over which the lanes stride. They wait only for other groups.
template <class Loads, class Scalar, class Ordinal, class Offset, class Vectors, class Group>
QUINTET_FUNCTION void solve_row_by_group(const CsrLayout<Scalar, Ordinal, Offset>& A,
                                         const Vectors& vectors, const Group& group,
                                         Ordinal index) {
  const bool leads = group.lane() == 0;
  const Ordinal row = A.triangle.flip(index);
  auto rest = vectors.right_side(leads ? row : -1);
  const auto pivot = Pivot<Scalar>::template at<Loads>(A.diagonal, index, vectors.omega());
  RowCursor<Loads, Vectors, Ordinal, Offset> cursor(A, vectors, index, group.lane(), group_lanes);
  while (!cursor.advance(0, index, rest)) continue;
  rest = rest.map([&](const Scalar& part) { return group.sum(part, group_lanes); });
  if (leads) vectors.publish(index, row, rest.over(pivot));
}

/// A lane to a row. Writing-first is the loop alone; two-phase first waits for other groups.
template <class Loads, class Scalar, class Ordinal, class Offset, class Vectors, class Group>
QUINTET_FUNCTION void solve_rows_by_lane(const CsrLayout<Scalar, Ordinal, Offset>& A,
                                         const Vectors& vectors, const Group& group, Ordinal first,
                                         Ordinal end) {
  using Cursor = RowCursor<Loads, Vectors, Ordinal, Offset>;
  bool is_done = group.lane() >= end - first;
  const Ordinal index = is_done ? first : first + group.lane();
  const Ordinal row = A.triangle.flip(index);
  auto rest = vectors.right_side(is_done ? -1 : row);
  const auto pivot = Pivot<Scalar>::template at<Loads>(A.diagonal, index, vectors.omega());
  if (A.is_two_phase && !is_done) {
    Cursor earlier_groups(A, vectors, index, 0, 1);
    while (!earlier_groups.advance(0, first, rest)) continue;
  }
  // A lane never spins on its own group. It publishes within the loop, and the vote keeps a
  // compiler from moving that after the loop, where lanes in lockstep would never reach it.
  Cursor cursor(A, vectors, index, 0, 1);
  do {
    if (!is_done && cursor.advance(A.is_two_phase ? first : 0, index, rest)) {
      vectors.publish(index, row, rest.over(pivot));
      is_done = true;
    }
  } while (!group.all(is_done));
}

template <class Loads, class Scalar, class Ordinal, class Offset, class Vectors, class Group>
QUINTET_FUNCTION void solve_task(const CsrLayout<Scalar, Ordinal, Offset>& A,
                                 const Vectors& vectors, const Group& group, Index task) {
  const bool is_hybrid = A.task_starts != nullptr;
  const auto start_of = [&](Index any) {
    return is_hybrid ? A.task_starts[any]
                     : static_cast<Ordinal>(min(any * group_lanes, A.triangle.pattern.rows));
  };
  const Ordinal first = start_of(task);
  const Ordinal end = start_of(task + 1);
  if (is_hybrid && end - first == 1) return solve_row_by_group<Loads>(A, vectors, group, first);
  solve_rows_by_lane<Loads>(A, vectors, group, first, end);
}

}  // namespace quintet::detail::sptrsv
