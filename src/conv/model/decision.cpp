#include "conv/model/decision.hpp"

#include <algorithm>

#include "conv/model/saved_choice.hpp"
#include "conv/model/work.hpp"
#include "conv/options.hpp"
#include "model/saved.hpp"

namespace quintet::detail::conv {
namespace {

using Seconds = std::function<double(const Choice&)>;

std::vector<int> tiles_for(int forced, Index vectors) {
  if (forced != 0) return {forced};
  std::vector<int> tiles = {tile_sizes.begin(), tile_sizes.end()};
  std::erase_if(tiles, [&](int tile) { return tile > 1 && tile > vectors; });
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
      {"gather_tile", &Choice::gather_tile, tiles_for(options.gather_tile, layer.input_vectors())},
      {"scatter_tile", &Choice::scatter_tile,
       tiles_for(options.scatter_tile, layer.product_vectors())}};
}

Decision decide(const Problem& problem, const ConvOptions& options, const std::string& device,
                const Seconds& time) {
  const model::TuningKey key =
      options.tuning ? key_of(problem, options, device) : model::TuningKey();
  if (const auto entry = options.tuning ? options.tuning->table().find(key) : std::nullopt) {
    const Choice choice = model::read_saved(options.tuning->table(), key, [&] {
      return from_saved(entry->choice, problem.layer, options);
    });
    return {choice, {predict_timed(problem, choice, entry->seconds)}, model::saved_reason};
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
                       is_forced          ? model::forced_reason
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

}  // namespace quintet::detail::conv
