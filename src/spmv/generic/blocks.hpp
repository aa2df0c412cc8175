#pragma once

#include "backends/common/spmv/layouts.hpp"
#include "primitives/parallel.hpp"

namespace quintet::detail::spmv::generic {

/// Teams whose kernel is compiled to fit any block size that the model may choose.
template <class Exec>
using Blocks = Kokkos::TeamPolicy<Exec, InArguments, Kokkos::LaunchBounds<max_block_threads>>;

}  // namespace quintet::detail::spmv::generic
