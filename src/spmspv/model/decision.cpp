#include "spmspv/model/decision.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <quintet/error.hpp>

namespace quintet::detail::spmspv {
namespace {

using model::real;

std::size_t bits_of(Index size) { return std::bit_width(static_cast<std::uint64_t>(size)); }

std::vector<Index> ladder_sizes(Index length) {
  std::vector<Index> sizes = {0};
  for (std::size_t bits = 1; bits <= bits_of(length); ++bits) {
    const auto middle = static_cast<Index>(std::exp2(static_cast<double>(bits) - 0.5));
    sizes.push_back(std::min(middle, length - 1));
  }
  sizes.push_back(length);
  return sizes;
}

struct Priced {
  Choice choice;
  double setup_seconds = 0;
  std::vector<double> seconds = {};  // for each size
};

Priced price(const Problem& problem, const Choice& choice, const std::vector<Index>& sizes) {
  Priced priced = {choice};
  for (const Index size : sizes) {
    const model::Candidate candidate = count_work(problem, choice, size);
    if (priced.seconds.empty())
      priced.setup_seconds = model::predict(problem.profile, candidate.setup);
    priced.seconds.push_back(model::predict(problem.profile, candidate.call) *
                             (choice.shift > 0 ? model::slight_gain : 1));
  }
  return priced;
}

using Forms = std::vector<const Priced*>;

std::size_t fastest(const Forms& forms, std::size_t rung) {
  const auto seconds = [&](const Priced* form) { return form->seconds[rung]; };
  return static_cast<std::size_t>(std::ranges::min_element(forms, {}, seconds) - forms.begin());
}

double total_seconds(const Forms& forms, double calls) {
  const std::size_t rungs = forms.front()->seconds.size();
  double total = 0;
  for (const Priced* form : forms) total += form->setup_seconds;
  for (std::size_t rung = 0; rung < rungs; ++rung) {
    total += forms[fastest(forms, rung)]->seconds[rung] * calls / static_cast<double>(rungs);
  }
  return total;
}

/// The matrix as it is, with or without its transpose, and with at most one form in tiles.
std::vector<Forms> combinations(const Features& features, const std::vector<Priced>& all) {
  const bool is_pull_native = features.native() == all[0].choice;
  const Priced* native = &all[is_pull_native ? 0 : 1];
  const Priced* other = &all[is_pull_native ? 1 : 0];
  const auto [scalar, ordinal, offset] = features.bytes;
  // A plan stays within three times the bytes of the matrix.
  const bool has_room_for_two = 2 * (scalar + ordinal + offset) < 3 * (scalar + ordinal);
  std::vector<Forms> sets = {{native}, {native, other}};
  for (const Priced& tiled : all) {
    if (tiled.choice.shift == 0) continue;
    sets.push_back({native, &tiled});
    if (has_room_for_two) sets.push_back({native, other, &tiled});
  }
  return sets;
}

}  // namespace

std::size_t Decision::position_for(Index x_size, Index length) const {
  return x_size >= length ? ladder.back() : ladder[std::min(bits_of(x_size), ladder.size() - 1)];
}

std::vector<Choice> list_choices(const SpmspvOptions& options) {
  using enum SpmspvAlgorithm;
  std::vector<Choice> choices = {{pull}, {push}};
  for (int shift = least_tile_shift; shift <= most_tile_shift; ++shift) {
    if (options.tile_width != 0 && options.tile_width != 1 << shift) continue;
    choices.insert(choices.end(), {{tile_rows, shift}, {tile_columns, shift}});
  }
  std::erase_if(choices, [&](const Choice& choice) {
    return options.algorithm != automatic && options.algorithm != choice.algorithm;
  });
  return choices;
}

Decision decide(const Problem& problem, const SpmspvOptions& options,
                std::optional<Index> only_size) {
  const std::vector<Index> sizes =
      only_size ? std::vector{*only_size} : ladder_sizes(problem.features.cols);
  const double calls = only_size ? 1 : real(options.expected_calls);
  std::vector<Priced> all;
  for (const Choice& choice : list_choices(options)) all.push_back(price(problem, choice, sizes));
  std::vector<Forms> sets;
  if (options.algorithm == SpmspvAlgorithm::automatic) {
    sets = combinations(problem.features, all);
  } else {
    for (const Priced& priced : all) sets.push_back({&priced});
  }
  const Forms best =
      std::ranges::min(sets, {}, [&](const Forms& forms) { return total_seconds(forms, calls); });

  Decision decision;
  for (const Priced* form : best) decision.kept.push_back(form->choice);
  for (std::size_t rung = 0; rung < sizes.size(); ++rung) {
    decision.ladder.push_back(fastest(best, rung));
  }
  return decision;
}

void explain(Report& report, const Problem& problem, const SpmspvOptions& options,
             const Decision& decision, Index x_size) {
  const Features& features = problem.features;
  const Choice chosen = decision.kept[decision.position_for(x_size, features.cols)];
  const std::vector<Choice> choices = list_choices(options);
  std::vector<model::Candidate> candidates;
  candidates.reserve(choices.size());
  for (const Choice& choice : choices) candidates.push_back(count_work(problem, choice, x_size));
  model::Ranking ranking =
      model::rank(problem.profile, candidates, {.calls = options.expected_calls});
  std::ranges::stable_partition(
      ranking, [&](const model::Ranked& one) { return choices[one.index] == chosen; });

  report.algorithm = to_string(chosen.algorithm);
  report.reason = options.algorithm == SpmspvAlgorithm::automatic
                      ? concat("of the forms that repay ", options.expected_calls,
                               " calls, the fastest for about as many entries of x")
                      : model::forced_reason;
  report.features = {{"rows", real(features.rows)},
                     {"entries", real(features.entries)},
                     {"x_entries", real(x_size)},
                     {"forms", static_cast<double>(decision.kept.size())}};
  model::report_ranking(
      report, model::summary(ranking, candidates),
      model::predict(problem.profile, count_work(problem, features.native(), x_size).call));
}

}  // namespace quintet::detail::spmspv
