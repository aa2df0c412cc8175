#pragma once

#include <quintet/detail/arrays.hpp>
#include <quintet/sptrsv_options.hpp>

namespace quintet::detail::sptrsv {

/// Throws unless the options are in range, and a matrix of this size has triangles.
void require_valid(const SptrsvOptions& options, Index rows, Index cols);

}  // namespace quintet::detail::sptrsv
