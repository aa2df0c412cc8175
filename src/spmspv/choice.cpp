// The table of SpMSpV's algorithms, and the choice among them: push for a sparse x and pull for a
// dense one, if the expected calls repay the transposed copy that one of the two needs.
#include "spmspv/choice.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <quintet/error.hpp>

#include "model/algorithm_table.hpp"
#include "model/option_checks.hpp"
#include "spmspv/pull.hpp"
#include "spmspv/push.hpp"
#include "spmspv/tiles.hpp"

namespace quintet::detail::spmspv {
namespace {

using Algorithms = model::AlgorithmTable<spmspv_algorithms, Push, Pull, TileRows, TileColumns>;

/// Those that the options allow.
std::vector<Method> list_methods(const SpmspvOptions& options, bool with_tiles) {
  const bool is_forced = options.algorithm != SpmspvAlgorithm::automatic;
  std::vector<Method> methods;
  Algorithms::for_each([&](auto row) {
    if (is_forced ? options.algorithm != row.id : row.has_tiles && !with_tiles) return;
    if constexpr (decltype(row)::has_tiles) {
      for (int shift = least_tile_shift; shift <= most_tile_shift; ++shift) {
        if (options.tile_width != 0 && options.tile_width != 1 << shift) continue;
        methods.push_back(Method{row.id, shift});
      }
    } else {
      methods.push_back(Method{row.id});
    }
  });
  return methods;
}

/// Transposing is one sort of the entries, and cutting them into tiles costs as much as three.
std::vector<Work> setup_work(const Workload& load, const Method& method) {
  constexpr double bytes_to_sort_an_entry = 100;
  constexpr int allocations_a_sort = 6;
  const int sorts =
      (method.is_by_rows() == load.features.is_transposed ? 1 : 0) + (method.shift > 0 ? 3 : 0);
  if (sorts == 0) return {};
  return {{.kernel = kernels::convert.on(load.backend),
           .bytes = sorts * load.entries * bytes_to_sort_an_entry,
           .steps = sorts * load.entries,
           .launches = real(sorts),
           .allocations = sorts * allocations_a_sort}};
}

/// At most, since tiles take less than CSR.
std::size_t bytes_held(const Features& features, const Method& method) {
  if (method == features.native()) return 0;
  const auto [scalar, ordinal, offset] = features.bytes;
  return model::array_bytes(features.entries, scalar + ordinal + offset) +
         model::array_bytes((method.is_by_rows() ? features.rows : features.cols) + 1, offset);
}

/// The sizes of x that stand for a plan's calls, in rising order.
std::vector<Index> typical_sizes(Index length) {
  std::vector<Index> sizes;
  for (const double density : {1e-4, 1e-3, 1e-2, 0.1, 0.3, 1.0}) {
    sizes.push_back(std::min(static_cast<Index>(std::ceil(density * real(length))), length));
  }
  return sizes;
}

Work scaled(Work work, double share) {
  for (double* count : {&work.bytes, &work.gathers, &work.lines, &work.branches, &work.threads,
                        &work.steps, &work.longest_chain, &work.launches}) {
    *count *= share;
  }
  return work;
}

double predicted_seconds(const Problem& problem, const Method& method, Index size,
                         Indices indices) {
  return model::predict(problem.profile, count_work(problem, method, size, indices).call);
}

/// The two times may cross more than once, as a push changes its kernels with x's size. So this
/// finds the octave of sizes where a change gains most, and bisects that. A full x goes to `dense`.
Index predicted_crossover(const Problem& problem, const Method& sparse, const Method& dense,
                          Indices indices) {
  const auto gain_of_dense = [&](Index size) {
    return std::log(predicted_seconds(problem, sparse, size, indices) /
                    predicted_seconds(problem, dense, size, indices));
  };
  const Index cols = problem.features.cols;
  // On 8 Xeon threads the model flatters pull: at a density of 0.1 it took up to six times as long
  // as with a full x. So the crossover has a floor, which is half as high for an x in runs.
  const Index least_share = indices == Indices::spread ? 8 : 16;
  const Index surely_sparse = problem.profile.lanes == 1 ? cols / least_share : 0;
  Index most = cols;
  double gain = 0;
  double best_gain = 0;
  for (Index size = cols / 2; size > surely_sparse; size /= 2) {
    gain += gain_of_dense(size);
    if (gain <= best_gain) continue;
    best_gain = gain;
    most = size;
  }
  constexpr Index precision = 64;
  for (Index least = std::max(most / 2, surely_sparse) + 1; least < most - most / precision;) {
    const Index middle = least + (most - least) / 2;
    if (gain_of_dense(middle) < 0) {
      least = middle + 1;
    } else {
      most = middle;
    }
  }
  return most;
}

class Planner : public model::Chooser<Choice> {
 public:
  /// A choice is priced and timed by its mean over `sizes`. `tuner` is null for a one-shot call.
  Planner(const Problem& problem, const SpmspvOptions& options, std::vector<Index> sizes,
          const Tuner* tuner)
      : problem_(problem), options_(options), sizes_(std::move(sizes)), tuner_(tuner) {}

