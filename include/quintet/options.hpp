// The choices that every kernel family shares.
#pragma once

#include <string_view>

namespace quintet {

/// Which form of a matrix an operation uses: the op in op(A).
enum class Op {
  none,                ///< A itself
  transpose,           ///< the transpose of A
  conjugate_transpose  ///< the conjugate transpose, which for real values is the transpose
};

/// Which implementation of the kernels runs.
enum class Backend {
  automatic,  ///< tuned where the execution space has tuned kernels, generic elsewhere
  tuned,      ///< specialised for the execution space; ArgumentError where there are none
  generic,    ///< portable Kokkos kernels
};

/// The precision in which a plan keeps a matrix's values. Sums are in the vectors' type.
enum class Storage {
  exact,    ///< every value as it is given
  float32,  ///< rounded to single precision, which halves the bytes of a double matrix's values
};

/// The enumerator's name, such as "transpose".
///
/// \param op the value to name
/// \throws ArgumentError if it is not an enumerator
std::string_view to_string(Op op);

/// The enumerator's name, such as "tuned".
///
/// \param backend the value to name
/// \throws ArgumentError if it is not an enumerator
std::string_view to_string(Backend backend);

/// The enumerator's name, such as "float32".
///
/// \param storage the value to name
/// \throws ArgumentError if it is not an enumerator
std::string_view to_string(Storage storage);

}  // namespace quintet
