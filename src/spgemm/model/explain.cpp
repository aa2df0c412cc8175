#include <algorithm>
#include <map>
#include <quintet/error.hpp>

#include "model/rank.hpp"
#include "spgemm/model/decision.hpp"
#include "spgemm/model/work.hpp"

namespace quintet::detail::spgemm {
namespace {

using enum SpgemmAlgorithm;

std::string describe(const Shape& shape) {
  std::string text = concat(shape.threads, shape.threads == 1 ? " thread" : " threads", " a row");
  if (shape.parts > 1)
    return concat(shape.parts, " parts a row, of ", shape.threads, " threads each");
  if (shape.algorithm == reg_spgemm) text += concat(", ", shape.heads, " rows of B a thread");
  if (shape.algorithm == bitmap) {
    const bool is_dense = shape.threads == 1 && shape.capacity > 0;
    text += concat(", ", is_dense ? shape.capacity : 32 * shape.words,
                   is_dense ? " dense sums" : " columns at a time");
  }
  if (shape.algorithm == reg_hash || shape.algorithm == global_hash) {
    text += concat(", ", shape.capacity, " slots");
  }
  if (shape.traversal == Traversal::by_rows) text += ", by rows of B";
  if (shape.traversal == Traversal::serially) text += ", a product at a time";
  return text;
}

Launches launches_of(const Problem& problem, Phase phase, const std::vector<Bins>& batches) {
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

/// Of a plan's repeated call. The generic kernels have no costs for it, and go by their filling's.
double values_seconds(const Problem& problem, const Launches& numeric) {
  if (!problem.machine.is_tuned()) return seconds_of(numeric);
  std::vector<model::Work> call;
  bool follows_whole_rows = false;
  for (const Launch& launch : numeric) {
    // A batch's launches run side by side, but the stages of split rows take turns.
    const bool has_whole_rows = launch.shape.parts == 1;
    call.push_back(count_work(problem, Phase::numeric_reuse, launch));
    call.back().shares_launch = launch.first_position > 0 && follows_whole_rows && has_whole_rows;
    follows_whole_rows = has_whole_rows;
  }
  return model::predict(*problem.profile, call);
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

Index rows_taken(const Launches& launches, SpgemmAlgorithm algorithm) {
  Index rows = 0;
  for (const Launch& launch : launches) {
    if (launch.shape.algorithm == algorithm) rows += launch.stats.rows;
  }
  return rows;
}

/// The plan's own choice, and then each other accumulator that would take any rows if forced.
std::vector<Prediction> rank_options(Problem problem, const std::vector<Bins>& batches) {
  const SpgemmAlgorithm chosen = problem.algorithm;
  const model::Work analysis = count_analysis(problem);
  std::vector<Prediction> ranking;
  const auto add = [&](SpgemmAlgorithm algorithm) {
    problem.algorithm = algorithm;
    const Launches numeric = launches_of(problem, Phase::numeric, batches);
    if (algorithm != chosen && rows_taken(numeric, algorithm) == 0) return;
    ranking.push_back({.candidate = std::string(to_string(algorithm)),
                       .seconds = values_seconds(problem, numeric),
                       .setup_seconds = model::predict(*problem.profile, {&analysis, 1}) +
                                        seconds_of(launches_of(problem, Phase::symbolic, batches)),
                       .bytes = static_cast<std::size_t>(table_bytes_of(numeric))});
  };
  add(chosen);
  for (const SpgemmAlgorithm algorithm : spgemm_algorithms) {
    if (algorithm != chosen) add(algorithm);
  }
  std::stable_sort(ranking.begin() + 1, ranking.end(),
                   [](const Prediction& a, const Prediction& b) { return a.seconds < b.seconds; });
  return ranking;
}

std::string reason_for(const Problem& problem, const Launches& numeric) {
  if (problem.algorithm == automatic) return "least predicted time for each bin";
  const Index others = problem.A.rows - rows_taken(numeric, problem.algorithm);
  if (others == 0) return model::forced_reason;
  return concat(to_string(problem.algorithm), " is forced by the options, but cannot take ", others,
                " of the ", problem.A.rows, " rows",
                problem.is_sorted ? "" : "; the rows of B are not strictly sorted");
}

}  // namespace

void explain(Report& report, const Problem& problem, const std::vector<Bins>& batches) {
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
  const Launches numeric = launches_of(problem, Phase::numeric, batches);
  report.bins = bins_of(numeric);
  report.algorithm = busiest_algorithm(report.bins);
  report.layout = report.bins.size() == 1
                      ? report.bins.front().parameters
                      : concat("the busiest accumulator of ", report.bins.size(), " bins");
  report.reason = reason_for(problem, numeric);
  std::vector<Prediction> ranking = rank_options(problem, batches);
  const std::size_t beside_tables = report.bytes_held - ranking.front().bytes;
  for (Prediction& option : ranking) option.bytes += beside_tables;
  model::report_ranking(report, ranking, ranking.front().setup_seconds + seconds_of(numeric));
}

}  // namespace quintet::detail::spgemm
