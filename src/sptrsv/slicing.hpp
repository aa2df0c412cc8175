// Stores a triangle's pattern in slices, which takes no look at its values.
#pragma once

#include "backends/common/sptrsv/slice_layout.hpp"
#include "runtime/context.hpp"
#include "sptrsv/indices.hpp"
#include "sptrsv/row_order.hpp"

namespace quintet::detail::sptrsv {

template <class Ordinal, class Offset>
struct SlicingInput {
  Triangular<Ordinal, Offset> triangle;
  const Offset* sources;  // of a transposed pattern's entries; otherwise null
  Levels<Ordinal> levels;
  int batch;
  int bands;  // zero for none
  bool has_ring;
};

/// Each step's first position and first slice, and an end to both.
template <class Ordinal>
struct Steps {
  Index count;
  Index slice_count;
  const Ordinal* positions;
  const Index* slices;
};

/// Where the slices lie, in temporaries.
template <class Ordinal, class Offset>
struct Slicing {
  SlicingInput<Ordinal, Offset> input;
  RowOrder order;
  Steps<Ordinal> steps;
  Index slots;
  const Slice<Ordinal>* slices;
  const Ordinal* ring_floors;  // of each slice: the first position that it finds in the ring
};

/// What a plan keeps of them.
template <class Ordinal, class Offset>
struct SlicedPattern {
  Slice<Ordinal>* slices = nullptr;
  Ordinal* columns = nullptr;
  Offset* sources = nullptr;     // of each slot in the caller's matrix, or -1
  Ordinal* rows = nullptr;       // at each position
  Index* band_starts = nullptr;  // and an end, if there are bands
};

template <class Exec, class Ordinal, class Offset>
Slicing<Ordinal, Offset> slice_by_level(Context<Exec>& context,
                                        const SlicingInput<Ordinal, Offset>& input);

template <class Exec, class Ordinal, class Offset>
void store_slices(Context<Exec>& context, const Slicing<Ordinal, Offset>& slicing,
                  const SlicedPattern<Ordinal, Offset>& stored);

}  // namespace quintet::detail::sptrsv
