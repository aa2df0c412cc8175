// Sync-free solves straight from CSR: the two-phase, writing-first and hybrid kernels of Su et al.,
// "CapelliniSpTRSV" (ICPP 2020).
//
// A Group is a thread group of 32 lanes. It has lane(), and the collectives all(bool) and
// sum(Scalar).
#pragma once

#include <cmath>

#include "backends/common/sptrsv/arithmetic.hpp"
#include "backends/common/sptrsv/triangular.hpp"

namespace quintet::detail::sptrsv {

/// In a run of 32 rows that are this long on average, the hybrid gives each row a thread group.
inline constexpr int hybrid_row_length = 10;

template <class Ordinal, class Offset>
QUINTET_FUNCTION bool has_long_rows(const Triangular<Ordinal, Offset>& triangle, Index run_start) {
  const Index end = min(run_start + group_lanes, triangle.pattern.rows);
  return triangle.entries_before(end) - triangle.entries_before(run_start) >=
         hybrid_row_length * (end - run_start);
}

/// The matrix holds `Stored` values. Vectors, the diagonal and all arithmetic are in `Scalar`.
template <class Stored, class Scalar, class Ordinal, class Offset>
struct CsrLayout {
  const char* label = nullptr;
  Triangular<Ordinal, Offset> triangle = {};
  const Stored* values = nullptr;
  const Scalar* diagonal = nullptr;  // by index
  ReadyFlags<Scalar> flags = {};     // by index
  Index tasks = 0;
  /// For the hybrid, each task's first index, and an end. Otherwise a task is a run of 32 rows.
  const Ordinal* task_starts = nullptr;
  bool is_two_phase = false;
};

/// Rounds alike wherever it is inlined. HIP's compiler would fuse it in some places only.
template <class Scalar>
QUINTET_FUNCTION void subtract_product(Scalar& rest, const Scalar& a, const Scalar& x) {
#ifdef __HIP_DEVICE_COMPILE__
  if constexpr (Parts<Scalar>::count == 1) {
    rest = std::fma(-a, x, rest);
  } else {
    rest = Scalar(std::fma(a.imag(), x.imag(), std::fma(-a.real(), x.real(), rest.real())),
                  std::fma(-a.imag(), x.real(), std::fma(-a.real(), x.imag(), rest.imag())));
  }
#else
  rest -= a * x;
#endif
}

/// Subtracts a row's products in the order of its entries, whenever they become known, so that the
/// result does not depend on timing.
template <class Loads, class Stored, class Scalar, class Ordinal, class Offset>
class RowCursor {
  using Layout = CsrLayout<Stored, Scalar, Ordinal, Offset>;
  using Count = typename Triangular<Ordinal, Offset>::Count;
  static constexpr int batch = sizeof(Scalar) > sizeof(double) ? 2 : 4;
  static constexpr Ordinal nothing = -1;

 public:
  /// Takes the row's entries `first`, `first + stride` and so on.
  QUINTET_FUNCTION RowCursor(const Layout& A, Ordinal index, int first, int stride)
      : A_(A), row_(A.triangle.row_at(index)), index_(index), next_(first), stride_(stride) {}

  /// Consumes the dependencies in [low, high) as far as it can without waiting, and returns whether
  /// the row is finished.
  QUINTET_FUNCTION bool advance(Ordinal low, Ordinal high, Scalar& rest) {
    // A waiting lane asks for one word only, since thousands of them share the cache's bandwidth.
    if (awaited_ != nothing) {
      const Flag<Scalar> flag = A_.flags.read(awaited_);
      if (flag.is_pending()) return false;
      subtract_product(rest, awaited_value_, flag.value());
      awaited_ = nothing;
    }
    while (next_ < row_.length) {
      if (!take_batch(low, high, rest)) return false;
    }
    return true;
  }

 private:
  QUINTET_FUNCTION bool take_batch(Ordinal low, Ordinal high, Scalar& rest) {
    Ordinal indices[batch];
    Scalar values[batch];
    Flag<Scalar> seen[batch];
    QUINTET_UNROLL
    for (int i = 0; i < batch; ++i) {
      const Count j = min<Count>(next_ + i * stride_, row_.length - 1);
      const Ordinal index = A_.triangle.template column_index<Loads>(row_, j);
      indices[i] = next_ + i * stride_ < row_.length ? index : index_;
      values[i] = widen<Scalar>(Loads::once(A_.values + A_.triangle.entry(row_, j)));
    }
    QUINTET_UNROLL
    for (int i = 0; i < batch; ++i) {
      if (indices[i] >= low && indices[i] < high) seen[i] = A_.flags.read(indices[i]);
    }
    QUINTET_UNROLL
    for (int i = 0; i < batch; ++i) {
      next_ += stride_;
      if (seen[i].is_pending()) {
        awaited_ = indices[i];
        awaited_value_ = values[i];
        return false;
      }
      if (indices[i] >= low && indices[i] < high)
        subtract_product(rest, values[i], seen[i].value());
    }
    if (A_.triangle.is_split && indices[batch - 1] >= index_) next_ = row_.length;
    return true;
  }

