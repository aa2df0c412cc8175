// The table of convolution's algorithms, and the choice among them for a layer and a map.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <string>
#include <vector>

#include "conv/fused.hpp"
#include "conv/gather_scatter.hpp"
#include "conv/problem.hpp"
#include "model/algorithm_table.hpp"
#include "model/choose.hpp"

namespace quintet::detail::conv {

/// Besides `id` and `name`, a row has:
///   applies         whether it is a candidate when no algorithm is forced
///   parameters      those that timed tuning improves, in that order, and that a tuning saves
///   default_choice  their values where nothing is timed
///   cost, layout    its work for the model, and its description for a report
///   prepare         adds to a map what it needs, and may wait
///   run             enqueues it on a prepared map
using Algorithms = model::AlgorithmTable<conv_algorithms, GatherScatter, Fused>;

class LayerChooser final : public model::Chooser<Choice> {
 public:
  using Seconds = std::function<double(const Choice&)>;

  /// `measure` times a choice, and is called only for `autotune`.
  LayerChooser(const Problem& problem, const ConvOptions& options, const std::string& device,
               Seconds measure)
      : problem_(problem), options_(options), device_(device), measure_(std::move(measure)) {}

 protected:
  model::Candidates<Choice> candidates() override {
    model::Candidates<Choice> all;
    const bool is_forced = options_.algorithm != ConvAlgorithm::automatic;
    Algorithms::for_each([&](auto row) {
      if (is_forced ? row.id != options_.algorithm : !row.applies(options_)) return;
      const Choice choice = row.default_choice(problem_, options_);
      all.add(choice, row.cost(problem_, choice));
    });
    return all;
  }

  model::Candidate cost(const Choice& choice) override {
    return Algorithms::visit(choice.algorithm,
                             [&](auto row) { return row.cost(problem_, choice); });
  }

  double time(Choice& choice) override {
    return descend(choice, parameters(choice.algorithm), measure_);
  }

  /// Clouds differ from call to call, so those of about the same size and density share an entry.
  model::TuningKey key() override {
    using model::real;
    const MapFeatures& map = problem_.map;
    const LayerFeatures& layer = problem_.layer;
    const double density = real(map.pairs()) / real(max(map.outputs, Index{1}));
    std::string text =
        concat(layer.inputs, " to ", layer.outputs, " channels, ", name_of(layer.arithmetic), ", ",
               map.volume(), map.identity == absent ? " offsets" : " offsets in place", ", up to ",
               power_of_two_from(map.outputs), " outputs with up to ",
               power_of_two_from(static_cast<Index>(std::ceil(density))), " pairs each, ",
               to_string(layer.backend), ", ", to_string(options_.algorithm));
    text += model::forced_text({{"gather_tile", options_.gather_tile},
                                {"scatter_tile", options_.scatter_tile},
                                {"block_rows", options_.block_rows}});
    if (options_.padding_percent) text += concat(", padding_percent ", *options_.padding_percent);
    return {"conv", device_, text};
  }

  std::vector<model::SavedSetting> to_saved(const Choice& choice) override {
    model::SavedSetting saved = {std::string(to_string(choice.algorithm))};
    for (const Parameter& parameter : parameters(choice.algorithm)) {
      saved.parameters[parameter.name] = choice.*parameter.member;
    }
    return {saved};
  }

  Choice from_saved(const std::vector<model::SavedSetting>& settings) override {
    model::SavedSetting saved = settings.front();
    if (settings.size() > 1) throw ArgumentError("a convolution has no partitions");
    Choice choice = {model::algorithm_of(saved, conv_algorithms)};
    for (const Parameter& parameter : parameters(choice.algorithm)) {
      const Index value = model::take(saved, parameter.name);
      if (std::ranges::count(parameter.values, value) == 0) {
        throw ArgumentError(parameter.name, " cannot be ", value);
      }
      choice.*parameter.member = static_cast<int>(value);
    }
    model::require_all_taken(saved);
    return choice;
  }

 private:
  std::vector<Parameter> parameters(ConvAlgorithm algorithm) const {
    return Algorithms::visit(algorithm,
                             [&](auto row) { return row.parameters(problem_.layer, options_); });
  }

  Problem problem_;
  const ConvOptions& options_;
  const std::string& device_;
  Seconds measure_;
};

}  // namespace quintet::detail::conv
