// Checks the options, settles on one choice through the table of algorithms, and says why.
#include <algorithm>
#include <cmath>
#include <quintet/error.hpp>

#include "model/option_checks.hpp"
#include "sptrsv/algorithms.hpp"
#include "sptrsv/model.hpp"

namespace quintet {

std::string_view to_string(Triangle triangle) {
  if (triangle == Triangle::automatic) return "automatic";
  if (triangle == Triangle::lower) return "lower";
  if (triangle == Triangle::upper) return "upper";
  throw ArgumentError("there is no Triangle with the value ", static_cast<int>(triangle));
}

std::string_view to_string(Diagonal diagonal) {
  if (diagonal == Diagonal::stored) return "stored";
  if (diagonal == Diagonal::unit) return "unit";
  throw ArgumentError("there is no Diagonal with the value ", static_cast<int>(diagonal));
}

std::string_view to_string(SptrsvAlgorithm algorithm) {
  return detail::sptrsv::Algorithms::name_of(algorithm, "SptrsvAlgorithm");
}

}  // namespace quintet

namespace quintet::detail::sptrsv {
namespace {

constexpr int most_bands = 1 << 16;

template <class Row>
concept HasParameters = requires(const Problem& problem, const SptrsvOptions& options) {
  Row::choices(problem, options);
};

template <class Row>
void add_choices(const Problem& problem, const SptrsvOptions& options,
                 std::vector<Choice>& choices) {
  const bool is_forced = options.algorithm != SptrsvAlgorithm::automatic;
  if (is_forced && options.algorithm != Row::id) return;
  // One thread gains nothing from waiting on flags, and `sequential` orders its rows itself.
  const bool is_alone = !problem.is_gpu() && problem.profile.processors == 1;
  if (!is_forced && !options.autotune && is_alone && Row::id != SptrsvAlgorithm::sequential) return;
  const auto add = [&](const Choice& choice) {
    if (is_forced || Row::applies(problem.features, choice)) choices.push_back(choice);
  };
  if constexpr (HasParameters<Row>) {
    for (const Choice& choice : Row::choices(problem, options)) add(choice);
  } else {
    add(Choice{Row::id});
  }
}

class SolveChooser final : public model::Chooser<Choice> {
 public:
  SolveChooser(const Problem& problem, const SptrsvOptions& options, const PlanHooks& plan)
      : problem_(problem), options_(options), plan_(plan) {}

 private:
  model::Candidates<Choice> candidates() override {
    model::Candidates<Choice> all = {list_choices(problem_, options_), {}};
    all.costs.reserve(all.choices.size());
    for (const Choice& choice : all.choices) all.costs.push_back(cost(choice));
    return all;
  }

  model::Candidate cost(const Choice& choice) override { return count_work(problem_, choice); }

  bool analyse(const Choice& choice) override {
    if (problem_.features.has_levels || !needs_levels(choice.algorithm)) return false;
    plan_.find_levels();
    return true;
  }

  const char* lean_reason(const Choice& choice) override {
    if (needs_levels(choice.algorithm) || choice.is_packed) return nullptr;
    return "about as fast as the best, with no copy of the triangle";
  }

  double time(Choice& choice) override { return plan_.time(choice); }

  model::TuningKey key() override { return plan_.key(); }

  std::vector<model::SavedSetting> to_saved(const Choice& choice) override {
    model::SavedSetting saved = {std::string(to_string(choice.algorithm))};
    if (choice.bands > 0) saved.parameters["bands"] = choice.bands;
    return {saved};
  }

  Choice from_saved(const std::vector<model::SavedSetting>& saved) override {
    if (saved.size() != 1) throw ArgumentError("it has ", saved.size(), " settings, not 1");
    model::SavedSetting setting = saved.front();
    const SptrsvAlgorithm algorithm = model::algorithm_of(setting, sptrsv_algorithms);
    const std::int64_t bands = model::take(setting, "bands");
    model::require_all_taken(setting);
    // It must be a choice that the options allow, with any number of bands that they leave open.
    auto allowed = SptrsvOptions{.algorithm = options_.algorithm,
                                 .expected_calls = options_.expected_calls,
                                 .bands = options_.bands,
                                 .autotune = true};
    if (allowed.bands == 0)
      allowed.bands = static_cast<int>(std::clamp<Index>(bands, 1, most_bands));
    for (const Choice& choice : list_choices(problem_, allowed)) {
      if (choice.algorithm == algorithm && choice.bands == bands) return choice;
    }
    throw ArgumentError("this plan cannot use ", setting.algorithm, " with ", bands, " bands");
  }