 private:
  model::Candidates<Choice> candidates() override {
    const Features& features = problem_.features;
    const bool is_plan = tuner_ != nullptr;
    const std::vector<Method> methods = list_methods(options_, is_plan && options_.autotune);
    model::Candidates<Choice> all;
    const auto add = [&](const Choice& choice) { all.add(choice, cost(choice)); };
    if (!is_plan || options_.algorithm != SpmspvAlgorithm::automatic) {
      for (const Method& method : methods) add(Choice::only(method));
      return all;
    }
    add(Choice::only(features.native()));
    // A plan stays within three times the bytes of the matrix.
    const auto [scalar, ordinal, offset] = features.bytes;
    const bool has_room_for_two = 2 * (scalar + ordinal + offset) < 3 * (scalar + ordinal);
    for (const Method& method : methods) {
      if (method == features.native()) continue;
      if (method.shift > 0 && features.tiles.at(method.shift).tiles == 0) continue;
      // Each is paired with the plain method that reads the matrix the other way.
      const Method other = {method.is_by_rows() ? Push::id : Pull::id};
      if (other != features.native() && !has_room_for_two) continue;
      add(method.is_by_rows() ? paired(other, method) : paired(method, other));
    }
    return all;
  }

  Choice paired(const Method& sparse, const Method& dense) const {
    return {sparse, dense, predicted_crossover(problem_, sparse, dense, Indices::spread)};
  }

  model::Candidate cost(const Choice& choice) override {
    model::Candidate mean = count_work(problem_, choice.sparse, 0);
    if (!choice.is_single()) {
      const model::Candidate dense = count_work(problem_, choice.dense, 0);
      mean.name += '+' + dense.name;
      mean.launch_shape += dense.launch_shape;
      mean.setup.insert(mean.setup.end(), dense.setup.begin(), dense.setup.end());
      mean.bytes += dense.bytes;
    }
    mean.call.clear();
    for (const Index size : sizes_) {
      for (const Work& work : count_work(problem_, choice.method_for(size), size).call) {
        mean.call.push_back(scaled(work, 1 / real(std::ssize(sizes_))));
      }
    }
    return mean;
  }

  /// Moves the crossover to where the timings put it, and drops a method that wins nowhere.
  double time(Choice& choice) override {
    const std::vector<double>& sparse = timings_of(choice.sparse);
    const std::vector<double>& dense = timings_of(choice.dense);
    // `sparse` takes the sizes before `split`. Ratios count, so that a small x matters too.
    std::size_t split = 0;
    double gain = 0;
    double best_gain = 0;
    for (std::size_t i = 0; i < sizes_.size(); ++i) {
      gain += std::log(dense[i] / sparse[i]);
      if (gain <= best_gain) continue;
      best_gain = gain;
      split = i + 1;
    }
    if (split == 0 || split == sizes_.size()) {
      choice = Choice::only(split == 0 ? choice.dense : choice.sparse);
    } else {
      const double between = std::sqrt(real(sizes_[split - 1]) * real(sizes_[split]));
      choice.crossover = static_cast<Index>(std::ceil(between));
    }
    double total = 0;
    for (std::size_t i = 0; i < sizes_.size(); ++i) total += i < split ? sparse[i] : dense[i];
    return total / real(std::ssize(sizes_));
  }

