// The pattern of incomplete factors: the matrix's own, with sorted rows and no repeats.
#pragma once

#include "backends/common/sptrsv/elimination.hpp"
#include "matrix/summed_pattern.hpp"

namespace quintet::detail::sptrsv {

/// Any array that is not the caller's is a temporary.
template <class Exec, class Ordinal, class Offset>
SummedPattern<Ordinal, Offset> factor_pattern(Context<Exec>& context,
                                              const CsrPattern<Ordinal, Offset>& A, Mirror mirror);

}  // namespace quintet::detail::sptrsv
