// Takes a matrix's features, where the matrix lives.
#pragma once

#include <quintet/spmv_options.hpp>
#include <vector>

#include "spmv/features.hpp"
#include "spmv/formats/slicing.hpp"

namespace quintet::detail::spmv {

/// Fills in `features`, and returns the slicings that features.slicings describes. Skips what only
/// a candidate that `options` rule out would need. For a matrix with at least one entry.
template <class Exec, class Ordinal, class Offset>
std::vector<Slicing<Ordinal>> analyse(Context<Exec>& context, const CsrPattern<Ordinal, Offset>& A,
                                      const SpmvOptions& options, Features& features);

}  // namespace quintet::detail::spmv