  const Layout& A_;
  typename Triangular<Ordinal, Offset>::Row row_;
  Ordinal index_;
  Count next_;
  int stride_;
  Ordinal awaited_ = nothing;
  Scalar awaited_value_ = Scalar(0);
};

template <class Stored, class Scalar, class Ordinal, class Offset>
QUINTET_FUNCTION void publish(const CsrLayout<Stored, Scalar, Ordinal, Offset>& A,
                              const System<Scalar>& io, Index index, const Scalar& x) {
  A.flags.publish(index, x);
  io.x.data[A.triangle.flip(index) * io.x.row_stride] = x;
}

/// A thread group to a row, over which the lanes stride. They wait only for other groups.
template <class Loads, class Group, class Stored, class Scalar, class Ordinal, class Offset>
QUINTET_FUNCTION void solve_row_by_group(const CsrLayout<Stored, Scalar, Ordinal, Offset>& A,
                                         const System<Scalar>& io, const Group& group,
                                         Ordinal index) {
  const bool leads = group.lane() == 0;
  Scalar rest = leads ? io.b.data[A.triangle.flip(index) * io.b.row_stride] : Scalar(0);
  const Pivot<Scalar> pivot(diagonal_at<Loads>(A.diagonal, index));
  RowCursor<Loads, Stored, Scalar, Ordinal, Offset> cursor(A, index, group.lane(), group_lanes);
  while (!cursor.advance(0, index, rest)) continue;
  rest = group.sum(rest);
  if (leads) publish(A, io, index, pivot.divide(rest));
}

/// A lane to a row. Writing-first is the loop alone; two-phase first waits for other groups.
template <class Loads, class Group, class Stored, class Scalar, class Ordinal, class Offset>
QUINTET_FUNCTION void solve_rows_by_lane(const CsrLayout<Stored, Scalar, Ordinal, Offset>& A,
                                         const System<Scalar>& io, const Group& group,
                                         Ordinal first, Ordinal end) {
  using Cursor = RowCursor<Loads, Stored, Scalar, Ordinal, Offset>;
  bool is_done = group.lane() >= end - first;
  const Ordinal index = is_done ? first : first + group.lane();
  Scalar rest = is_done ? Scalar(0) : io.b.data[A.triangle.flip(index) * io.b.row_stride];
  const Pivot<Scalar> pivot(diagonal_at<Loads>(A.diagonal, index));
  if (A.is_two_phase && !is_done) {
    Cursor earlier_groups(A, index, 0, 1);
    while (!earlier_groups.advance(0, first, rest)) continue;
  }
  // A lane never spins on its own group. It publishes within the loop, and the vote keeps a
  // compiler from moving that after the loop, where lanes in lockstep would never reach it.
  Cursor cursor(A, index, 0, 1);
  do {
    if (!is_done && cursor.advance(A.is_two_phase ? first : 0, index, rest)) {
      publish(A, io, index, pivot.divide(rest));
      is_done = true;
    }
  } while (!group.all(is_done));
}

template <class Loads, class Group, class Stored, class Scalar, class Ordinal, class Offset>
QUINTET_FUNCTION void solve_task(const CsrLayout<Stored, Scalar, Ordinal, Offset>& A,
                                 const System<Scalar>& io, const Group& group, Index task) {
  const bool is_hybrid = A.task_starts != nullptr;
  const auto start_of = [&](Index any) {
    return is_hybrid ? A.task_starts[any]
                     : static_cast<Ordinal>(min(any * group_lanes, A.triangle.pattern.rows));
  };
  const Ordinal first = start_of(task);
  const Ordinal end = start_of(task + 1);
  if (is_hybrid && end - first == 1) return solve_row_by_group<Loads>(A, io, group, first);
  solve_rows_by_lane<Loads>(A, io, group, first, end);
}

}  // namespace quintet::detail::sptrsv
