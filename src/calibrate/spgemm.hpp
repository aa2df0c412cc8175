// SpGEMM's part in calibration: what it multiplies, and which launches it times.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "calibrate/calibration.hpp"
#include "calibrate/graph_recipe.hpp"
#include "calibrate/synthetic.hpp"
#include "primitives/hash.hpp"
#include "primitives/trial.hpp"
#include "spgemm/phases.hpp"

namespace quintet::detail::spgemm {

inline constexpr int experiment_count = 50;

/// The products that an experiment aims for.
inline double gpu_experiment_size(int experiment) {
  // With this stride the short stencils, which are every tenth, come in all sizes too.
  return model::spread(experiment, 0.324718, 0x1p18, 0x1p26);
}

// Far fewer rows keep a CPU busy, and its slower accumulators take 20 ns a product.
inline double cpu_experiment_size(int experiment) { return gpu_experiment_size(experiment) / 16; }

/// The matrix that an experiment multiplies by itself.
inline GraphRecipe recipe_of(int experiment, double products) {
  constexpr std::array patterns = {GraphPattern::stencil, GraphPattern::window,
                                   GraphPattern::power_law, GraphPattern::mesh,
                                   GraphPattern::window};
  const GraphPattern pattern = patterns[experiment % patterns.size()];
  // Every other stencil is short enough for one thread to merge.
  const double longest = pattern == GraphPattern::power_law ? 16
                         : pattern == GraphPattern::mesh    ? 40
                         : experiment % 10 == 0             ? 9
                                                            : 90;
  const auto length = static_cast<int>(model::spread(experiment, 0.414214, 3, longest));
  // The long rows of a power law are selected most often.
  const double row_products = length * length * (pattern == GraphPattern::power_law ? 16 : 1);
  const double rows = std::max(products / row_products, 4.0 * length + 64);
  const double reach = pattern == GraphPattern::stencil || pattern == GraphPattern::mesh
                           ? std::max(std::cbrt(rows), 8.0)
                           : model::spread(experiment, 0.732051, 2 * length, 8 * rows);
  return {pattern, static_cast<Index>(rows), length, static_cast<Index>(std::min(reach, rows)),
          mix(2, static_cast<std::uint64_t>(experiment))};
}

/// For a few of the bins, the launches on that bin alone that are not hopeless.
inline std::vector<Launches> worth_timing(const Problem& problem, Phase phase, const Bins& bins) {
  constexpr double hopeless_ratio = 4;
  const auto by_products = [](const RowStats& a, const RowStats& b) {
    return a.products.sum < b.products.sum;
  };
  const RowStats& busiest = *std::max_element(bins.begin(), bins.end(), by_products);
  const Phase chosen_for = phase == Phase::numeric_reuse ? Phase::numeric : phase;
  std::vector<Launches> all;
  Index position = 0;
  for (auto bin = bins.rbegin(); bin != bins.rend(); position += bin->rows, ++bin) {
    // The busiest, the one of the longest rows, and a fair share of the rest.
    if (bin->rows == 0 ||
        (&*bin != &busiest && position > 0 && (bin - bins.rbegin() + bin->rows) % 4 != 0))
      continue;
    Launches launches;
    for (const SpgemmAlgorithm algorithm : spgemm_algorithms) {
      for (Launch launch : launches_for(problem, chosen_for, *bin, algorithm)) {
        launch.first_position = position;
        launches.push_back(launch);
      }
    }
    std::sort(launches.begin(), launches.end(), is_faster);
    std::erase_if(launches, [limit = hopeless_ratio * launches.front().seconds](
                                const Launch& launch) { return launch.seconds > limit; });
    all.push_back(launches);
  }
  return all;
}

/// `timings` are those of the first launches.
inline std::vector<model::Sample> samples_of(const Problem& problem, Phase phase,
                                             const Launches& launches,
                                             const std::vector<model::Timing>& timings) {
  std::vector<model::Candidate> candidates(launches.size());
  for (std::size_t i = 0; i < launches.size(); ++i)
    candidates[i].call = {count_work(problem, phase, launches[i])};
  std::vector<model::Sample> samples = model::samples_of(candidates, timings);
  // An accumulator is bound by its instructions, which says little about the device's memory.
  for (model::Sample& sample : samples) sample.settles_device = false;
  return samples;
}

/// Times launches on the bins of A * A, with one backend.
template <class Exec, class Scalar>
class Trials {
 public:
  Trials(const Exec& exec, Backend backend, const CsrArrays<Scalar, int, int>& A,
         const model::Conditions& conditions)
      : conditions_(conditions),
        context_(exec, backend, std::nullopt, nullptr),
        factors_{A, A},
        options_{.backend = backend, .profile = conditions.profile},
        problem_(Rows::make_problem(exec, factors_.patterns(), sizeof(Scalar), options_)) {}

