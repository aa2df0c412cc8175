// Takes a matrix's features, where the matrix lives.
#pragma once

#include <vector>

#include "spmv/features.hpp"
#include "spmv/formats/slicing.hpp"

namespace quintet::detail::spmv {

// Both take a matrix with at least one entry.

/// Fills in the features that come from the row offsets alone.
template <class Exec, class Ordinal, class Offset>
void analyse_rows(Context<Exec>& context, const CsrPattern<Ordinal, Offset>& A, Features& features);

/// Fills in the rest, which takes a pass over the columns, and returns the slicings that
/// features.slicings describes. `sort_window` is the option of that name.
template <class Exec, class Ordinal, class Offset>
std::vector<Slicing<Ordinal>> analyse_slices(Context<Exec>& context,
                                             const CsrPattern<Ordinal, Offset>& A, int sort_window,
                                             Features& features);

}  // namespace quintet::detail::spmv
