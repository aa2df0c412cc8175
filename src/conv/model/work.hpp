// What each algorithm has to do for one layer on one map.
#pragma once

#include "conv/model/problem.hpp"
#include "model/rank.hpp"

namespace quintet::detail::conv {

model::Candidate count_work(const Problem& problem, const Choice& choice);

}  // namespace quintet::detail::conv
