// SpMV's part in calibration: the synthetic matrices that it multiplies, and what it times on them.
#pragma once

#include <vector>

#include "calibrate/calibration.hpp"
#include "primitives/parallel.hpp"
#include "runtime/context.hpp"
#include "spmv/analysis.hpp"
#include "spmv/choice.hpp"
#include "spmv/trial.hpp"

namespace quintet::detail::spmv {

enum class RowLengths { equal, nearly_equal, uneven, power_law, few_long };

/// A synthetic matrix. Its columns come in runs of consecutive ones.
struct Recipe {
  Index rows;
  Index cols;
  int mean_length;
  RowLengths lengths;
  int run;
  Index reach;      // the width of the band that a row's columns lie in
  bool is_stencil;  // all rows have the same offsets from the diagonal
  std::uint64_t seed;
};

inline constexpr int experiment_count = 160;

/// The entries that an experiment would like: from launch-bound to many times any cache.
double experiment_size(int experiment);
Recipe recipe_of(int experiment, double entries);

/// Every candidate that is not hopeless, and each format as the one partition of a shared launch.
/// Both slicings have been analysed.
Candidates worth_timing(const Problem& problem);

/// Made where it will be used, in the context's temporaries.
template <class Exec>
CsrPattern<int, int> synthesise(Context<Exec>& context, const Recipe& recipe);

/// Values that fit no code.
template <class Scalar>
struct UncodedValue {
  Scalar* values;

  KOKKOS_FUNCTION void operator()(Index k) const {
    values[k] = converted<Scalar>(Double<Scalar>(1 / static_cast<double>(k % 100'003 + 3)));
  }
};

template <class Scalar, class Exec>
std::vector<model::Sample> run_experiment(const Exec& exec, const Recipe& recipe,
                                          const model::Conditions& conditions) {
  Context<Exec> context(exec, resolve_backend<Exec>(Family::spmv, Backend::automatic), std::nullopt,
                        nullptr);
  const CsrPattern<int, int> pattern = synthesise(context, recipe);
  auto* values = context.template temporary<Scalar>(pattern.entries);
  for_each(exec, "quintet::spmv::trial", pattern.entries, UncodedValue<Scalar>{values});
  const StoredCsr<int, int> A = {pattern, stored_values(values)};

  const SpmvOptions options = {};
  Features features = assumed_features<Scalar>(pattern);
  analyse(context, pattern, options.sort_window, features);
  for (const bool sorted : {false, true}) analyse_slicing(context, pattern, sorted, features);

  const Trials<Exec, Scalar, int, int> trials(context, A, pattern);
  std::vector<model::Sample> samples;
  for (const Backend backend : backends_of<Exec>(Family::spmv)) {
    const Candidates candidates = worth_timing({features, conditions.profile, options, backend});
    const auto timings = conditions.time_each(candidates.choices.size(), [&](std::size_t i) {
      return trials.time(backend, features, candidates.choices[i]);
    });
    const auto more = model::samples_of(candidates.costs, timings);
    samples.insert(samples.end(), more.begin(), more.end());
  }
  return samples;
}

}  // namespace quintet::detail::spmv
