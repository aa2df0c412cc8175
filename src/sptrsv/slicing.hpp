// From a triangle with its levels to the layout of slice_layout.hpp.
#pragma once

#include <functional>

#include "backends/common/sptrsv/slice_layout.hpp"
#include "runtime/context.hpp"
#include "sptrsv/levelled.hpp"

namespace quintet::detail::sptrsv {

struct SlicingOptions {
  int batch;
  int bands;      // zero for none
  bool has_ring;  // as the tuned kernel for bands does
};

template <class Ordinal, class Offset>
struct SlicedPattern {
  Index step_count = 0;
  Index slice_count = 0;
  Index slots = 0;
  Slice<Ordinal>* slices = nullptr;
  Ordinal* columns = nullptr;
  Ordinal* rows = nullptr;  // at each position
  /// At each position, the triangle's entries_before its row plus its dependencies. That is where
  /// its diagonal entry is, or if it has not exactly one there, this is the complement.
  Offset* ends = nullptr;
  Index* band_starts = nullptr;  // the first slice of each band, and an end
};

/// Sorts the rows by level and stores their pattern in slices. Once `stored` has its counts,
/// allocate() must give it its arrays. Returns each step's first slice and an end, in a temporary.
template <class Exec, class Ordinal, class Offset>
const Index* store_slices(Context<Exec>& context, const Levelled<Ordinal, Offset>& A,
                          const SlicingOptions& options, SlicedPattern<Ordinal, Offset>& stored,
                          const std::function<void()>& allocate);

}  // namespace quintet::detail::sptrsv
