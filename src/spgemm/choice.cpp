// The choices for a whole product: the model's own mixture of accumulators, or one that is forced
// on every bin that it can take. A report ranks them, and tuning times them.
#include <algorithm>
#include <map>
#include <quintet/error.hpp>

#include "spgemm/model.hpp"

namespace quintet::detail::spgemm {
namespace {

using enum SpgemmAlgorithm;

/// Of all batches, with `algorithm` forced.
Launches launches_of(Problem problem, SpgemmAlgorithm algorithm, Phase phase,
                     const std::vector<Bins>& batches) {
  problem.algorithm = algorithm;
  Launches all;
  for (const Bins& bins : batches) {
    const Launches more = choose_launches(problem, phase, bins);
    all.insert(all.end(), more.begin(), more.end());
  }
  return all;
}

double seconds_of(const Launches& launches) {
  double total = 0;
  for (const Launch& launch : launches) total += launch.seconds;
  return total;
}

Index rows_taken(const Launches& launches, SpgemmAlgorithm algorithm) {
  Index rows = 0;
  for (const Launch& launch : launches) {
    if (launch.shape.algorithm == algorithm) rows += launch.stats.rows;
  }
  return rows;
}

/// The work of a plan's repeated call. The generic kernels have no costs for numeric reuse, and go
/// by those of the numeric phase.
std::vector<model::Work> reuse_work(const Problem& problem, const Launches& numeric) {
  const bool is_tuned = problem.machine.is_tuned();
  std::vector<model::Work> call;
  bool follows_whole_rows = false;
  for (const Launch& launch : numeric) {
    // A batch's tuned launches run side by side, but the stages of split rows take turns.
    const bool has_whole_rows = launch.shape.parts == 1;
    call.push_back(count_work(problem, is_tuned ? Phase::numeric_reuse : Phase::numeric, launch));
    call.back().shares_launch =
        is_tuned && launch.first_position > 0 && follows_whole_rows && has_whole_rows;
    follows_whole_rows = has_whole_rows;
  }
  return call;
}

/// Of row analysis and the symbolic phase.
double setup_seconds(const Problem& problem, SpgemmAlgorithm algorithm,
                     const std::vector<Bins>& batches) {
  const model::Work rows = count_analysis(problem);
  return model::predict(*problem.profile, {&rows, 1}) +
         seconds_of(launches_of(problem, algorithm, Phase::symbolic, batches));
}

/// The plan's own choice, and then each other accumulator that would take any rows if forced.
std::vector<Prediction> rank_options(const Problem& problem, const std::vector<Bins>& batches,
                                     std::size_t bytes_held) {
  std::vector<Prediction> ranking;
  const auto add = [&](SpgemmAlgorithm algorithm) {
    const Launches numeric = launches_of(problem, algorithm, Phase::numeric, batches);
    if (algorithm != problem.algorithm && rows_taken(numeric, algorithm) == 0) return;
    const double seconds = problem.machine.is_tuned()
                               ? model::predict(*problem.profile, reuse_work(problem, numeric))
                               : seconds_of(numeric);
    ranking.push_back({.candidate = std::string(to_string(algorithm)),
                       .seconds = seconds,
                       .setup_seconds = setup_seconds(problem, algorithm, batches),
                       .bytes = static_cast<std::size_t>(table_bytes_of(numeric))});
  };
  add(problem.algorithm);
  for (const SpgemmAlgorithm algorithm : spgemm_algorithms) {
    if (algorithm != problem.algorithm) add(algorithm);
  }
  std::stable_sort(ranking.begin() + 1, ranking.end(),
                   [](const Prediction& a, const Prediction& b) { return a.seconds < b.seconds; });
  const std::size_t beside_tables = bytes_held - ranking.front().bytes;
  for (Prediction& option : ranking) option.bytes += beside_tables;
  return ranking;
}

/// Launches of several batches that are alike show as one.
std::vector<RowBin> bins_of(const Launches& launches) {
  std::vector<RowBin> bins;
  for (const Launch& launch : launches) {
    const RowBin empty = {.algorithm = std::string(to_string(launch.shape.algorithm)),
                          .parameters = describe(launch.shape)};
    auto bin = std::find_if(bins.begin(), bins.end(), [&](const RowBin& other) {
      return other.algorithm == empty.algorithm && other.parameters == empty.parameters;
    });
    if (bin == bins.end()) bin = bins.insert(bin, empty);
    bin->rows += launch.stats.rows;
    bin->products += launch.stats.products.sum;
    bin->most_products = std::max(bin->most_products, launch.stats.products.most);
  }
  return bins;
}

std::string busiest_algorithm(const std::vector<RowBin>& bins) {
  std::map<std::string, Index> work;
  for (const RowBin& bin : bins) work[bin.algorithm] += bin.products + bin.rows;
  return std::max_element(work.begin(), work.end(),
                          [](const auto& a, const auto& b) { return a.second < b.second; })
      ->first;
}

std::string reason_for(const Problem& problem, const Launches& numeric) {
  if (problem.algorithm == automatic) return "least predicted time for each bin";
  const Index others = problem.A.rows - rows_taken(numeric, problem.algorithm);
  if (others == 0) return model::forced_reason;
  return concat(to_string(problem.algorithm), " is forced by the options, but cannot take ", others,
                " of the ", problem.A.rows, " rows",
                problem.is_sorted ? "" : "; the rows of B are not strictly sorted");
}

class ProductChooser final : public model::Chooser<SpgemmAlgorithm> {
 public:
  ProductChooser(const Problem& problem, const std::vector<Bins>& batches, bool is_timed,
                 const TuningInput& input)
      : problem_(problem), batches_(batches), is_timed_(is_timed), input_(input) {}

