#pragma once

#include <quintet/spgemm_options.hpp>

#include "runtime/matrix_size.hpp"

namespace quintet::detail::spgemm {

/// Throws unless the options make sense and A's columns are B's rows.
void require_valid(const SpgemmOptions& options, const MatrixSize& A, const MatrixSize& B);

}  // namespace quintet::detail::spgemm
