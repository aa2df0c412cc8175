// Capellini's synchronisation-free solves, straight from CSR, for a crew of 32 lanes.
//
// A Crew has lane(), and all(bool) and sum(Scalar), which its lanes call together.
#pragma once

#include <cmath>

#include "backends/common/sptrsv/pivot.hpp"
#include "backends/common/sptrsv/triangular.hpp"

namespace quintet::detail::sptrsv {

/// The hybrid gives each row of a run of 32 a crew of its own if they are this long on average.
inline constexpr int hybrid_row_length = 10;

template <class Ordinal, class Offset>
QUINTET_FUNCTION bool shares_rows(const Triangular<Ordinal, Offset>& triangle, Index run_start) {
  const Index end = min(run_start + crew_lanes, triangle.pattern.rows);
  return triangle.entries_before(end) - triangle.entries_before(run_start) >=
         hybrid_row_length * (end - run_start);
}

template <class Scalar, class Ordinal, class Offset>
struct RowsLayout {
  const char* label = nullptr;
  Triangular<Ordinal, Offset> triangle = {};
  const Scalar* values = nullptr;
  const Scalar* diagonal = nullptr;  // by rank
  Board<Scalar> board = {};          // by rank
  Index tasks = 0;
  /// The hybrid's first rank of each task, and an end. Otherwise a task is a run of 32 rows.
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
template <class Loads, class Scalar, class Ordinal, class Offset>
class RowCursor {
  using Layout = RowsLayout<Scalar, Ordinal, Offset>;
  using Count = typename Triangular<Ordinal, Offset>::Count;
  static constexpr int batch = sizeof(Scalar) > sizeof(double) ? 2 : 4;
  static constexpr Ordinal nothing = -1;

 public:
  /// Takes the row's entries `first`, `first + stride` and so on.
  QUINTET_FUNCTION RowCursor(const Layout& A, Ordinal rank, int first, int stride)
      : A_(A), row_(A.triangle.row_at(rank)), rank_(rank), next_(first), stride_(stride) {}

  /// Goes on with the dependencies in [low, high) as far as it can without waiting, and returns
  /// whether it is through.
  QUINTET_FUNCTION bool advance(Ordinal low, Ordinal high, Scalar& rest) {
    // A waiting lane asks for one word only, since thousands of them share the cache's bandwidth.
    if (awaited_ != nothing) {
      const Note<Scalar> note = A_.board.read(awaited_);
      if (note.is_blank()) return false;
      subtract_product(rest, awaited_value_, note.value());
      awaited_ = nothing;
    }
    while (next_ < row_.length) {
      if (!take_batch(low, high, rest)) return false;
    }
    return true;
  }

 private:
  QUINTET_FUNCTION bool take_batch(Ordinal low, Ordinal high, Scalar& rest) {
    Ordinal ranks[batch];
    Scalar values[batch];
    Note<Scalar> notes[batch];
    QUINTET_UNROLL
    for (int i = 0; i < batch; ++i) {
      const Count j = min<Count>(next_ + i * stride_, row_.length - 1);
      const Ordinal rank = A_.triangle.template rank_of<Loads>(row_, j);
      ranks[i] = next_ + i * stride_ < row_.length ? rank : rank_;
      values[i] = Loads::once(A_.values + A_.triangle.entry(row_, j));
    }
    QUINTET_UNROLL
    for (int i = 0; i < batch; ++i) {
      if (ranks[i] >= low && ranks[i] < high) notes[i] = A_.board.read(ranks[i]);
    }
    QUINTET_UNROLL
    for (int i = 0; i < batch; ++i) {
      next_ += stride_;
      if (notes[i].is_blank()) {
        awaited_ = ranks[i];
        awaited_value_ = values[i];
        return false;
      }
      if (ranks[i] >= low && ranks[i] < high) subtract_product(rest, values[i], notes[i].value());
    }
    if (A_.triangle.is_split && ranks[batch - 1] >= rank_) next_ = row_.length;
    return true;
  }

