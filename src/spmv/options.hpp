#pragma once

#include <quintet/spmv_options.hpp>

namespace quintet::detail::spmv {

/// Throws ArgumentError on an option that is out of range.
void require_valid(const SpmvOptions& options);

}  // namespace quintet::detail::spmv
