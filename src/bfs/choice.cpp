// The table of BFS's algorithms, and the choice among them. `frontier` is top-down BFS, and
// `hybrid` is direction-optimising BFS. The four on tiles are those of TileBFS (ICPP 2022).
#include "bfs/choice.hpp"

#include <algorithm>
#include <quintet/error.hpp>

#include "model/algorithm_table.hpp"
#include "model/option_checks.hpp"

namespace quintet::detail::bfs {
namespace {

// `is_offered` is false where the algorithm only narrows the steps of another: a search from
// another source than the probe's could then take far longer.

struct Frontier {
  static constexpr auto id = BfsAlgorithm::frontier;
  static constexpr const char* name = "frontier";
  static constexpr Traits traits = Traits{.pushes = true};
  static constexpr bool is_offered = true;
};

struct BottomUp {
  static constexpr auto id = BfsAlgorithm::bottom_up;
  static constexpr const char* name = "bottom_up";
  static constexpr Traits traits = Traits{.pulls = true};
  static constexpr bool is_offered = false;
};

struct Hybrid {
  static constexpr auto id = BfsAlgorithm::hybrid;
  static constexpr const char* name = "hybrid";
  static constexpr Traits traits = Traits{.pushes = true, .pulls = true};
  static constexpr bool is_offered = true;
};

struct PushCsc {
  static constexpr auto id = BfsAlgorithm::push_csc;
  static constexpr const char* name = "push_csc";
  static constexpr Traits traits = Traits{.has_tiles = true, .pushes = true};
  static constexpr bool is_offered = true;
};

struct PushCsr {
  static constexpr auto id = BfsAlgorithm::push_csr;
  static constexpr const char* name = "push_csr";
  static constexpr Traits traits = Traits{.has_tiles = true, .sweeps = true};
  static constexpr bool is_offered = false;
};

struct PullCsc {
  static constexpr auto id = BfsAlgorithm::pull_csc;
  static constexpr const char* name = "pull_csc";
  static constexpr Traits traits = Traits{.has_tiles = true, .pulls = true};
  static constexpr bool is_offered = false;
};

struct AllTileSteps {
  static constexpr auto id = BfsAlgorithm::tiles;
  static constexpr const char* name = "tiles";
  static constexpr Traits traits =
      Traits{.has_tiles = true, .pushes = true, .sweeps = true, .pulls = true};
  static constexpr bool is_offered = true;
};

using Algorithms = model::AlgorithmTable<bfs_algorithms, Frontier, BottomUp, Hybrid, PushCsc,
                                         PushCsr, PullCsc, AllTileSteps>;

/// Whether some level has so many of the search's edges that bottom-up steps tend to pay.
bool has_wide_level(const Features& features) {
  constexpr Index beamers_alpha = 14;
  Index edges = 0;
  Index widest = 0;
  for (const Level& level : features.levels) {
    edges += level.masks;
    widest = std::max(widest, level.masks);
  }
  return widest * beamers_alpha > edges;
}

/// `hybrid`, which can be several times faster than `frontier` and is seldom much slower. But where
/// no level is wide it only adds to each level, up to a tenth on an H100. And its transposition
/// must be slight beside the expected searches.
BfsAlgorithm default_algorithm(const Problem& problem, const BfsOptions& options) {
  constexpr double slight_share = 0.1;
  if (!has_wide_level(problem.features)) return Frontier::id;
  const model::Candidate hybrid = count_work(problem, Hybrid::id);
  const double searches =
      model::real(options.expected_calls) * model::predict(problem.profile, hybrid.call);
  const bool is_slight = model::predict(problem.profile, hybrid.setup) <= slight_share * searches;
  return is_slight ? Hybrid::id : Frontier::id;
}

class Planner : public model::Chooser<BfsAlgorithm> {
 public:
  Planner(const Problem& problem, const BfsOptions& options, const Tuner& tuner)
      : problem_(problem),
        options_(options),
        tuner_(tuner),
        default_(default_algorithm(problem, options)) {}

