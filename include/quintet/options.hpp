// The choices that every kernel family shares.
#pragma once

#include <string_view>

namespace quintet {

/// What to do to a matrix before it is used.
enum class Op { none, transpose, conjugate_transpose };

enum class Backend {
  automatic,  ///< tuned where the execution space has tuned kernels, generic elsewhere
  tuned,      ///< hand-written for the execution space; an error where there are none
  generic,    ///< portable Kokkos
};

std::string_view to_string(Op op);
std::string_view to_string(Backend backend);

}  // namespace quintet
