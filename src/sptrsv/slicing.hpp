// Stores a triangle's pattern in slices, which takes no look at its values.
#pragma once

#include "backends/common/sptrsv/slice_layout.hpp"
#include "core/context.hpp"

namespace quintet::detail::sptrsv {

template <class Ordinal, class Offset>
struct SlicingInput {
  Triangular<Ordinal, Offset> triangle;
  const Offset* sources;  // of a transposed pattern's entries; otherwise null
  const Ordinal* levels;
  Index level_count;
  int batch;
  int bands;  // zero for none
  bool has_ring;
};

template <class Ordinal, class Offset>
struct Slicing {
  Index count = 0;
  Index slots = 0;
  Index steps = 0;
  const Slice<Ordinal>* slices = nullptr;
  const Ordinal* columns = nullptr;
  const Offset* sources = nullptr;  // of each slot in the caller's matrix, or -1
  const Ordinal* rows = nullptr;
  const Index* band_starts = nullptr;
  const Index* step_starts = nullptr;  // each step's first slice, and an end; a temporary
};

template <class Exec, class Ordinal, class Offset>
Slicing<Ordinal, Offset> slice_by_level(Context<Exec>& context,
                                        const SlicingInput<Ordinal, Offset>& input);

}  // namespace quintet::detail::sptrsv
