// A triangle stored for one algorithm, and the loading of its diagonal.
#pragma once

#include <string>

#include "backends/common/sptrsv/arithmetic.hpp"
#include "backends/common/sptrsv/triangular.hpp"
#include "primitives/atomics.hpp"
#include "primitives/parallel.hpp"

namespace quintet::detail::sptrsv {

/// The matrix has `Stored` values, and the solve computes in `Scalar`.
template <class Exec, class Stored, class Scalar, class Ordinal, class Offset>
class Schedule {
 public:
  Schedule() = default;
  Schedule(const Schedule&) = delete;
  Schedule& operator=(const Schedule&) = delete;
  virtual ~Schedule() = default;

  /// Takes the caller's matrix, also when the triangle is of its transpose, and checks the
  /// diagonal. A schedule is made from the pattern alone, so this must follow.
  virtual void load_values(const Exec& exec, const CsrArrays<Stored, Ordinal, Offset>& A) = 0;

  /// Takes any number of vectors, one after another.
  void solve(const Exec& exec, const System<Scalar>& io) const {
    for (Index v = 0; v < io.x.cols; ++v) {
      System<Scalar> one = io;
      one.b.data += v * io.b.col_stride;
      one.x.data += v * io.x.col_stride;
      solve_one(exec, one);
    }
  }

  /// The report's layout.
  virtual std::string describe() const = 0;

 private:
  virtual void solve_one(const Exec& exec, const System<Scalar>& io) const = 0;
};

/// Sums a row's diagonal entries. A zero sum is a fault: 2 * row, plus 1 if it has any entry.
template <class Stored, class Scalar, class Ordinal, class Offset>
struct SumDiagonal {
  CsrArrays<Stored, Ordinal, Offset> A;
  const Ordinal* rows;  // at each position; if null, the positions are indices
  bool is_upper;
  bool conjugate;
  Scalar* diagonal;

  KOKKOS_FUNCTION void operator()(Index position, Index& first_fault) const {
    const Triangular<Ordinal, Offset> triangle = {A.pattern, is_upper};
    const Index row = rows != nullptr ? rows[position] : triangle.flip(position);
    const Offset end = A.pattern.offsets[row + 1];
    Scalar sum(0);
    bool is_stored = false;
    for (Offset k = A.pattern.offsets[row]; k < end; ++k) {
      if (A.pattern.columns[k] != row) continue;
      sum += widen<Scalar>(A.values[k]);
      is_stored = true;
    }
    diagonal[position] = conjugate_if(conjugate, sum);
    if (sum == Scalar(0)) first_fault = min(first_fault, 2 * row + (is_stored ? 1 : 0));
  }
};

/// Throws SingularError for the first row whose diagonal is missing or zero. Waits for `exec`.
template <class Exec, class Stored, class Scalar, class Ordinal, class Offset>
void load_diagonal(const Exec& exec, const SumDiagonal<Stored, Scalar, Ordinal, Offset>& sum) {
  if (sum.diagonal == nullptr) return;
  const Index rows = sum.A.pattern.rows;
  const Index fault = reduce<Kokkos::Min>(exec, "quintet::sptrsv::load_diagonal", rows, sum);
  if (fault / 2 < rows) throw SingularError(fault / 2, fault % 2 == 0);
}

}  // namespace quintet::detail::sptrsv
