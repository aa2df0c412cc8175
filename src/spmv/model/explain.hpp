#pragma once

#include <quintet/report.hpp>

#include "spmv/model/decision.hpp"

namespace quintet::detail::spmv {

/// Fills in what the model knows: the features, the choice, the ranking, and from the report's
/// plan_seconds the calls that repay it.
void explain(Report& report, const Features& features, const Decision& decision);

}  // namespace quintet::detail::spmv
