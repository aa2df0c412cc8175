#include "bfs/options.hpp"

#include <quintet/error.hpp>

#include "model/option_checks.hpp"

namespace quintet {

std::string_view to_string(BfsAlgorithm algorithm) {
  switch (algorithm) {
    case BfsAlgorithm::automatic:
      return "automatic";
    case BfsAlgorithm::frontier:
      return "frontier";
    case BfsAlgorithm::bottom_up:
      return "bottom_up";
    case BfsAlgorithm::hybrid:
      return "hybrid";
    case BfsAlgorithm::push_csc:
      return "push_csc";
    case BfsAlgorithm::push_csr:
      return "push_csr";
    case BfsAlgorithm::pull_csc:
      return "pull_csc";
    case BfsAlgorithm::tiles:
      return "tiles";
  }
  throw ArgumentError("there is no BfsAlgorithm with the value ", static_cast<int>(algorithm));
}

void detail::bfs::require_valid(const BfsOptions& options, Index rows, Index cols) {
  require_common(options);
  if (rows != cols) {
    throw ShapeError("a graph's matrix must be square, but this one is ", rows, " x ", cols);
  }
}

}  // namespace quintet
