#pragma once

#include "calibrate/sptrsv_experiments.hpp"
#include "runtime/context.hpp"

namespace quintet::detail::sptrsv {

/// In the context's temporaries. Each row ends with its diagonal entry.
template <class Exec>
CsrPattern<int, int> synthesise(Context<Exec>& context, const Recipe& recipe);

}  // namespace quintet::detail::sptrsv