  const Layout& A_;
  typename Triangular<Ordinal, Offset>::Row row_;
  Ordinal rank_;
  Count next_;
  int stride_;
  Ordinal awaited_ = nothing;
  Scalar awaited_value_ = Scalar(0);
};

template <class Scalar, class Ordinal, class Offset>
QUINTET_FUNCTION void publish(const RowsLayout<Scalar, Ordinal, Offset>& A,
                              const System<Scalar>& io, Index rank, const Scalar& x) {
  A.board.post(rank, x);
  io.x.data[A.triangle.flip(rank) * io.x.row_stride] = x;
}

/// The lanes stride over one row. All that they wait for belongs to other crews.
template <class Loads, class Crew, class Scalar, class Ordinal, class Offset>
QUINTET_FUNCTION void solve_shared_row(const RowsLayout<Scalar, Ordinal, Offset>& A,
                                       const System<Scalar>& io, const Crew& crew, Ordinal rank) {
  const bool leads = crew.lane() == 0;
  Scalar rest = leads ? io.b.data[A.triangle.flip(rank) * io.b.row_stride] : Scalar(0);
  const Pivot<Scalar> pivot(diagonal_at<Loads>(A.diagonal, rank));
  RowCursor<Loads, Scalar, Ordinal, Offset> cursor(A, rank, crew.lane(), crew_lanes);
  while (!cursor.advance(0, rank, rest)) continue;
  rest = crew.sum(rest);
  if (leads) publish(A, io, rank, pivot.divide(rest));
}

/// A row for each lane. Writing-first is the loop alone; two-phase first waits for other crews.
template <class Loads, class Crew, class Scalar, class Ordinal, class Offset>
QUINTET_FUNCTION void solve_own_rows(const RowsLayout<Scalar, Ordinal, Offset>& A,
                                     const System<Scalar>& io, const Crew& crew, Ordinal first,
                                     Ordinal end) {
  using Cursor = RowCursor<Loads, Scalar, Ordinal, Offset>;
  bool is_done = crew.lane() >= end - first;
  const Ordinal rank = is_done ? first : first + crew.lane();
  Scalar rest = is_done ? Scalar(0) : io.b.data[A.triangle.flip(rank) * io.b.row_stride];
  const Pivot<Scalar> pivot(diagonal_at<Loads>(A.diagonal, rank));
  if (A.is_two_phase && !is_done) {
    Cursor earlier_crews(A, rank, 0, 1);
    while (!earlier_crews.advance(0, first, rest)) continue;
  }
  // A lane never spins on its own crew. It posts within the loop, and the vote keeps a compiler
  // from moving that behind the loop, where lanes in lockstep would never reach it.
  Cursor cursor(A, rank, 0, 1);
  do {
    if (!is_done && cursor.advance(A.is_two_phase ? first : 0, rank, rest)) {
      publish(A, io, rank, pivot.divide(rest));
      is_done = true;
    }
  } while (!crew.all(is_done));
}

template <class Loads, class Crew, class Scalar, class Ordinal, class Offset>
QUINTET_FUNCTION void solve_task(const RowsLayout<Scalar, Ordinal, Offset>& A,
                                 const System<Scalar>& io, const Crew& crew, Index task) {
  const bool is_hybrid = A.task_starts != nullptr;
  const auto start_of = [&](Index any) {
    return is_hybrid ? A.task_starts[any]
                     : static_cast<Ordinal>(min(any * crew_lanes, A.triangle.pattern.rows));
  };
  const Ordinal first = start_of(task);
  const Ordinal end = start_of(task + 1);
  if (is_hybrid && end - first == 1) return solve_shared_row<Loads>(A, io, crew, first);
  solve_own_rows<Loads>(A, io, crew, first, end);
}

}  // namespace quintet::detail::sptrsv
