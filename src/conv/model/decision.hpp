// Which dataflow serves a layer on a map, and with what parameters.
#pragma once

#include <functional>
#include <quintet/report.hpp>

#include "conv/model/problem.hpp"

namespace quintet::detail::conv {

struct Decision {
  Choice choice;
  std::vector<Prediction> ranking;
  std::string reason;
};

/// A parameter of a Choice, with the values that the layer and its options leave open.
struct Parameter {
  using Member = int Choice::*;

  const char* name;
  Member member;
  std::vector<int> values;
};

/// In the order in which they are tuned.
std::vector<Parameter> parameters_of(ConvAlgorithm algorithm, const LayerFeatures& layer,
                                     const ConvOptions& options);

/// `time` runs a choice, and is called only for `autotune`.
Decision decide(const Problem& problem, const ConvOptions& options, const std::string& device,
                const std::function<double(const Choice&)>& time);

const char* name_of(Arithmetic arithmetic);

/// Needs the report's plan_seconds.
void explain(Report& report, const MapFeatures& map, const LayerFeatures& layer,
             const Decision& decision);

}  // namespace quintet::detail::conv
