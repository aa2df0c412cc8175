#pragma once

#include "bfs/model/work.hpp"

namespace quintet::detail::bfs {

struct Decision {
  BfsAlgorithm algorithm = BfsAlgorithm::frontier;
  std::vector<Prediction> ranking = {};
  std::string reason = {};
};

Decision decide(const Problem& problem, const BfsOptions& options);

void explain(Report& report, const Problem& problem, const Decision& decision);

}  // namespace quintet::detail::bfs
