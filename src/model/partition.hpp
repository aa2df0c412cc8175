// Splits a sequence of chunks into runs, each in its best format, after Guo et al.
#pragma once

#include <functional>
#include <vector>

#include "model/predict.hpp"

namespace quintet::detail::model {

struct Run {
  int first_chunk;
  int end_chunk;
  int format;

  bool operator==(const Run&) const = default;
};

struct Splits {
  int chunks;
  int formats;
  int least_runs;  // as far as there are chunks
  int most_runs;
  double search_seconds = 0;  // the search's own time, spread over the calls
};

/// The runs of least total time, by dynamic programming, where each run after the first adds
/// `cut_seconds`. It tries only the formats that are best for some chunk or for all of them
/// together.
std::vector<Run> cheapest_runs(const Splits& splits, double cut_seconds,
                               const std::function<double(const Run&)>& seconds_of);

/// The same with predicted times, for runs that share a launch or each have their own.
std::vector<Run> partition(const DeviceProfile& profile, const Splits& splits, bool one_launch,
                           const std::function<Work(const Run&)>& work_of);

}  // namespace quintet::detail::model
