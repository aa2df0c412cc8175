// The pattern of incomplete factors: the matrix's own, with sorted rows and no repeats.
#pragma once

#include "backends/common/sptrsv/elimination.hpp"
#include "runtime/context.hpp"

namespace quintet::detail::sptrsv {

/// Whether the columns of every row rise strictly. Waits for `exec`.
template <class Exec, class Ordinal, class Offset>
bool has_sorted_rows(const Exec& exec, const CsrPattern<Ordinal, Offset>& A);

/// Any array that is not the caller's is a temporary.
template <class Ordinal, class Offset>
struct FactorPattern {
  CsrPattern<Ordinal, Offset> pattern;
  // As in InitialValues:
  const Offset* sources = nullptr;
  Index source_count = 0;
  const Offset* starts = nullptr;
};

template <class Exec, class Ordinal, class Offset>
FactorPattern<Ordinal, Offset> factor_pattern(Context<Exec>& context,
                                              const CsrPattern<Ordinal, Offset>& A, Mirror mirror);

}  // namespace quintet::detail::sptrsv
