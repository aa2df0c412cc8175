// What the GPU kernels that read the caller's CSR arrays check on the way. Whatever those hold,
// every access stays in bounds; a fault is reported, and its rows of y get NaN.
#pragma once

#include <type_traits>

#include "backends/common/faults.hpp"

namespace quintet::detail::spmv {

/// Whether A has not been validated, and its offsets do not start from 0. No row can be trusted
/// then.
template <class Ordinal, class Offset>
QUINTET_FUNCTION bool starts_wrong(const CsrPattern<Ordinal, Offset>& A,
                                   const ProductChecks& checks) {
  return !checks.is_validated && A.offsets[0] != 0;
}

QUINTET_FUNCTION bool is_span_within(Index begin, Index end, const ProductChecks& checks) {
  return 0 <= begin && begin <= end && end <= checks.array_length;
}

/// Reports the offsets from `row` on as bad, and returns NaN.
template <class Scalar, class Ordinal, class Offset>
QUINTET_FUNCTION Scalar refuse_offsets(const CsrPattern<Ordinal, Offset>& A, Index row,
                                       const ProductChecks& checks) {
  const bool is_first = starts_wrong(A, checks);
  report(checks.faults, is_first ? FaultKind::first_offset : FaultKind::bad_offsets,
         is_first ? Index{A.offsets[0]} : row);
  return not_a_number<Scalar>();
}

/// Reports a column that is out of range, and returns NaN.
template <class Scalar>
QUINTET_FUNCTION Scalar refuse_column(Index column, Index cols, const ProductChecks& checks) {
  report(checks.faults, column == cols ? FaultKind::column_past_end : FaultKind::bad_column,
         column);
  return not_a_number<Scalar>();
}

/// Keeps columns in range with no branch, which would stop their loads from overlapping. The matrix
/// has at least one column.
template <class Ordinal>
class ColumnClamp {
  using Unsigned = std::make_unsigned_t<Ordinal>;

 public:
  QUINTET_FUNCTION explicit ColumnClamp(Index cols) : last_(static_cast<Unsigned>(cols - 1)) {}

  QUINTET_FUNCTION Ordinal operator()(Ordinal column) {
    greatest_ = max(greatest_, static_cast<Unsigned>(column));
    return static_cast<Ordinal>(min(static_cast<Unsigned>(column), last_));
  }

  QUINTET_FUNCTION bool has_clamped() const { return greatest_ > last_; }

  template <class Scalar>
  QUINTET_FUNCTION Scalar refuse(const ProductChecks& checks) const {
    return refuse_column<Scalar>(static_cast<Ordinal>(greatest_), static_cast<Index>(last_) + 1,
                                 checks);
  }

 private:
  Unsigned last_;
  Unsigned greatest_ = 0;
};

}  // namespace quintet::detail::spmv
