// From a family's candidates to a choice, by prediction or by timing.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <quintet/report.hpp>
#include <string>
#include <vector>

#include "model/predict.hpp"

namespace quintet::detail::model {

struct Candidate {
  std::string name;
  std::string launch_shape;  // what sets it apart from others of its name, if anything
  std::vector<Work> call;
  std::vector<Work> setup = {};
  std::size_t bytes = 0;  // that it holds

  std::string full_name() const { return launch_shape.empty() ? name : name + ' ' + launch_shape; }
};

/// How long a candidate's calls run between two waits, when it is timed.
inline constexpr double trial_batch_seconds = 6e-4;

struct Timing {
  double seconds;
  double setup_seconds;
};

struct Goal {
  std::int64_t calls = 1;
  std::optional<std::size_t> memory_limit = std::nullopt;
  std::size_t bytes_held = 0;  // of that limit, whichever candidate is chosen
  bool counts_setup = true;    // or else the family has none to speak of
};

struct Ranked {
  std::size_t index;  // among the candidates as they were given
  Prediction prediction;
};

using Ranking = std::vector<Ranked>;

Prediction predict(const DeviceProfile& profile, const Candidate& candidate, const Goal& goal);

/// As `rank` does, with the candidates that were timed first.
void sort_ranking(Ranking& ranking, const Goal& goal);

/// Orders at least one candidate by the time of set-up plus the calls, with those that need too
/// much memory last. Ties keep their order. Throws OutOfMemoryError if none fits.
Ranking rank(const DeviceProfile& profile, const std::vector<Candidate>& candidates,
             const Goal& goal);

/// A gain within this ratio, the model's typical error, is not worth another copy of a matrix.
inline constexpr double slight_gain = 1.15;

/// Moves the best candidate that `is_lean` to the front, if the winner gains only slightly on it.
/// Returns whether that changed the winner.
bool prefer_if_close(Ranking& ranking, const std::function<bool(std::size_t)>& is_lean);

/// The best few, which are worth timing: their positions in the ranking.
std::vector<std::size_t> shortlist(const Ranking& ranking,
                                   const std::vector<Candidate>& candidates);

/// The ranking for a reader: of each name the best launch shape, and any that were timed.
std::vector<Prediction> summary(const Ranking& ranking, const std::vector<Candidate>& candidates);

/// The calls that save `cost_seconds`, if each saves anything.
std::optional<std::int64_t> calls_to_repay(double cost_seconds, double saving_seconds);

inline constexpr const char* forced_reason = "forced by the options";

/// For a report.
std::string reason_for(bool is_forced, bool is_timed, const Goal& goal);

/// Fills in what a summary of at least one candidate gives. Needs the report's plan_seconds.
void report_ranking(Report& report, const std::vector<Prediction>& ranking,
                    double unplanned_seconds);

}  // namespace quintet::detail::model
