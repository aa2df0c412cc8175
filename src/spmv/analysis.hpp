// Takes a matrix's features, where the matrix lives.
#pragma once

#include <array>
#include <optional>

#include "spmv/formats/slicing.hpp"
#include "spmv/model/features.hpp"

namespace quintet::detail::spmv {

// All take a matrix with at least one entry.

/// Replaces assumed features by those that the row offsets and a sample of the columns give.
/// `sort_window` is the option of that name.
template <class Exec, class Ordinal, class Offset>
void analyse(Context<Exec>& context, const CsrPattern<Ordinal, Offset>& A, int sort_window,
             Features& features);

/// The part of `analyse` that fills in each chunk's locality.
template <class Exec, class Ordinal, class Offset>
void probe_locality(Context<Exec>& context, const CsrPattern<Ordinal, Offset>& A,
                    Features& features);

/// Fills in the size of a slicing, which takes a pass over the columns.
template <class Exec, class Ordinal, class Offset>
Slicing<Ordinal> analyse_slicing(Context<Exec>& context, const CsrPattern<Ordinal, Offset>& A,
                                 bool sorted, Features& features);

/// Unsorted and sorted, where they have been made.
template <class Ordinal>
using Slicings = std::array<std::optional<Slicing<Ordinal>>, 2>;

}  // namespace quintet::detail::spmv
