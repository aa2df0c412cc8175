#pragma once

namespace quintet::detail {

/// The narrowest vector of a CPU, which suits loops whose rows are short.
using DoublePair = double __attribute__((vector_size(2 * sizeof(double))));

}  // namespace quintet::detail
