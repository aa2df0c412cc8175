// The analysis of a matrix's pattern, where the matrix lives, and the encoding of sliced ELL's
// columns. No scalar type affects these, and all take a matrix with at least one entry.
#pragma once

#include <array>
#include <optional>
#include <string>

#include "backends/common/spmv/sliced_layout.hpp"
#include "runtime/context.hpp"
#include "spmv/features.hpp"

namespace quintet::detail::spmv {

/// Replaces assumed features by those that the row offsets and a sample of the columns give.
/// `sort_window` is the option of that name.
template <class Exec, class Ordinal, class Offset>
void analyse(Context<Exec>& context, const CsrPattern<Ordinal, Offset>& A, int sort_window,
             Features& features);

/// One way to slice a matrix. Its arrays are temporaries.
template <class Ordinal>
struct Slicing {
  int window;  // of the sort by length; 1 keeps the rows' order
  SliceTotals totals;
  SlicedPattern<Ordinal> pattern;  // with no codes yet
  const Ordinal* guides;           // each slice's longest row
  // As in the slices, but never cut to 32 bits.
  const Index* first_slots;
  const Index* first_codes;
};

/// Unsorted and sorted, where they have been made.
template <class Ordinal>
using Slicings = std::array<std::optional<Slicing<Ordinal>>, 2>;

/// Replaces the features' lower bounds on a slicing by its size. Takes a pass over the columns.
template <class Exec, class Ordinal, class Offset>
Slicing<Ordinal> analyse_slicing(Context<Exec>& context, const CsrPattern<Ordinal, Offset>& A,
                                 bool sorted, Features& features);

/// The largest size, up to 8, of aligned dense square blocks that make up the matrix; otherwise 1.
template <class Exec, class Ordinal, class Offset>
int dense_block_size(const Exec& exec, const CsrPattern<Ordinal, Offset>& A);

/// Sorts the rows in windows of whole slices and blocks, and finds each slice's width and column
/// code.
template <class Exec, class Ordinal, class Offset>
Slicing<Ordinal> lay_out_slices(Context<Exec>& context, const CsrPattern<Ordinal, Offset>& A,
                                Index longest_row, int block, int window);

/// Throws OverflowError if the slices cannot index that much.
void require_indexable(const SliceTotals& totals);

/// Copies the slicing into the arrays of `kept`, and writes the column codes there.
template <class Exec, class Ordinal, class Offset>
void encode_slices(const Exec& exec, const CsrPattern<Ordinal, Offset>& A,
                   const Slicing<Ordinal>& slicing, const SlicedPattern<Ordinal>& kept);

/// The codes of `count` slices, for a report. Waits for `exec`.
template <class Exec>
std::string describe_codes(const Exec& exec, const Slice* slices, Index count);

}  // namespace quintet::detail::spmv