  const Problem& problem_;
  const SptrsvOptions& options_;
  const PlanHooks& plan_;
};

/// Of the fastest solve straight from CSR.
double unplanned_seconds(const Problem& problem) {
  std::vector<model::Candidate> candidates;
  for (const SptrsvAlgorithm algorithm : sptrsv_algorithms) {
    if (needs_levels(algorithm) || !has_own_costs(problem, algorithm)) continue;
    candidates.push_back(count_work(problem, {algorithm}));
  }
  const Prediction best = model::rank(problem.profile, candidates, {}).front().prediction;
  return best.setup_seconds + best.seconds;
}

}  // namespace

void require_valid(const SptrsvOptions& options, Index rows, Index cols) {
  // These refuse a value outside their enumerations.
  to_string(options.triangle);
  to_string(options.diagonal);
  to_string(options.storage);
  require_common(options);
  require_within("bands", options.bands, most_bands);
  if (rows != cols) {
    throw ShapeError("a triangular solve needs a square matrix, but this one is ", rows, " x ",
                     cols);
  }
}

bool needs_levels(SptrsvAlgorithm algorithm) {
  return Algorithms::visit(algorithm, [](auto row) { return decltype(row)::needs_levels; });
}

bool has_own_costs(const Problem& problem, SptrsvAlgorithm algorithm) {
  return Algorithms::visit(algorithm, [&](auto row) { return row.has_own_costs(problem); });
}

std::vector<Choice> list_choices(const Problem& problem, const SptrsvOptions& options) {
  std::vector<Choice> choices;
  for (std::size_t turn = 0; turn < sptrsv_algorithms.size(); ++turn) {
    Algorithms::for_each([&](auto row) {
      using Row = decltype(row);
      if (Row::tie_order == turn) add_choices<Row>(problem, options, choices);
    });
  }
  return choices;
}

model::Candidate count_work(const Problem& problem, const Choice& choice) {
  model::Candidate candidate = Algorithms::visit(
      choice.algorithm, [&](auto row) { return row.cost(Costs(problem), choice); });
  candidate.name = to_string(choice.algorithm);
  return candidate;
}

model::Work count_level_finding(const Problem& problem) { return level_finding(Costs(problem)); }

model::Decision<Choice> decide(const Problem& problem, const SptrsvOptions& options,
                               const PlanHooks& plan) {
  SolveChooser chooser(problem, options, plan);
  const model::Goal goal = {.calls = options.expected_calls};
  if (!options.autotune || list_choices(problem, options).size() > 1) {
    return chooser.choose(problem.profile, goal, options);
  }
  // Timing cannot change a lone choice, and a forced one may take a GPU many seconds.
  SptrsvOptions untimed = options;
  untimed.autotune = false;
  return chooser.choose(problem.profile, goal, untimed);
}

Choice decide_once(const Problem& problem, const SptrsvOptions& options, const PlanHooks& plan) {
  return SolveChooser(problem, options, plan)
      .predicted_best(problem.profile, {.calls = options.expected_calls});
}

void explain(Report& report, const Problem& problem, const model::Decision<Choice>& decision) {
  const Features& features = problem.features;
  report.algorithm = to_string(decision.choice.algorithm);
  report.reason = decision.reason;
  report.features = {{"rows", real(features.rows)}, {"dependencies", real(features.dependencies)}};
  if (features.has_levels) {
    report.features.push_back({"levels", real(features.levels)});
    report.features.push_back(
        {"parallel_granularity", std::round(features.parallel_granularity() * 100) / 100});
  }
  if (decision.ranking.empty()) return;
  model::report_ranking(report, decision.ranking, unplanned_seconds(problem));
}

void join_reports(Report& lower, const Report& upper) {
  const auto join = [](std::string& first, const std::string& second) {
    if (first != second) first = concat("lower: ", first, "; upper: ", second);
  };
  join(lower.algorithm, upper.algorithm);
  join(lower.layout, upper.layout);
  join(lower.reason, upper.reason);
  lower.predicted_seconds += upper.predicted_seconds;
  lower.unplanned_seconds += upper.unplanned_seconds;
  lower.calls_to_repay =
      model::calls_to_repay(lower.plan_seconds, lower.unplanned_seconds - lower.predicted_seconds);
  for (const Feature& feature : upper.features) {
    if (feature.name != "rows") lower.features.push_back({"upper_" + feature.name, feature.value});
  }
}

}  // namespace quintet::detail::sptrsv
