#pragma once

#include "core/context.hpp"
#include "core/sort_keys.hpp"

namespace quintet::detail {

/// A stable sort by rank. The result is in `keys` or in a temporary.
template <class Exec>
const std::uint64_t* sort_by_rank(Context<Exec>& context, const SortKeys& format,
                                  std::uint64_t* keys, Index count);

}  // namespace quintet::detail