  const std::vector<double>& timings_of(const Method& method) {
    std::vector<double>& seconds = timings_[method];
    if (seconds.empty()) seconds = tuner_->time(method, sizes_);
    return seconds;
  }

  model::TuningKey key() override {
    const Features& features = problem_.features;
    const auto [scalar, ordinal, offset] = features.bytes;
    return {tuner_->operation, tuner_->device,
            concat(features.rows, " x ", features.cols, ", ", features.entries,
                   " entries, pattern ", std::hex, tuner_->pattern_hash, std::dec,
                   tuner_->is_complex ? ", complex" : ", real", ", bytes ", scalar, '/', ordinal,
                   '/', offset, ", ", to_string(options_.semiring), ", ",
                   to_string(problem_.backend), ", ", to_string(options_.algorithm),
                   model::forced_text({{"tile_width", options_.tile_width}}))};
  }

  /// The method for the smallest x, and then any other with the size from which it takes over.
  std::vector<model::SavedSetting> to_saved(const Choice& choice) override {
    std::vector<model::SavedSetting> saved;
    const auto add = [&](const Method& method) {
      saved.push_back({std::string(to_string(method.algorithm))});
      if (method.shift > 0) saved.back().parameters["tile_width"] = 1 << method.shift;
    };
    add(choice.sparse);
    if (choice.is_single()) return saved;
    add(choice.dense);
    saved.back().parameters["from_size"] = choice.crossover;
    return saved;
  }

  Choice from_saved(const std::vector<model::SavedSetting>& saved) override {
    if (saved.size() == 1) return Choice::only(read_method(saved[0]));
    if (saved.size() != 2) {
      throw ArgumentError("it has ", saved.size(), " algorithms, but must have one or two");
    }
    model::SavedSetting dense = saved[1];
    const Index crossover = model::take(dense, "from_size");
    const Index most = std::max(problem_.features.cols, Index{1});
    if (crossover < 0 || crossover > most) {
      throw ArgumentError("from_size is ", crossover, ", but must be from 0 to ", most);
    }
    return {read_method(saved[0]), read_method(dense), crossover};
  }

  Method read_method(model::SavedSetting saved) const {
    const SpmspvAlgorithm algorithm = model::algorithm_of(saved, spmspv_algorithms);
    const std::int64_t width = model::take(saved, "tile_width");
    model::require_all_taken(saved);
    for (const Method& method : list_methods(options_, true)) {
      const int own_width = method.shift > 0 ? 1 << method.shift : 0;
      if (method.algorithm == algorithm && own_width == width) return method;
    }
    throw ArgumentError("the options do not allow ", saved.algorithm, " with a tile_width of ",
                        width);
  }