 protected:
  /// Only timing overrules the model's choice for each bin.
  model::Candidates<SpgemmAlgorithm> candidates() override {
    model::Candidates<SpgemmAlgorithm> all;
    all.add(problem_.algorithm, cost(problem_.algorithm));
    for (const SpgemmAlgorithm algorithm : spgemm_algorithms) {
      if (is_timed_ && is_alternative(algorithm)) all.add(algorithm, cost(algorithm));
    }
    return all;
  }

  model::Candidate cost(const SpgemmAlgorithm& algorithm) override {
    const Launches numeric = launches_of(problem_, algorithm, Phase::numeric, batches_);
    return {.name = std::string(to_string(algorithm)),
            .launch_shape = "",
            .call = reuse_work(problem_, numeric),
            .bytes = static_cast<std::size_t>(table_bytes_of(numeric))};
  }

  double time(SpgemmAlgorithm& algorithm) override { return input_.time(algorithm); }

  model::TuningKey key() override {
    const auto factor = [](const MatrixSize& size, std::uint64_t hash) {
      return concat(size.rows, " x ", size.cols, ", ", size.entries, " entries, pattern ", std::hex,
                    hash);
    };
    const model::TypeBytes& bytes = problem_.types;
    std::string text =
        concat(factor(problem_.A, input_.a_hash), ", times ", factor(problem_.B, input_.b_hash),
               input_.is_complex ? ", complex" : ", real", ", bytes ", bytes.scalar, '/',
               bytes.ordinal, '/', bytes.offset, ", ", to_string(problem_.machine.backend), ", ",
               to_string(problem_.algorithm));
    if (problem_.is_deterministic) text += ", deterministic";
    if (problem_.workspace_limit) text += concat(", workspace_limit ", *problem_.workspace_limit);
    return {"spgemm", input_.device, text};
  }

  std::vector<model::SavedSetting> to_saved(const SpgemmAlgorithm& algorithm) override {
    return {model::SavedSetting{std::string(to_string(algorithm))}};
  }

  SpgemmAlgorithm from_saved(const std::vector<model::SavedSetting>& saved) override {
    if (saved.size() != 1) throw ArgumentError("it has ", saved.size(), " settings, and not one");
    model::require_all_taken(saved.front());
    const SpgemmAlgorithm algorithm = saved.front().algorithm == to_string(automatic)
                                          ? automatic
                                          : model::algorithm_of(saved.front(), spgemm_algorithms);
    if (algorithm == problem_.algorithm || is_alternative(algorithm)) return algorithm;
    throw ArgumentError("", to_string(algorithm), " does not apply to this product");
  }

 private:
  /// Whether the options leave the choice open, and the accumulator would take any rows.
  bool is_alternative(SpgemmAlgorithm algorithm) const {
    if (problem_.algorithm != automatic) return false;
    try {
      return rows_taken(launches_of(problem_, algorithm, Phase::numeric, batches_), algorithm) > 0;
    } catch (const OutOfMemoryError&) {
      return false;  // it groups the bins otherwise, so that a table exceeds the workspace limit
    }
  }

  const Problem& problem_;
  const std::vector<Bins>& batches_;
  bool is_timed_;
  const TuningInput& input_;
};

}  // namespace

std::optional<TunedChoice> tune(const Problem& problem, const std::vector<Bins>& batches,
                                const SpgemmOptions& options, const TuningInput& input) {
  const model::Goal goal = {1, std::nullopt, input.bytes_held, /*counts_setup=*/false};
  TunedChoice decision = ProductChooser(problem, batches, options.autotune, input)
                             .choose(*problem.profile, goal, options);
  if (!decision.ranking.front().measured_seconds) return std::nullopt;
  return decision;
}

void explain(Report& report, const Problem& problem, const std::vector<Bins>& batches,
             const std::optional<TunedChoice>& tuned) {
  using model::real;
  RowStats all;
  for (const Bins& bins : batches) all.add(total_of(bins));
  report.features = {{"rows", real(problem.A.rows)},
                     {"products", real(all.products.sum)},
                     {"entries", real(all.entries.sum)},
                     {"most_products", real(all.products.most)},
                     {"batches", real(std::ssize(batches))}};
  if (batches.empty()) {
    report.algorithm = to_string(problem.algorithm);
    report.layout = "no rows";
    report.reason = "there is nothing to multiply";
    return;
  }
  const Launches untuned = launches_of(problem, problem.algorithm, Phase::numeric, batches);
  report.bins =
      bins_of(tuned ? launches_of(problem, tuned->choice, Phase::numeric, batches) : untuned);
  report.algorithm = busiest_algorithm(report.bins);
  report.layout = report.bins.size() == 1
                      ? report.bins.front().parameters
                      : concat("the busiest accumulator of ", report.bins.size(), " bins");
  report.reason =
      tuned && tuned->reason != model::forced_reason ? tuned->reason : reason_for(problem, untuned);
  std::vector<Prediction> ranking =
      tuned ? tuned->ranking : rank_options(problem, batches, report.bytes_held);
  const double setup = setup_seconds(problem, problem.algorithm, batches);
  // Tuning chooses for the numeric phase alone, so its candidates have one set-up.
  if (tuned) {
    for (Prediction& candidate : ranking) candidate.setup_seconds = setup;
  }
  model::report_ranking(report, ranking, setup + seconds_of(untuned));
}

}  // namespace quintet::detail::spgemm
