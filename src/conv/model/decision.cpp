#include "conv/model/decision.hpp"

#include <algorithm>
#include <cmath>
#include <quintet/error.hpp>

#include "conv/model/grouping.hpp"
#include "conv/model/work.hpp"
#include "conv/options.hpp"
#include "io/line_reader.hpp"
#include "model/counting.hpp"
#include "model/saved.hpp"

namespace quintet::detail::conv {
namespace {

using model::real;
using Seconds = std::function<double(const Choice&)>;

const char* name_of(Arithmetic arithmetic) {
  constexpr std::array names = {"float", "TF32", "half", "bfloat"};
  return names[static_cast<std::size_t>(arithmetic)];
}

std::vector<int> tiles_for(int forced, Index pieces) {
  if (forced != 0) return {forced};
  std::vector<int> tiles = {tile_sizes.begin(), tile_sizes.end()};
  std::erase_if(tiles, [&](int tile) { return tile > 1 && tile > pieces; });
  return tiles;
}

/// Improves one parameter after another, as Minuet does, and returns the seconds of the result.
double descend(Choice& best, const std::vector<Parameter>& parameters, const Seconds& seconds_of) {
  double least = seconds_of(best);
  for (const Parameter& parameter : parameters) {
    const Choice start = best;
    for (const int value : parameter.values) {
      if (value == start.*parameter.member) continue;
      Choice other = start;
      other.*parameter.member = value;
      if (const double seconds = seconds_of(other); seconds < least) {
        least = seconds;
        best = other;
      }
    }
  }
  return least;
}

/// Clouds differ from one call to the next, so those of about one size and density share an entry.
model::TuningKey key_of(const Problem& problem, const ConvOptions& options,
                        const std::string& device) {
  const auto& [map, layer, profile] = problem;
  const double density = real(map.pairs()) / real(larger(map.outputs, Index{1}));
  std::string text =
      concat(layer.inputs, " to ", layer.outputs, " channels, ", name_of(layer.arithmetic), ", ",
             map.volume(), map.identity == absent ? " offsets" : " offsets in place", ", up to ",
             power_of_two_from(map.outputs), " outputs with up to ",
             power_of_two_from(static_cast<Index>(std::ceil(density))), " pairs each, ",
             to_string(layer.backend), ", ", to_string(options.algorithm));
  for (const auto& [name, value] : {std::pair("gather_tile", options.gather_tile),
                                    {"scatter_tile", options.scatter_tile},
                                    {"block_rows", options.block_rows}}) {
    if (value != 0) text += concat(", ", name, ' ', value);
  }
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
  const auto* algorithm = std::ranges::find_if(
      conv_algorithms, [&](ConvAlgorithm any) { return to_string(any) == saved.algorithm; });
  if (algorithm == conv_algorithms.end()) {
    throw ArgumentError("there is no algorithm ", io::quote(saved.algorithm));
  }
  Choice choice = {*algorithm};
  for (const Parameter& parameter : parameters_of(*algorithm, layer, options)) {
    const auto found = saved.parameters.extract(parameter.name);
    const Index value = found ? found.mapped() : 0;
    if (std::ranges::count(parameter.values, value) == 0) {
      throw ArgumentError(parameter.name, " cannot be ", value);
    }
    choice.*parameter.member = static_cast<int>(value);
  }
  if (!saved.parameters.empty()) {
    throw ArgumentError("there is no parameter ", io::quote(saved.parameters.begin()->first));
  }
  return choice;
}

Prediction predict_timed(const Problem& problem, const Choice& choice, double measured_seconds) {
  Prediction prediction =
      model::rank(problem.profile, {count_work(problem, choice)}, {}).front().prediction;
  prediction.measured_seconds = measured_seconds;
  return prediction;
}

}  // namespace

std::vector<Parameter> parameters_of(ConvAlgorithm algorithm, const LayerFeatures& layer,
                                     const ConvOptions& options) {
  if (algorithm == ConvAlgorithm::fused) {
    if (layer.block_tiles == 0) return {};
    std::vector<int> rows = {block_sizes.begin(), block_sizes.end()};
    std::erase_if(rows, [&](int size) { return size > layer.block_tiles * tile_rows; });
    if (options.block_rows != 0) rows = {options.block_rows};
    return {{"block_rows", &Choice::block_rows, rows}};
  }
  // The generic products take one segment at a time, and gain nothing from padding.
  std::vector<int> paddings =
      layer.backend == Backend::tuned ? std::vector{2, 10, 30, 1000} : std::vector{0};
  if (options.padding_percent) paddings = {*options.padding_percent};
  return {
      {"padding_percent", &Choice::padding_percent, paddings},
      {"gather_tile", &Choice::gather_tile, tiles_for(options.gather_tile, layer.input_pieces())},
      {"scatter_tile", &Choice::scatter_tile,
       tiles_for(options.scatter_tile, layer.product_pieces())}};
}

Decision decide(const Problem& problem, const ConvOptions& options, const std::string& device,
                const Seconds& time) {
  const model::TuningKey key =
      options.tuning ? key_of(problem, options, device) : model::TuningKey();
  if (const auto entry = options.tuning ? options.tuning->table().find(key) : std::nullopt) {
    const Choice choice = model::read_saved(options.tuning->table(), key, [&] {
      return from_saved(entry->choice, problem.layer, options);
    });
    return {choice, {predict_timed(problem, choice, entry->seconds)}, "saved by an earlier tuning"};
  }

  const auto parameters = [&](const Choice& choice) {
    return parameters_of(choice.algorithm, problem.layer, options);
  };
  const bool is_forced = options.algorithm != ConvAlgorithm::automatic;
  std::vector<Choice> choices;
  std::vector<model::Candidate> candidates;
  for (const ConvAlgorithm algorithm : conv_algorithms) {
    if (is_forced && algorithm != options.algorithm) continue;
    Choice& choice = choices.emplace_back(Choice{algorithm});
    const std::vector<Parameter> open = parameters(choice);
    for (const Parameter& parameter : open) choice.*parameter.member = parameter.values.front();
    descend(choice, open, [&](const Choice& any) {
      return model::predict(problem.profile, count_work(problem, any).call);
    });
    candidates.push_back(count_work(problem, choice));
  }
  model::Ranking ranking = model::rank(problem.profile, candidates, {});
  if (options.autotune) {
    model::rank_by_timing(ranking, candidates, {}, [&](std::size_t i) {
      return descend(choices[i], parameters(choices[i]), time);
    });
  }

  Decision decision = {choices[ranking.front().index],
                       {},
                       is_forced          ? "forced by the options"
                       : options.autotune ? "least measured time"
                                          : "least predicted time"};
  for (const auto& [index, prediction] : ranking) {
    const std::optional<double> measured = prediction.measured_seconds;
    decision.ranking.push_back(measured ? predict_timed(problem, choices[index], *measured)
                                        : prediction);
  }
  if (options.autotune && options.tuning) {
    options.tuning->table().set(key, {{to_saved(decision.choice, parameters(decision.choice))},
                                      decision.ranking.front().measured_seconds.value_or(0)});
  }
  return decision;
}

void explain(Report& report, const MapFeatures& map, const LayerFeatures& layer,
             const Decision& decision) {
  const Choice& choice = decision.choice;
  report.algorithm = to_string(choice.algorithm);
  report.reason = decision.reason;
  if (choice.algorithm == ConvAlgorithm::gather_scatter) {
    const Grouping grouping = group_places(map, choice.padding_percent);
    report.layout = concat(name_of(layer.arithmetic), ", ", grouping.rows, " gathered rows of ",
                           grouping.segments.size(), " offsets, tiles of ", choice.gather_tile,
                           " and ", choice.scatter_tile, " pieces");
    if (layer.backend == Backend::tuned)
      report.layout += concat(", in ", grouping.groups.size(), " groups");
  } else if (choice.block_rows > 0) {
    report.layout = concat(name_of(layer.arithmetic), " on tensor cores, blocks of ",
                           choice.block_rows, " outputs and ", layer.fused().width, " channels");
  } else {
    report.layout = concat(name_of(layer.arithmetic), ", in patches of registers");
  }
  report.features = {
      {"inputs", real(map.inputs)},
      {"outputs", real(map.outputs)},
      {"pairs", real(map.pairs())},
      {"offsets_per_tile",
       real(map.tile_visits) / real(larger(ceil_div(map.outputs, tile_rows), Index{1}))},
      {"input_channels", real(layer.inputs)},
      {"output_channels", real(layer.outputs)}};
  // No convolution runs without a layer, so there is nothing to repay.
  model::report_ranking(report, decision.ranking, 0);
}

}  // namespace quintet::detail::conv
