// The level sets of a triangular pattern. A row's level is the length of the longest chain of rows
// that it depends on, so the rows of one level do not depend on one another.
#pragma once

#include "backends/common/sptrsv/triangular.hpp"
#include "runtime/context.hpp"

namespace quintet::detail::sptrsv {

template <class Ordinal>
struct LevelSets {
  const Ordinal* of_index = nullptr;  // each row's level, from zero, in a temporary
  Index count = 0;
};

/// For a pattern with at least one row. Waits for the instance.
///
/// In the generic GPU kernel a team gives up after `patience` rounds without progress, and is
/// launched again. So that kernel needs no guarantee that one team runs while another waits.
template <class Exec, class Ordinal, class Offset>
LevelSets<Ordinal> find_level_sets(Context<Exec>& context,
                                   const Triangular<Ordinal, Offset>& triangle,
                                   int patience = 1 << 20);

}  // namespace quintet::detail::sptrsv
