#pragma once

#include "model/predict.hpp"
#include "spgemm/model/problem.hpp"

namespace quintet::detail::spgemm {

/// The name of its costs in a profile.
std::string_view kernel_of(const Problem& problem, Phase phase, const Launch& launch);

model::Work count_work(const Problem& problem, Phase phase, const Launch& launch);

/// Of the row analysis, the scan and the waits for both.
model::Work count_analysis(const Problem& problem);

}  // namespace quintet::detail::spgemm
