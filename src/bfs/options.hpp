#pragma once

#include <quintet/bfs_options.hpp>
#include <quintet/detail/arrays.hpp>

namespace quintet::detail::bfs {

/// Throws unless the options are usable and the matrix is square.
void require_valid(const BfsOptions& options, Index rows, Index cols);

}  // namespace quintet::detail::bfs
