#include "spmv/model/decision.hpp"

#include <algorithm>
#include <quintet/error.hpp>

#include "backends/common/spmv/merge_layout.hpp"
#include "model/saved.hpp"
#include "spmv/model/candidates.hpp"

namespace quintet::detail::spmv {
namespace {

struct Field {
  Candidates candidates;
  model::Ranking ranking;

  const Choice& at(std::size_t place) const { return candidates.choices[ranking[place].index]; }
};

/// Returns whether there was anything to survey.
bool survey_for(const Choice& choice, const Features& features, const Inquiries& device) {
  bool surveyed = false;
  for (const bool sorted : {false, true}) {
    if (!choice.uses_slicing(sorted) || features.is_slicing_exact[sorted]) continue;
    device.survey(sorted);
    surveyed = true;
  }
  return surveyed;
}

/// A survey is the costly analysis, so it waits until its slicing at best has won or, with
/// `for_timing`, made the shortlist.
Field rank_all(const Problem& problem, const model::Goal& goal, bool for_timing,
               const Inquiries& device) {
  for (;;) {
    Field field = {list_candidates(problem), {}};
    field.ranking = model::rank(problem.profile, field.candidates.work, goal);
    const std::vector<std::size_t> places =
        for_timing ? model::shortlist(field.ranking, field.candidates.work)
                   : std::vector<std::size_t>{0};
    if (std::none_of(places.begin(), places.end(), [&](std::size_t place) {
          return survey_for(field.at(place), problem.features, device);
        })) {
      return field;
    }
  }
}

model::TuningKey key_of(const Problem& problem, const Identity& identity) {
  const Features& features = problem.features;
  const SpmvOptions& options = problem.options;
  std::string text = concat(
      features.rows, " x ", features.cols, ", ", features.entries, " entries, pattern ", std::hex,
      identity.pattern_hash, std::dec, identity.is_complex ? ", complex" : ", real", ", bytes ",
      features.bytes.scalar, '/', features.bytes.ordinal, '/', features.bytes.offset, ", ",
      to_string(problem.backend), ", ", to_string(options.algorithm));
  text += model::forced_text({{"lanes_per_row", options.lanes_per_row},
                              {"sort_window", options.sort_window},
                              {"block_threads", options.block_threads},
                              {"panels", options.panels}});
  if (options.memory_limit) text += concat(", memory_limit ", *options.memory_limit);
  if (options.one_launch) text += *options.one_launch ? ", one launch" : ", launched apart";
  return {identity.operation, identity.device, text};
}

/// The saved choice alone, if it fits beside what the plan holds already.
std::optional<Field> recall(const Problem& problem, const Tuning& tuning,
                            const model::TuningKey& key, const model::Goal& goal,
                            const Inquiries& device) {
  const auto entry = tuning.table().find(key);
  if (!entry) return std::nullopt;
  const Choice choice = model::read_saved(
      tuning.table(), key, [&] { return from_saved(entry->choice, problem.features); });
  survey_for(choice, problem.features, device);
  Field field;
  field.candidates.add(problem, choice);
  field.ranking =
      model::rank(problem.profile, field.candidates.work, {goal.calls, {}, goal.bytes_held});
  Prediction& prediction = field.ranking.front().prediction;
  if (prediction.bytes > goal.memory_limit.value_or(prediction.bytes)) return std::nullopt;
  prediction.measured_seconds = entry->seconds;
  return field;
}

/// What a one-shot call would choose, knowing nothing, priced with all that is known.
double unplanned_seconds(const Problem& problem) {
  const Features& known = problem.features;
  const Features assumed = assumed_features(known.rows, known.cols, known.entries, known.bytes);
  const SpmvOptions defaults;
  const Choice choice = decide_once({assumed, problem.profile, defaults, problem.backend}, 1, {});
  // A one-shot call cannot know that no row is cut.
  RowStats rows = known.whole();
  if (choice.setting.algorithm == SpmvAlgorithm::merge_path)
    rows.longest_row = std::max(rows.longest_row, Index{merge_snap_entries + 1});
  model::Candidate counted;
  count_rows(counted, problem, rows, choice.setting);
  for (model::Work& work : counted.setup) work.allocations = 0;
  return model::predict(problem.profile, counted.setup) +
         model::predict(problem.profile, counted.call);
}

std::string reason_for(const SpmvOptions& options) {
  const bool is_forced = options.algorithm != SpmvAlgorithm::automatic;
  std::string reason = model::reason_for(is_forced, options.autotune ? "measured" : "predicted",
                                         options.expected_calls);
  if (is_forced || !options.memory_limit) return reason;
  return concat(reason, ", within ", *options.memory_limit, " bytes");
}

}  // namespace

Decision decide(const Problem& problem, const Identity& identity, std::size_t bytes_held,
                const Inquiries& device) {
  const SpmvOptions& options = problem.options;
  const model::Goal goal = {options.expected_calls, options.memory_limit, bytes_held};
  const auto conclude = [&](const Field& field, const std::string& reason) {
    return Decision{field.at(0), model::summary(field.ranking, field.candidates.work), reason,
                    unplanned_seconds(problem)};
  };
  if (options.tuning) {
    const std::optional<Field> saved =
        recall(problem, *options.tuning, key_of(problem, identity), goal, device);
    if (saved) return conclude(*saved, model::saved_reason);
  }

  Field field = rank_all(problem, goal, options.autotune, device);
  if (options.autotune) {
    model::rank_by_timing(field.ranking, field.candidates.work, goal, [&](std::size_t index) {
      return device.time(field.candidates.choices[index]);
    });
    if (options.tuning) {
      const double seconds = field.ranking.front().prediction.measured_seconds.value_or(0);
      options.tuning->table().set(key_of(problem, identity), {to_saved(field.at(0)), seconds});
    }
  }
  return conclude(field, reason_for(options));
}

Choice decide_once(const Problem& problem, Index vectors, const Inquiries& device) {
  return rank_all(problem, {.calls = vectors}, false, device).at(0);
}

}  // namespace quintet::detail::spmv
