#pragma once

#include <quintet/spmspv_options.hpp>

namespace quintet::detail::spmspv {

/// Throws ArgumentError unless the options are usable.
void require_valid(const SpmspvOptions& options, bool is_complex);

}  // namespace quintet::detail::spmspv
