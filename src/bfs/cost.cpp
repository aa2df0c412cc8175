// The cost of each kind of step, linear in a level's vertices and edges, and so of a whole search.
#include <algorithm>
#include <array>
#include <cmath>

#include "backends/common/bits.hpp"
#include "bfs/choice.hpp"

namespace quintet::detail::bfs {
namespace {

using model::array_bytes;
using model::real;
using model::Work;

namespace kernels {
QUINTET_KERNEL(bfs, clear);
QUINTET_KERNEL(bfs, push);
QUINTET_KERNEL(bfs, push_tiles);
QUINTET_KERNEL(bfs, push_alone);
QUINTET_KERNEL(bfs, sweep);
QUINTET_KERNEL(bfs, pull);
QUINTET_KERNEL(bfs, pull_tiles);
QUINTET_KERNEL(bfs, convert);
}  // namespace kernels

/// Counts the work of an algorithm's steps.
class Counter {
 public:
  Counter(const Problem& problem, BfsAlgorithm algorithm)
      : problem_(problem),
        features_(problem.features),
        traits_(traits_of(algorithm)),
        tiled_(traits_.has_tiles ? features_.tiles.at(tile_shift) : TileEstimate::Width{}),
        side_(std::max(real(features_.edges) - tiled_.entries, 0.0)) {}

  Rates rates() const {
    Rates rates = {{features_.with_in_edges, static_cast<Index>(masks())}, {}};
    for (int i = 0; i < step_count; ++i) {
      const auto step = static_cast<Step>(i);
      if (!may_take(step)) continue;
      // The tuned search runs on one block only at its start, and a single thread always runs
      // alone.
      if (step == Step::push_alone && problem_.backend == Backend::tuned) continue;
      if (step == Step::push && problem_.backend != Backend::tuned &&
          problem_.profile.processors == 1)
        continue;
      const auto seconds = [&](float vertices, float masks) {
        std::vector<Work> call;
        add_levels(call, step, 1, {vertices, masks});
        return static_cast<float>(model::predict(problem_.profile, call));
      };
      constexpr float many = 1e8F;
      const float fixed = seconds(0, 0);
      rates.of[i] = {fixed, (seconds(many, 0) - fixed) / many, (seconds(0, many) - fixed) / many};
    }
    return rates;
  }

  /// Replays the levels of the probing search.
  std::vector<Work> call() const {
    const Rates choices = rates();
    const double masks_an_edge = masks() / std::max(real(features_.edges), 1.0);
    // Levels that the trace had no room for are taken to be like those that it has.
    const double repeats =
        real(features_.level_count) / std::max(static_cast<double>(features_.levels.size()), 1.0);
    std::array<Load, step_count> loads = {};
    std::array<double, step_count> levels = {};
    Progress progress;
    bool is_single_block =
        problem_.backend == Backend::tuned && tiled_.tiles == 0 && traits_.pushes;
    for (const Level& level : features_.levels) {
      progress.advance({level.vertices, static_cast<Index>(real(level.masks) * masks_an_edge)});
      is_single_block = is_single_block && level.masks <= most_single_block_edges;
      const Step step = is_single_block ? Step::push_alone : choices.choose(progress);
      const Load load = choices.load(step, progress);
      const auto i = static_cast<std::size_t>(step);
      levels.at(i) += repeats;
      loads.at(i).vertices += load.vertices * static_cast<float>(repeats);
      loads.at(i).masks += load.masks * static_cast<float>(repeats);
    }
    std::vector<Work> call = {{.kernel = name(kernels::clear),
                               .bytes = real(features_.vertices) * features_.bytes.ordinal,
                               .threads = real(features_.vertices)}};
    for (std::size_t i = 0; i < step_count; ++i) {
      if (levels.at(i) > 0) add_levels(call, static_cast<Step>(i), levels.at(i), loads.at(i));
    }
    return call;
  }

  std::vector<Work> setup() const {
    constexpr double bytes_to_sort_an_edge = 100;
    constexpr int allocations_a_sort = 6;
    const int transposes = traits_.needs_in_edges() ? 1 : 0;
    const int sorts = transposes + (traits_.has_tiles ? 3 * (1 + transposes) : 0);
    if (sorts == 0) return {};
    const double edges = sorts * real(features_.edges);
    return {{.kernel = name(kernels::convert),
             .bytes = edges * bytes_to_sort_an_edge,
             .lines = edges * features_.tiles.scatter,
             .steps = edges,
             .launches = real(sorts),
             .allocations = sorts * allocations_a_sort}};
  }

  /// At most, since a symmetric graph has its in-edges already.
  std::size_t bytes_held() const {
    const auto& bytes = features_.bytes;
    const int copies = (traits_.needs_in_edges() ? 1 : 0) + (traits_.has_tiles ? 1 : 0);
    const Index tile_bytes = word_bits * Index{sizeof(std::uint32_t)} + 2 * Index{bytes.ordinal};
    return array_bytes(features_.vertices, bytes.ordinal + copies * bytes.offset) +
           array_bytes(copies * static_cast<Index>(side_), bytes.ordinal) +
           array_bytes(copies * static_cast<Index>(tiled_.tiles), tile_bytes);
  }

 private:
  std::string_view name(const model::Kernel& kernel) const { return kernel.on(problem_.backend); }

  bool may_take(Step step) const {
    return step == Step::sweep  ? traits_.sweeps
           : step == Step::pull ? traits_.pulls
                                : traits_.pushes;
  }

  double masks() const { return tiled_.tiles * word_bits + side_; }

  /// The load goes only into terms that the model adds up, so that a level's time is linear in it.
  void add_levels(std::vector<Work>& call, Step step, double levels, const Load& load) const {
    const bool is_tiled = tiled_.tiles > 0;
    // A sweep or a pull reads every word of the bitmaps, and a sweep each tile's header too.
    const double words = real(words_for(features_.vertices)) * levels;
    const double lanes = step == Step::push_alone ? problem_.profile.processors : 1;
    Work work = {.kernel = name(is_tiled ? kernels::push_tiles : kernels::push),
                 .lines = lanes * load.masks * features_.tiles.scatter,
                 .threads = lanes * load.vertices,
                 .steps = lanes * load.masks,
                 .launches = levels};
    if (step == Step::push_alone) work.kernel = name(kernels::push_alone);
    if (step == Step::sweep) {
      work.kernel = name(kernels::sweep);
      work.branches = words + tiled_.tiles * levels;
    }
    if (step == Step::pull) {
      work.kernel = name(is_tiled ? kernels::pull_tiles : kernels::pull);
      work.branches = words;
      // The frontier's bits stay in cache however scattered the edges, and a vertex's tries wait
      // for one another.
      work.lines = 0;
      work.longest_chain = levels * masks() / std::max(real(features_.vertices), 1.0);
    }
    call.push_back(work);
    // Settling the marks takes the blocks a grid barrier of its own, as a push of nothing would.
    if (problem_.backend == Backend::tuned && (step == Step::sweep || step == Step::pull)) {
      call.push_back({.kernel = name(kernels::push), .launches = levels});
    }
  }

  const Problem& problem_;
  const Features& features_;
  Traits traits_;
  TileEstimate::Width tiled_;
  double side_;
};

}  // namespace

Rates rates_of(const Problem& problem, BfsAlgorithm algorithm) {
  return Counter(problem, algorithm).rates();
}

model::Candidate count_work(const Problem& problem, BfsAlgorithm algorithm) {
  const Counter counter(problem, algorithm);
  return {std::string(to_string(algorithm)), "", counter.call(), counter.setup(),
          counter.bytes_held()};
}

}  // namespace quintet::detail::bfs
