#pragma once

#include <KokkosSparse_CrsMatrix.hpp>

#include "givens.hpp"

namespace samples::from_kokkos_kernels_md {

KokkosSparse::CrsMatrix<double, int, Exec::device_type> assemble();

}  // namespace samples::from_kokkos_kernels_md
