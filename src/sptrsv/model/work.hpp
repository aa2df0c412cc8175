// Counts the work of SpTRSV's candidates, for the model to price.
#pragma once

#include "model/rank.hpp"
#include "sptrsv/model/choice.hpp"
#include "sptrsv/model/features.hpp"

namespace quintet::detail::sptrsv {

struct Problem {
  const Features& features;
  const DeviceProfile& profile;
  Backend backend;

  bool is_gpu() const { return profile.lanes > 1; }
};

/// Its set-up includes finding the levels, if it needs them and the features have none yet.
model::Candidate count_work(const Problem& problem, const Choice& choice);

model::Work count_level_finding(const Problem& problem);

}  // namespace quintet::detail::sptrsv
