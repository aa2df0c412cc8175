// A choice as a tuning file keeps it.
#pragma once

#include "conv/model/decision.hpp"
#include "model/tuning_table.hpp"

namespace quintet::detail::conv {

/// Clouds differ from one call to the next, so those of about one size and density share an entry.
model::TuningKey key_of(const Problem& problem, const ConvOptions& options,
                        const std::string& device);

model::SavedSetting to_saved(const Choice& choice, const std::vector<Parameter>& parameters);

/// Throws ArgumentError for what is no choice of this layer.
Choice from_saved(const std::vector<model::SavedSetting>& settings, const LayerFeatures& layer,
                  const ConvOptions& options);

}  // namespace quintet::detail::conv