  Problem problem_;
  const SpmspvOptions& options_;
  std::vector<Index> sizes_;
  const Tuner* tuner_;
  std::map<Method, std::vector<double>> timings_ = {};
};

}  // namespace

bool Method::is_by_rows() const {
  return Algorithms::visit(algorithm, [](auto row) { return row.is_by_rows; });
}

void require_valid(const SpmspvOptions& options, bool is_complex) {
  require_semiring(options.semiring, is_complex);
  require_common(options);
  require_among("tile_width", options.tile_width, std::array{16, 32, 64});
}

bool may_use_tiles(const SpmspvOptions& options) {
  return list_methods(options, options.autotune || options.tuning).back().shift > 0;
}

model::Candidate count_work(const Problem& problem, const Method& method, Index x_size,
                            Indices indices) {
  const Workload load(problem, x_size, indices);
  return {
      std::string(to_string(method.algorithm)),
      method.shift > 0 ? concat(1 << method.shift, " wide") : "",
      Algorithms::visit(method.algorithm, [&](auto row) { return row.cost(load, method.shift); }),
      setup_work(load, method), bytes_held(problem.features, method)};
}

// A timed crossover moves by the same factor as the predicted one.
Index clustered_crossover(const Problem& problem, const Choice& choice) {
  if (choice.is_single()) return choice.crossover;
  // A sample of x costs a GPU a launch and a wait, so ignoring the runs must cost more than that.
  const double sample_seconds = problem.profile.lanes > 1 ? 2e-5 : 0;
  const double sparse =
      predicted_seconds(problem, choice.sparse, choice.crossover, Indices::clustered);
  const double dense =
      predicted_seconds(problem, choice.dense, choice.crossover, Indices::clustered);
  if (std::max(sparse, dense) < model::slight_gain * (std::min(sparse, dense) + sample_seconds)) {
    return choice.crossover;
  }
  const auto predicted = [&](Indices indices) {
    return real(
        std::max(predicted_crossover(problem, choice.sparse, choice.dense, indices), Index{1}));
  };
  const double moved =
      real(choice.crossover) * predicted(Indices::clustered) / predicted(Indices::spread);
  return std::min<Index>(std::llround(moved), problem.features.cols);
}

Choice choose_once(const Problem& problem, const SpmspvOptions& options, Index x_size) {
  return Planner(problem, options, {x_size}, nullptr).predicted_best(problem.profile, {});
}

model::Decision<Choice> decide(const Problem& problem, const SpmspvOptions& options,
                               const Tuner& tuner) {
  return Planner(problem, options, typical_sizes(problem.features.cols), &tuner)
      .choose(problem.profile, {.calls = options.expected_calls}, options);
}

void explain(Report& report, const Problem& problem, const SpmspvOptions& options,
             const model::Decision<Choice>& decision, const LatestCall& call) {
  const Features& features = problem.features;
  const Choice& choice = decision.choice;
  const Index x_size = call.x_size;
  const Method& chosen = x_size < call.crossover ? choice.sparse : choice.dense;
  const std::vector<Method> methods = list_methods(options, chosen.shift > 0);
  std::vector<model::Candidate> candidates;
  candidates.reserve(methods.size());
  for (const Method& method : methods) candidates.push_back(count_work(problem, method, x_size));
  model::Ranking ranking =
      model::rank(problem.profile, candidates, {.calls = options.expected_calls});
  std::ranges::stable_partition(
      ranking, [&](const model::Ranked& one) { return methods[one.index] == chosen; });

  report.algorithm = to_string(chosen.algorithm);
  report.reason = decision.reason;
  report.features = {{"rows", real(features.rows)},
                     {"entries", real(features.entries)},
                     {"x_entries", real(x_size)},
                     {"forms", choice.is_single() ? 1.0 : 2.0}};
  if (!choice.is_single()) {
    report.features.push_back({"crossover", real(choice.crossover)});
    report.features.push_back({"clustered_crossover", real(clustered_crossover(problem, choice))});
  }
  model::report_ranking(
      report, model::summary(ranking, candidates),
      model::predict(problem.profile, count_work(problem, features.native(), x_size).call));
  // What was timed is a whole plan, over the typical sizes.
  if (decision.ranking.front().measured_seconds) report.ranking = decision.ranking;
}

}  // namespace quintet::detail::spmspv

namespace quintet {

std::string_view to_string(Semiring semiring) {
  if (semiring == Semiring::plus_times) return "plus_times";
  if (semiring == Semiring::min_plus) return "min_plus";
  if (semiring == Semiring::or_and) return "or_and";
  if (semiring == Semiring::min_second) return "min_second";
  if (semiring == Semiring::max_times) return "max_times";
  if (semiring == Semiring::plus_pair) return "plus_pair";
  throw ArgumentError("there is no Semiring with the value ", static_cast<int>(semiring));
}

void detail::require_semiring(Semiring semiring, bool is_complex) {
  const std::string_view name = to_string(semiring);
  if (is_complex && SemiringOps{semiring}.selects()) {
    throw ArgumentError("the semiring ", name,
                        " needs real scalars, since complex numbers have no order");
  }
}

std::string_view to_string(SpmspvAlgorithm algorithm) {
  return detail::spmspv::Algorithms::name_of(algorithm, "SpmspvAlgorithm");
}

}  // namespace quintet
