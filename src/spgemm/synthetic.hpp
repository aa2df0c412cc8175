#pragma once

#include "core/context.hpp"
#include "spgemm/model/experiments.hpp"

namespace quintet::detail::spgemm {

/// In the context's temporary memory.
template <class Exec>
CsrPattern<int, int> synthesise(Context<Exec>& context, const Recipe& recipe);

}  // namespace quintet::detail::spgemm