 private:
  model::Candidates<BfsAlgorithm> candidates() override {
    // Tiles pay on a CPU, but on a GPU so seldom that the tuned kernels must be timed to show it.
    const bool offers_tiles = problem_.features.tiles.at(tile_shift).tiles > 0 &&
                              (problem_.backend != Backend::tuned || options_.autotune);
    model::Candidates<BfsAlgorithm> all;
    Algorithms::for_each([&](auto row) {
      const bool is_offered = row.is_offered && (offers_tiles || !row.traits.has_tiles);
      if (is_forced() ? options_.algorithm == row.id : is_offered) all.add(row.id, cost(row.id));
    });
    return all;
  }

  model::Candidate cost(const BfsAlgorithm& choice) override {
    return count_work(problem_, choice);
  }

  /// Another must be predicted clearly faster than the default to be chosen.
  const char* lean_reason(const BfsAlgorithm& choice) override {
    if (choice != default_) return nullptr;
    return choice == Hybrid::id ? "about as fast as the best, and some levels are wide"
                                : "about as fast as the best, with no copy of the graph";
  }

  double time(BfsAlgorithm& choice) override { return tuner_.time(choice); }

  model::TuningKey key() override {
    const Features& features = problem_.features;
    return {"bfs", tuner_.device,
            concat(features.vertices, " vertices, ", features.edges, " edges, pattern ", std::hex,
                   tuner_.pattern_hash, std::dec, ", bytes ", features.bytes.ordinal, '/',
                   features.bytes.offset, ", ", to_string(problem_.backend), ", ",
                   to_string(options_.algorithm))};
  }

  std::vector<model::SavedSetting> to_saved(const BfsAlgorithm& choice) override {
    return {model::SavedSetting{std::string(to_string(choice))}};
  }

  BfsAlgorithm from_saved(const std::vector<model::SavedSetting>& saved) override {
    if (saved.size() != 1) {
      throw ArgumentError("it has ", saved.size(), " algorithms, but must have one");
    }
    model::require_all_taken(saved[0]);
    const BfsAlgorithm algorithm = model::algorithm_of(saved[0], bfs_algorithms);
    if (is_forced() && algorithm != options_.algorithm) {
      throw ArgumentError("the options do not allow ", saved[0].algorithm);
    }
    return algorithm;
  }

  bool is_forced() const { return options_.algorithm != BfsAlgorithm::automatic; }

  Problem problem_;
  const BfsOptions& options_;
  const Tuner& tuner_;
  BfsAlgorithm default_;
};

}  // namespace

Traits traits_of(BfsAlgorithm algorithm) {
  return Algorithms::visit(algorithm, [](auto row) { return row.traits; });
}

void require_valid(const BfsOptions& options, Index rows, Index cols) {
  require_common(options);
  if (rows != cols) {
    throw ShapeError("a graph's matrix must be square, but this one is ", rows, " x ", cols);
  }
}

bool needs_tile_estimate(const BfsOptions& options, Backend backend) {
  if (backend != Backend::tuned) return true;
  if (options.algorithm != BfsAlgorithm::automatic) return traits_of(options.algorithm).has_tiles;
  return options.autotune || options.tuning;
}

model::Decision<BfsAlgorithm> decide(const Problem& problem, const BfsOptions& options,
                                     const Tuner& tuner) {
  return Planner(problem, options, tuner)
      .choose(problem.profile, {.calls = options.expected_calls}, options);
}

void explain(Report& report, const Problem& problem,
             const model::Decision<BfsAlgorithm>& decision) {
  using model::real;
  const Features& features = problem.features;
  report.algorithm = to_string(decision.choice);
  report.reason = decision.reason;
  report.features = {{"vertices", real(features.vertices)},
                     {"edges", real(features.edges)},
                     {"probed_levels", real(features.level_count)}};
  model::report_ranking(report, decision.ranking,
                        model::predict(problem.profile, count_work(problem, Frontier::id).call));
}

}  // namespace quintet::detail::bfs

std::string_view quintet::to_string(BfsAlgorithm algorithm) {
  return detail::bfs::Algorithms::name_of(algorithm, "BfsAlgorithm");
}
