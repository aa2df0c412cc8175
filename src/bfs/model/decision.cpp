#include "bfs/model/decision.hpp"

namespace quintet::detail::bfs {

Decision decide(const Problem& problem, const BfsOptions& options) {
  using enum BfsAlgorithm;
  std::vector<BfsAlgorithm> choices = {options.algorithm};
  if (options.algorithm == automatic) {
    // Each of the others only narrows the steps of one of these, and a search from another source
    // than the model knows could take far longer for it.
    choices = {frontier, hybrid};
    if (problem.features.survey.at(tile_shift).tiles > 0) {
      choices.insert(choices.end(), {push_csc, tiles});
    }
  }
  std::vector<model::Candidate> candidates;
  candidates.reserve(choices.size());
  for (const BfsAlgorithm choice : choices) candidates.push_back(count_work(problem, choice));
  model::Ranking ranking =
      model::rank(problem.profile, candidates, {.calls = options.expected_calls});
  const auto is_untiled = [&](std::size_t i) { return !has_tiles(choices[i]); };
  const std::string reason =
      model::prefer_if_close(ranking, is_untiled)
          ? "about as fast as the best, with no tiles"
          : model::reason_for(options.algorithm != automatic, "predicted", options.expected_calls);
  return {choices[ranking.front().index], model::summary(ranking, candidates), reason};
}

void explain(Report& report, const Problem& problem, const Decision& decision) {
  using model::real;
  const Features& features = problem.features;
  report.algorithm = to_string(decision.algorithm);
  report.reason = decision.reason;
  report.features = {{"vertices", real(features.vertices)},
                     {"edges", real(features.edges)},
                     {"probed_levels", real(features.level_count)}};
  model::report_ranking(
      report, decision.ranking,
      model::predict(problem.profile, count_work(problem, BfsAlgorithm::frontier).call));
}

}  // namespace quintet::detail::bfs
