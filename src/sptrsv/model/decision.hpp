// Settles on one choice, and says why.
#pragma once

#include <functional>
#include <quintet/report.hpp>

#include "sptrsv/model/work.hpp"

namespace quintet::detail::sptrsv {

/// All that the options leave open.
std::vector<Choice> list_choices(const Problem& problem, const SptrsvOptions& options);

struct Decision {
  Choice choice;
  std::vector<Prediction> ranking;
  std::string reason;
};

/// `find_levels` adds the levels to the problem's features. That costs about as much as a solve
/// without them, so it is called only if they would repay it on a mesh.
Decision decide(const Problem& problem, const SptrsvOptions& options, Index calls,
                const std::function<void()>& find_levels);

/// Needs the report's plan_seconds.
void explain(Report& report, const Problem& problem, const Decision& decision);

}  // namespace quintet::detail::sptrsv
