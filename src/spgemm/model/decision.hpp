#pragma once

#include <quintet/report.hpp>

#include "spgemm/model/problem.hpp"

namespace quintet::detail::spgemm {

/// The accumulator that the model predicts is fastest for each bin. Neighbouring bins share a
/// launch where one of their own would cost more than it saves. Throws if none can take a bin.
Launches choose_launches(const Problem& problem, Phase phase, const Bins& bins);

/// `batches` are the bins of each batch of rows, counted.
void explain(Report& report, const Problem& problem, const std::vector<Bins>& batches);

}  // namespace quintet::detail::spgemm
