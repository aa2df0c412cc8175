// Times BFS's algorithms for calibration. Instantiated in plan.cpp.
#pragma once

#include <functional>
#include <quintet/detail/arrays.hpp>
#include <vector>

#include "bfs/choice.hpp"

namespace quintet::detail::bfs {

struct TimedSearch {
  model::Candidate work;
  model::Timing timing;
};

/// Times the probing search with each algorithm that `is_wanted`.
template <class Exec>
std::vector<TimedSearch> time_searches(
    const Exec& exec, Backend backend, const CsrPattern<int, int>& A, const DeviceProfile& profile,
    double batch_seconds, const std::function<bool(const Problem&, BfsAlgorithm)>& is_wanted);

}  // namespace quintet::detail::bfs
