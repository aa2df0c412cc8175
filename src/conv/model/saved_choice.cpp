#include "conv/model/saved_choice.hpp"

#include <algorithm>
#include <cmath>

#include "model/counting.hpp"
#include "model/saved.hpp"

namespace quintet::detail::conv {

using model::real;

model::TuningKey key_of(const Problem& problem, const ConvOptions& options,
                        const std::string& device) {
  const auto& [map, layer, profile] = problem;
  const double density = real(map.pairs()) / real(max(map.outputs, Index{1}));
  std::string text =
      concat(layer.inputs, " to ", layer.outputs, " channels, ", name_of(layer.arithmetic), ", ",
             map.volume(), map.identity == absent ? " offsets" : " offsets in place", ", up to ",
             power_of_two_from(map.outputs), " outputs with up to ",
             power_of_two_from(static_cast<Index>(std::ceil(density))), " pairs each, ",
             to_string(layer.backend), ", ", to_string(options.algorithm));
  text += model::forced_text({{"gather_tile", options.gather_tile},
                              {"scatter_tile", options.scatter_tile},
                              {"block_rows", options.block_rows}});
  if (options.padding_percent) text += concat(", padding_percent ", *options.padding_percent);
  return {"conv", device, text};
}

model::SavedSetting to_saved(const Choice& choice, const std::vector<Parameter>& parameters) {
  model::SavedSetting saved = {std::string(to_string(choice.algorithm))};
  for (const Parameter& parameter : parameters) {
    saved.parameters[parameter.name] = choice.*parameter.member;
  }
  return saved;
}

Choice from_saved(const std::vector<model::SavedSetting>& settings, const LayerFeatures& layer,
                  const ConvOptions& options) {
  model::SavedSetting saved = settings.front();
  if (settings.size() > 1) throw ArgumentError("a convolution has no partitions");
  Choice choice = {model::algorithm_of(saved, conv_algorithms)};
  for (const Parameter& parameter : parameters_of(choice.algorithm, layer, options)) {
    const Index value = model::take(saved, parameter.name);
    if (std::ranges::count(parameter.values, value) == 0) {
      throw ArgumentError(parameter.name, " cannot be ", value);
    }
    choice.*parameter.member = static_cast<int>(value);
  }
  model::require_all_taken(saved);
  return choice;
}

}  // namespace quintet::detail::conv
