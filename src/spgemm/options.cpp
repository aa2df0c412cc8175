#include "spgemm/options.hpp"

#include <quintet/error.hpp>

#include "model/option_checks.hpp"

namespace quintet {

std::string_view to_string(SpgemmAlgorithm algorithm) {
  switch (algorithm) {
    case SpgemmAlgorithm::automatic:
      return "automatic";
    case SpgemmAlgorithm::reg_spgemm:
      return "reg_spgemm";
    case SpgemmAlgorithm::smem_spgemm:
      return "smem_spgemm";
    case SpgemmAlgorithm::reg_merge:
      return "reg_merge";
    case SpgemmAlgorithm::reg_sort:
      return "reg_sort";
    case SpgemmAlgorithm::reg_hash:
      return "reg_hash";
    case SpgemmAlgorithm::bitmap:
      return "bitmap";
    case SpgemmAlgorithm::global_hash:
      return "global_hash";
  }
  throw ArgumentError("there is no SpgemmAlgorithm with the value ", static_cast<int>(algorithm));
}

void detail::spgemm::require_valid(const SpgemmOptions& options, const MatrixSize& A,
                                   const MatrixSize& B) {
  constexpr std::size_t least_limit = std::size_t{1} << 16;
  require_common(options);
  if (options.workspace_limit && *options.workspace_limit < least_limit) {
    throw ArgumentError("workspace_limit is ", *options.workspace_limit,
                        " bytes, but must be at least ", least_limit);
  }
  if (A.cols != B.rows) {
    throw ShapeError("A is ", A.rows, " x ", A.cols, " and B is ", B.rows, " x ", B.cols,
                     ", but A needs a column for each row of B");
  }
}

}  // namespace quintet
