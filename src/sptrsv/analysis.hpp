// Takes a triangle's features, where the matrix lives. All take a matrix with at least one row.
#pragma once

#include "backends/common/sptrsv/triangular.hpp"
#include "runtime/context.hpp"
#include "sptrsv/indices.hpp"
#include "sptrsv/model/features.hpp"

namespace quintet::detail::sptrsv {

/// One pass over the pattern, which gives the features that need no levels.
template <class Exec, class Ordinal, class Offset>
Triangular<Ordinal, Offset> analyse_rows(const Exec& exec, const CsrPattern<Ordinal, Offset>& A,
                                         bool is_upper, Features& features);

/// Also fills in the features that need the levels.
template <class Exec, class Ordinal, class Offset>
Levels<Ordinal> find_levels(Context<Exec>& context, const Triangular<Ordinal, Offset>& triangle,
                            const DeviceProfile& profile, Features& features);

}  // namespace quintet::detail::sptrsv
