// How every family settles on a choice: from a saved tuning, by prediction, or by timing.
#pragma once

#include <algorithm>
#include <quintet/tuning.hpp>

#include "model/rank.hpp"
#include "model/saved.hpp"

namespace quintet::detail::model {

/// Ways to do one operation, each with its cost.
template <class Choice>
struct Candidates {
  std::vector<Choice> choices;
  std::vector<Candidate> costs;

  void add(Choice choice, Candidate cost) {
    choices.push_back(std::move(choice));
    costs.push_back(std::move(cost));
  }
};

template <class Choice>
struct Decision {
  Choice choice = {};
  std::vector<Prediction> ranking = {};
  std::string reason = {};
};

/// A family's side of a decision on one problem.
template <class Choice>
class Chooser {
 public:
  Chooser() = default;
  Chooser(const Chooser&) = delete;
  Chooser& operator=(const Chooser&) = delete;
  virtual ~Chooser() = default;

  /// The best by prediction alone, for a one-shot call.
  Choice predicted_best(const DeviceProfile& profile, const Goal& goal) {
    Field field = rank_analysed(profile, goal, false);
    return std::move(field.winner());
  }

  /// For a plan. `options` are the family's, with `algorithm`, `autotune` and `tuning`.
  template <class Options>
  Decision<Choice> choose(const DeviceProfile& profile, const Goal& goal, const Options& options) {
    if (options.tuning) {
      if (auto saved = recall(profile, goal, options.tuning->table())) return *std::move(saved);
    }
    Field field = rank_analysed(profile, goal, options.autotune);
    if (options.autotune) {
      time_shortlist(profile, goal, field);
      if (options.tuning) {
        const double seconds = field.ranking.front().prediction.measured_seconds.value_or(0);
        options.tuning->table().set(key(), {to_saved(field.winner()), seconds});
      }
    }
    const bool is_forced = options.algorithm != decltype(options.algorithm)::automatic;
    return {field.winner(), summary(field.ranking, field.candidates.costs),
            field.lean_reason != nullptr ? field.lean_reason
                                         : reason_for(is_forced, options.autotune, goal)};
  }

 protected:
  /// At least one: those that apply to the problem and that the options allow.
  virtual Candidates<Choice> candidates() = 0;
  virtual Candidate cost(const Choice& choice) = 0;

  /// Does any costly analysis that `choice` needs and that has been put off, and returns whether
  /// there was any. Until then the choice's cost should be a lower bound.
  virtual bool analyse(const Choice& /*choice*/) { return false; }

  /// Not null if `choice` holds no copy of the matrix, and so wins where it is predicted to be
  /// nearly the best. The text is then the report's reason.
  virtual const char* lean_reason(const Choice& /*choice*/) { return nullptr; }

  /// The measured seconds of one call. It may improve the choice's parameters as it goes.
  virtual double time(Choice& choice) = 0;

  /// What a saved choice is filed under.
  virtual TuningKey key() = 0;
  virtual std::vector<SavedSetting> to_saved(const Choice& choice) = 0;
  /// Throws ArgumentError unless `saved` is a way to solve this problem.
  virtual Choice from_saved(const std::vector<SavedSetting>& saved) = 0;

 private:
  struct Field {
    Candidates<Choice> candidates;
    Ranking ranking = {};
    const char* lean_reason = nullptr;

    Choice& at(std::size_t position) { return candidates.choices[ranking[position].index]; }
    Choice& winner() { return at(0); }
  };

  /// Ranks anew until the winner, or for timing the whole shortlist, needs no more analysis.
  Field rank_analysed(const DeviceProfile& profile, const Goal& goal, bool for_timing) {
    for (;;) {
      Field field = {candidates()};
      field.ranking = rank(profile, field.candidates.costs, goal);
      const auto is_lean = [&](std::size_t i) {
        return lean_reason(field.candidates.choices[i]) != nullptr;
      };
      if (!for_timing && prefer_if_close(field.ranking, is_lean)) {
        field.lean_reason = lean_reason(field.winner());
      }
      const auto needed = for_timing ? shortlist(field.ranking, field.candidates.costs)
                                     : std::vector<std::size_t>{0};
      if (std::ranges::none_of(needed, [&](std::size_t at) { return analyse(field.at(at)); })) {
        return field;
      }
    }
  }

  void time_shortlist(const DeviceProfile& profile, const Goal& goal, Field& field) {
    for (const std::size_t position : shortlist(field.ranking, field.candidates.costs)) {
      const double seconds = time(field.at(position));
      Ranked& ranked = field.ranking[position];
      Candidate& timed = field.candidates.costs[ranked.index];
      timed = cost(field.at(position));
      ranked.prediction = predict(profile, timed, goal);
      ranked.prediction.measured_seconds = seconds;
    }
    sort_ranking(field.ranking, goal);
  }

  /// The saved choice, if there is one and it fits beside what the plan holds already.
  std::optional<Decision<Choice>> recall(const DeviceProfile& profile, const Goal& goal,
                                         const TuningTable& table) {
    const TuningKey filed_under = key();
    const std::optional<TuningEntry> entry = table.find(filed_under);
    if (!entry) return std::nullopt;
    const Choice choice = read_saved(table, filed_under, [&] { return from_saved(entry->choice); });
    analyse(choice);
    Prediction prediction = predict(profile, cost(choice), goal);
    if (!prediction.fits_memory) return std::nullopt;
    prediction.measured_seconds = entry->seconds;
    return Decision<Choice>{choice, {prediction}, "saved by an earlier tuning"};
  }
};

}  // namespace quintet::detail::model
