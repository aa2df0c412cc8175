#pragma once

#include "backends/common/sptrsv/triangular.hpp"
#include "primitives/atomics.hpp"
#include "primitives/parallel.hpp"

namespace quintet::detail::sptrsv {

/// Sums a row's diagonal entries. A fault is twice the row, plus one if it has such an entry.
template <class Scalar, class Ordinal, class Offset>
struct SumDiagonal {
  CsrArrays<Scalar, Ordinal, Offset> A;
  const Ordinal* rows;  // at each position; without them the places are indices
  bool is_upper;
  bool conjugate;
  Scalar* diagonal;

  KOKKOS_FUNCTION void operator()(Index position, Index& first_fault) const {
    const Triangular<Ordinal, Offset> indices = {A.pattern, is_upper};
    const Index row = rows != nullptr ? rows[position] : indices.flip(position);
    const Offset end = A.pattern.offsets[row + 1];
    Scalar sum(0);
    bool is_stored = false;
    for (Offset k = A.pattern.offsets[row]; k < end; ++k) {
      if (A.pattern.columns[k] != row) continue;
      sum += A.values[k];
      is_stored = true;
    }
    diagonal[position] = conjugate_if(conjugate, sum);
    if (sum == Scalar(0)) first_fault = min(first_fault, 2 * row + (is_stored ? 1 : 0));
  }
};

/// Throws SingularError for the first row whose diagonal is missing or zero. Waits for `exec`.
template <class Exec, class Scalar, class Ordinal, class Offset>
void load_diagonal(const Exec& exec, const SumDiagonal<Scalar, Ordinal, Offset>& sum) {
  if (sum.diagonal == nullptr) return;
  const Index rows = sum.A.pattern.rows;
  const Index fault = reduce<Kokkos::Min>(exec, "quintet::sptrsv::load_diagonal", rows, sum);
  if (fault / 2 < rows) throw SingularError(fault / 2, fault % 2 == 0);
}

}  // namespace quintet::detail::sptrsv
