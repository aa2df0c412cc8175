// All that a solve does with a pattern alone. It runs where the matrix lives, on at least one row.
#pragma once

#include <functional>

#include "backends/common/sptrsv/slice_layout.hpp"
#include "backends/common/sptrsv/triangular.hpp"
#include "runtime/context.hpp"
#include "sptrsv/level_sets.hpp"
#include "sptrsv/model.hpp"

namespace quintet::detail::sptrsv {

/// The triangle of op(A). Any array that is not the caller's is a temporary.
template <class Ordinal, class Offset>
struct Analysis {
  Features features;
  bool conjugate = false;
  Triangular<Ordinal, Offset> triangle = {};
  const Offset* sources = nullptr;  // for a transpose, where each entry is in the caller's matrix
  LevelSets<Ordinal> levels = {};   // once they have been found
};

/// Transposes A if `op` asks, and in one pass over the rows adds the features that need no levels.
template <class Exec, class Ordinal, class Offset>
Analysis<Ordinal, Offset> analyse(Context<Exec>& context, const CsrPattern<Ordinal, Offset>& A,
                                  Op op, Triangle triangle, const Features& features);

/// Adds the level sets, and the features that need them.
template <class Exec, class Ordinal, class Offset>
void add_levels(Context<Exec>& context, Analysis<Ordinal, Offset>& analysis,
                const DeviceProfile& profile);

/// Cuts the rows into the hybrid's tasks: a run of 32 rows, or one row of a run of long ones.
/// Writes their first indices and an end, and returns their number.
template <class Exec, class Ordinal, class Offset>
Index cut_tasks(const Exec& exec, const Triangular<Ordinal, Offset>& triangle, Ordinal* starts);

/// A pattern in the layout of slice_layout.hpp.
template <class Ordinal, class Offset>
struct SlicedPattern {
  Index step_count = 0;
  Index slice_count = 0;
  Index slots = 0;
  Slice<Ordinal>* slices = nullptr;
  Ordinal* columns = nullptr;
  Offset* sources = nullptr;     // where each slot is in the caller's matrix, or -1
  Ordinal* rows = nullptr;       // at each position
  Index* band_starts = nullptr;  // the first slice of each band, and an end
};

/// Sorts the rows by level and stores them in slices. `bands` is zero for none. Once `stored` has
/// its counts, allocate() must give it its arrays. Returns each step's first slice and an end, in a
/// temporary.
template <class Exec, class Ordinal, class Offset>
const Index* store_slices(Context<Exec>& context, const Analysis<Ordinal, Offset>& analysis,
                          int bands, SlicedPattern<Ordinal, Offset>& stored,
                          const std::function<void()>& allocate);

}  // namespace quintet::detail::sptrsv
