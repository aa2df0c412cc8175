#pragma once

#include "calibrate/spmv_experiments.hpp"
#include "runtime/context.hpp"

namespace quintet::detail::spmv {

/// Made where it will be used, in the context's temporaries.
template <class Exec>
CsrPattern<int, int> synthesise(Context<Exec>& context, const Recipe& recipe);

}  // namespace quintet::detail::spmv