  std::vector<model::Sample> run() {
    const Index rows = problem_.A.rows;
    auto* offsets = context_.template temporary<int>(rows + 1);
    auto* sizes = context_.template temporary<int>(rows);
    Rows symbolic(context_, problem_, factors_.patterns(), 0);
    time_bins(Phase::symbolic, symbolic, [&](const Launches& launches) {
      auto job = symbolic.symbolic_job(launches);
      job.sizes = sizes;  // so that the bounds stay
      return job;
    });

    const Index entries = symbolic.count_entries();
    symbolic.prepare_numeric(0, {offsets, false});
    Job<Scalar, int, int> numeric = {
        .factors = factors_, .band = problem_.band, .shape = {}, .offsets = {offsets, false}};
    numeric.columns = context_.template temporary<int>(entries);
    numeric.values = context_.template temporary<Scalar>(entries);
    const auto numeric_job = [&](const Launches& launches) {
      numeric.order = symbolic.order_for(launches);
      numeric.tables = context_.template temporary<std::byte>(table_bytes_of(launches));
      return numeric;
    };
    time_bins(Phase::numeric, symbolic, numeric_job);
    if (problem_.machine.is_tuned()) {
      numeric.writes_columns = false;  // the same bins have just been filled
      time_bins(Phase::numeric_reuse, symbolic, numeric_job);
    }
    time_analysis(offsets);
    return samples_;
  }

 private:
  using Rows = Symbolic<Exec, int, int>;
  static constexpr double batch_seconds = model::short_batch_seconds;

  template <class JobFor>
  void time_bins(Phase phase, const Rows& symbolic, const JobFor& job_for) {
    for (const Launches& launches : worth_timing(problem_, phase, symbolic.bins())) {
      if (!conditions_.has_time()) return;
      const auto job = job_for(launches);
      const auto timings = conditions_.time_each(launches.size(), [&](std::size_t i) {
        const auto call = [&] {
          run_launches(context_.exec, context_.backend, {launches[i]}, job);
        };
        return model::Timing{seconds_per_call(context_.exec, batch_seconds, call), 0};
      });
      const auto more = samples_of(problem_, phase, launches, timings);
      samples_.insert(samples_.end(), more.begin(), more.end());
    }
  }

  void time_analysis(int* offsets) {
    const Workspace workspace;
    const double seconds = seconds_per_call(context_.exec, batch_seconds, [&] {
      Context<Exec> context(context_.exec, context_.backend, workspace, nullptr);
      Problem problem = problem_;
      problem.is_inspected = false;
      Rows symbolic(context, problem, factors_.patterns(), 0);
      symbolic.sum_sizes();
      symbolic.prepare_numeric(0, {offsets, false});
    });
    samples_.push_back({{count_analysis(problem_)}, seconds, 1, false});
  }

  const model::Conditions& conditions_;
  Context<Exec> context_;
  Factors<Scalar, int, int> factors_;
  SpgemmOptions options_;
  Problem problem_;
  std::vector<model::Sample> samples_;
};

template <class Scalar, class Exec>
std::vector<model::Sample> run_experiment(const Exec& exec, const GraphRecipe& recipe,
                                          const model::Conditions& conditions) {
  Context<Exec> context(exec, Backend::generic, std::nullopt, nullptr);
  const CsrPattern<int, int> pattern = synthesise(context, recipe);
  auto* values = context.template temporary<Scalar>(pattern.entries);
  fill(exec, "quintet::spgemm::trial", pattern.entries, values, Scalar(1));

  std::vector<model::Sample> samples;
  for (const Backend backend : backends_of<Exec>(Family::spgemm)) {
    const auto more = Trials<Exec, Scalar>(exec, backend, {pattern, values}, conditions).run();
    samples.insert(samples.end(), more.begin(), more.end());
  }
  return samples;
}

/// They keep a reference to `exec`.
template <class Scalar, class Exec>
std::vector<model::Experiment> experiments(const Exec& exec) {
  return model::list_experiments(exec, experiment_count,
                                 is_host<Exec> ? cpu_experiment_size : gpu_experiment_size,
                                 recipe_of, run_experiment<Scalar, Exec>);
}

}  // namespace quintet::detail::spgemm
